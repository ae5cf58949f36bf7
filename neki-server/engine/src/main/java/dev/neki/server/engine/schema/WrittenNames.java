package dev.neki.server.engine.schema;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Selection;
import dev.neki.planner.catalog.Volatility;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the names of the tables in which the users' functions insert or update rows. It goes by syntax alone, so that it
 * shares no fault with the analysis that decides where a function runs.
 */
final class WrittenNames {
    /** Successive catalogs share the functions that have not changed. */
    private static final Cache<PgFunction, Set<String>> KNOWN =
            Caffeine.newBuilder().executor(Runnable::run).weakKeys().build();

    private WrittenNames() {}

    static Set<String> in(Catalog catalog) {
        return Selection.USERS_FUNCTIONS.in(catalog).stream()
                .filter(function -> function.volatility() == Volatility.VOLATILE
                        && !function.schema().startsWith("pg_"))
                .flatMap(function -> KNOWN.get(function, WrittenNames::in).stream())
                .collect(Collectors.toSet());
    }

    private static Set<String> in(PgFunction function) {
        return code(function).stream()
                .flatMap(code -> Trees.findAll(code, Modification.class).stream())
                .filter(write -> !(write instanceof Delete))
                .map(write -> write.table().name().name())
                .collect(Collectors.toSet());
    }

    private static List<? extends Node> code(PgFunction function) {
        try {
            return switch (function.language()) {
                case "sql" -> function.sqlSteps();
                case "plpgsql" -> List.of(Plpgsql.parse(function.body()));
                default -> List.of();
            };
        } catch (SqlSyntaxException unreadable) {
            return List.of();
        }
    }
}
