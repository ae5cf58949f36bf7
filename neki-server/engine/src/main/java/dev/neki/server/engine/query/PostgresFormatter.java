package dev.neki.server.engine.query;

import dev.neki.eval.Format;
import dev.neki.eval.type.Oid;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Has a shard read or print the values that the evaluator cannot: a timestamp in a zone with rules, or any date under a
 * DateStyle other than ISO.
 */
final class PostgresFormatter {
    private static final int VALUES_PER_CALL = 1000;

    private PostgresFormatter() {}

    /** Returns the text of binary values of one type. */
    static List<byte @Nullable []> print(int type, List<byte @Nullable []> values, ExecutionContext context) {
        return convert(
                values.stream()
                        .map(value -> new Bindings.Parameter(type, Format.BINARY, value))
                        .toList(),
                Format.TEXT,
                context);
    }

    /** Returns the binary format of one type's values, given as text. */
    static List<byte @Nullable []> read(int type, List<byte @Nullable []> values, ExecutionContext context) {
        if (type == Oid.RECORD || type == Oid.RECORD_ARRAY) {
            throw PostgresException.unsupported(
                    "a function that the router runs cannot return an anonymous record in binary format",
                    "Write SELECT * FROM the function, with a column definition list.");
        }
        return convert(
                values.stream()
                        .map(value -> new Bindings.Parameter(type, Format.TEXT, value))
                        .toList(),
                Format.BINARY,
                context);
    }

    /** Returns values in another format, as Postgres reads and writes them under the client's settings. */
    static List<byte @Nullable []> convert(List<Bindings.Parameter> values, Format format, ExecutionContext context) {
        ShardId shard = context.schema().topology().authoritativeShard();
        List<byte @Nullable []> converted = new ArrayList<>();

        for (int start = 0; start < values.size(); start += VALUES_PER_CALL) {
            List<Bindings.Parameter> part = values.subList(start, Math.min(start + VALUES_PER_CALL, values.size()));
            String sql = IntStream.rangeClosed(1, part.size())
                    .mapToObj(number -> "($" + number + ")")
                    .collect(Collectors.joining(", ", "VALUES ", ""));
            ShardCall call = new ShardCall(
                    shard,
                    sql,
                    new Bindings(part, List.of(format)),
                    Set.of(ShardCall.Trait.DRAINED, ShardCall.Trait.ONCE));
            context.shards().run(call).batches().forEach(batch -> converted.addAll(batch.column(0)));
        }
        return converted;
    }
}
