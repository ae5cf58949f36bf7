package dev.neki.server.engine.explain;

import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Merge;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Update;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.ReachedCode;
import dev.neki.server.engine.context.Names;
import java.util.stream.Stream;

/**
 * Finds the statements that no shard may plan. Postgres runs IMMUTABLE and STABLE functions while it plans, and on one shard's
 * rows alone such a function could see what a view or a policy should hide.
 */
record PlanningHazard(Statement statement, Names names) {
    boolean exists() {
        Placements placements = names.schema().placements();
        if (placements.topology().shards().size() == 1 || !ReachedCode.hasRoutines(statement, placements)) {
            return false;
        }
        Footprints footprints = names.footprints();
        return ReachedCode.of(statement, placements).usersRoutines().stream()
                .filter(PlanningHazard::mayRunWhilePlanning)
                .map(footprints::of)
                .anyMatch(code -> code.mayShowHiddenRows(placements) || code.has(Footprint.Trait.UNREADABLE));
    }

    /** Planning also puts the body of a SQL function, and the defaults of arguments, in the call's place. */
    private static boolean mayRunWhilePlanning(PgFunction routine) {
        return routine.volatility() != Volatility.VOLATILE
                || routine.language().equals("sql")
                || routine.defaultsSql() != null;
    }

    /** Throws unless the router can explain it alone. No shard then checks the right to the tables whose sizes a plan shows. */
    void requireNoShard(ExplainOptions options) {
        Catalog catalog = names.schema().catalog();
        boolean mayReadAll = Trees.findAll(statement, TableRef.class).stream()
                .flatMap(table -> names.relation(table.name()).stream())
                .allMatch(table -> catalog.hasPrivilege(names.role(), table, "SELECT"));
        boolean mayWriteAll = Trees.findAll(statement, Modification.class).stream()
                .allMatch(write -> names.relation(write.table().name()).stream()
                        .allMatch(table -> privilegesFor(write)
                                .allMatch(each -> catalog.hasPrivilege(names.role(), table, each))));
        if (options.shardPlans() || !mayReadAll || !mayWriteAll) {
            throw PostgresException.unsupported(
                    "no shard can plan this statement, since that would run a function that needs other shards",
                    "Explain it without the shards' plans, as a role with privileges on all columns of its tables.");
        }
    }

    private static Stream<String> privilegesFor(Modification write) {
        return switch (write) {
            case Insert insert -> insert.onConflict() == null ? Stream.of("INSERT") : Stream.of("INSERT", "UPDATE");
            case Update update -> Stream.of("UPDATE");
            case Delete delete -> Stream.of("DELETE");
            case Merge merge -> Stream.of("INSERT", "UPDATE", "DELETE");
        };
    }
}
