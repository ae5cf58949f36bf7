package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.ExtensionStatement;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Refuses DDL that leaves an extension at different versions, as it does where the servers' default versions differ. */
final class ExtensionVersions {
    private static final String QUERY = "SELECT extname, extversion FROM pg_catalog.pg_extension";

    private ExtensionVersions() {}

    static void check(SchemaEdit edit, Broadcast shards) {
        if (edit.statements().stream()
                .noneMatch(statement -> statement instanceof ExtensionStatement.CreateExtension
                        || statement instanceof ExtensionStatement.UpdateExtension)) {
            return;
        }
        Map<@Nullable String, @Nullable String> wanted = new HashMap<>();
        versions(edit, shards.authoritative()).forEach(row -> wanted.put(row.getFirst(), row.getLast()));
        for (ShardId shard : shards.others()) {
            for (List<@Nullable String> row : versions(edit, shard)) {
                String version = wanted.get(row.getFirst());
                if (version != null && !version.equals(row.getLast())) {
                    throw Diagnostic.error(
                                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                                    "extension \"%s\" would have version %s on %s, and %s on %s"
                                            .formatted(
                                                    row.getFirst(),
                                                    row.getLast(),
                                                    shard,
                                                    version,
                                                    shards.authoritative()))
                            .withHint("Name a version that all servers have.")
                            .toException();
                }
            }
        }
    }

    private static List<List<@Nullable String>> versions(SchemaEdit edit, ShardId shard) {
        return edit.context()
                .shards()
                .run(ShardCall.script(shard, QUERY).with(ShardCall.Trait.ANY_EPOCH))
                .text();
    }
}
