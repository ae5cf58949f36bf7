package dev.neki.server.engine.constraint;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.neki.eval.Format;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Calls the helper functions of cross-shard keys, in the client's transaction. These calls skip the check of the schema
 * epoch. That is safe because DDL that changes a key's helpers first locks its tables on every shard, and so waits for
 * the transactions that have changed the key.
 */
record KeyCalls(ExecutionContext context) {
    static final ObjectMapper JSON = new ObjectMapper(JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build());

    /** How many bytes of keys the router holds before it acts on them. */
    static final int BATCH_BYTES = 8 << 20;

    static final List<Format> BINARY = List.of(Format.BINARY);

    static JsonNode parse(@Nullable String json) {
        try {
            return json == null ? JSON.nullNode() : JSON.readTree(json);
        } catch (JsonProcessingException invalid) {
            throw new UncheckedIOException(invalid);
        }
    }

    static JsonNode result(ShardResult result) {
        return parse(result.text().getFirst().getFirst());
    }

    Shards shards() {
        return context.shards();
    }

    List<ShardId> allShards() {
        return context.schema().topology().shards();
    }

    /** Makes the call of a key's function, which takes and returns JSON. */
    static ShardCall function(ShardId shard, String name, JsonNode argument) {
        return call(shard, "SELECT __neki.call_key($1, $2, $3)", List.of(), name, argument.toString())
                .with(Trait.DRAINED);
    }

    /** Makes the call of a scan, whose rows {@link Change#scanned} reads. */
    ShardCall scan(ShardId shard, String name) {
        return call(shard, "SELECT * FROM __neki.scan_key($1, $2)", BINARY, name);
    }

    /** Runs a script as a superuser: on the authoritative shard first, where all DDL queues, and then on the others. */
    void install(List<ShardId> targets, String script) {
        firstOnAuthoritative(
                targets,
                shard -> call(shard, "SELECT __neki.install_keys($1, $2)", List.of(), script)
                        .with(Trait.DRAINED)
                        .with(Trait.WRITES));
    }

    /** Runs an action of ALTER TABLE as the client: on the authoritative shard first, and then on the others. */
    void alter(Relation table, String action) {
        String sql = "ALTER TABLE " + KeySql.table(table) + " " + action;
        firstOnAuthoritative(
                allShards(),
                shard -> ShardCall.script(shard, sql).with(Trait.WRITES).with(Trait.ANY_EPOCH));
    }

    private void firstOnAuthoritative(List<ShardId> targets, Function<ShardId, ShardCall> call) {
        ShardId first = context.schema().topology().authoritativeShard();
        for (boolean leads : List.of(true, false)) {
            shards().runAll(targets.stream()
                    .filter(shard -> shard.equals(first) == leads)
                    .map(call)
                    .toList());
        }
    }

    /** Makes a call whose first parameter is a permit. */
    static ShardCall call(ShardId shard, String sql, List<Format> formats, String... arguments) {
        return ShardCall.read(shard, sql, Bindings.withPermit(arguments).withResultFormats(formats))
                .with(Trait.SECRET)
                .with(Trait.ANY_EPOCH);
    }
}
