package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Selection;
import dev.neki.planner.footprint.UnseenCode;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.schema.UnseenCodeRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Applies the {@link UnseenCodeRule} to indexes that the authoritative shard lacks, and the router's catalog with it. A
 * CREATE or DROP INDEX CONCURRENTLY leaves such an index on other shards if it stops halfway.
 */
final class LeftoverIndexes {
    private LeftoverIndexes() {}

    static void check(SchemaEdit edit, Broadcast shards) {
        Catalog catalog = edit.after().catalog();
        if (catalog.isSuperuser(edit.context().frame().role())
                || Selection.USERS_FUNCTIONS.in(catalog).stream().allMatch(LeftoverIndexes::isBeyondUsers)) {
            return;
        }
        UnseenCode code = new UnseenCode(edit.placementsAfter());
        List<ShardCall> calls = shards.others().stream()
                .map(shard -> ShardCall.script(shard, "SELECT * FROM __neki.calls_of_indexes()")
                        .with(ShardCall.Trait.ANY_EPOCH))
                .toList();
        edit.context().shards().runAll(calls).stream()
                .flatMap(result -> result.text().stream())
                .distinct()
                .forEach(call -> check(call, catalog, code));
    }

    /** Takes an index's name, and the schema and name of a function that it calls. */
    private static void check(List<@Nullable String> call, Catalog catalog, UnseenCode code) {
        String index = call.getFirst();
        catalog.functions(requireNonNull(call.getLast())).stream()
                .filter(function -> function.schema().equals(call.get(1)))
                .flatMap(function -> code.causeIn(function).stream())
                .findFirst()
                .ifPresent(cause -> {
                    throw UnseenCodeRule.refusal(new UnseenCode.Violation("index \"" + index + "\"", cause).toString());
                });
    }

    private static boolean isBeyondUsers(PgFunction function) {
        return List.of("c", "internal").contains(function.language());
    }
}
