package dev.neki.server.engine.virtualcatalog;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.neki.eval.type.ArrayText;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks every shard for its own part of a system view, as the client. */
final class ShardRows {
    private static final ObjectMapper JSON =
            new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    private ShardRows() {}

    /** Returns each shard's rows as text, the authoritative shard's first. */
    static Map<ShardId, List<List<@Nullable String>>> ask(ExecutionContext context, String sql, Bindings bindings) {
        Topology topology = context.schema().topology();
        List<ShardId> shards = topology.shardsAuthoritativeFirst();
        context.shards().connect(shards);
        List<ShardResult> results = context.shards()
                .runAll(shards.stream()
                        .map(shard -> ShardCall.read(shard, sql, bindings)
                                .with(ShardCall.Trait.DRAINED)
                                .with(ShardCall.Trait.ANY_EPOCH))
                        .toList());
        Map<ShardId, List<List<@Nullable String>>> rows = new LinkedHashMap<>();
        for (int index = 0; index < shards.size(); index++) {
            rows.put(shards.get(index), results.get(index).text());
        }
        return rows;
    }

    /** Reads a field in which a shard has written JSON. */
    static <T> T decode(@Nullable String json, Class<T> type) {
        try {
            return JSON.readValue(json, type);
        } catch (JsonProcessingException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /** Returns the text of an array, for a parameter. */
    static String array(Stream<String> elements) {
        return elements.map(ArrayText::inQuotes).collect(Collectors.joining(",", "{", "}"));
    }
}
