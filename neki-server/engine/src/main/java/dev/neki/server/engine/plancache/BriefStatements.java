package dev.neki.server.engine.plancache;

import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Volatility;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Knows the queries that wait for no lock of the users', such as health checks and looks at the sessions. They may use a pool's
 * reserve, so that they get through while waiting clients fill the rest.
 */
final class BriefStatements {
    private static final Set<String> BRIEF_THOUGH_VOLATILE = Set.of(
            "pg_cancel_backend",
            "pg_terminate_backend",
            "pg_blocking_pids",
            "pg_isolation_test_session_is_blocked",
            "pg_is_in_recovery",
            "clock_timestamp");

    private BriefStatements() {}

    static boolean include(@Nullable Statement statement, Catalog catalog) {
        return statement instanceof Query
                && Trees.findAll(statement, TableRef.class).stream()
                        .map(TableRef::name)
                        .allMatch(name -> Placements.INTERNAL_SCHEMA.equals(name.schema())
                                || catalog.relation("pg_catalog", name.name()).isPresent())
                && Trees.findAll(statement, FunctionCall.class).stream()
                        .flatMap(call -> catalog.functions(call.name().name()).stream())
                        .allMatch(BriefStatements::isBrief);
    }

    private static boolean isBrief(PgFunction function) {
        return BRIEF_THOUGH_VOLATILE.contains(function.name())
                || (function.volatility() != Volatility.VOLATILE
                        && (function.isBuiltIn() || function.schema().equals(Placements.INTERNAL_SCHEMA)));
    }
}
