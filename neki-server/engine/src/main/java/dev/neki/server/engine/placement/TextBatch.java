package dev.neki.server.engine.placement;

import dev.neki.eval.ByteSink;
import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects values into the one array parameter of a write, and runs it whenever the array is large. */
final class TextBatch {
    private static final int BATCH_BYTES = 256 * 1024;

    private final ExecutionContext context;
    private final ShardId shard;
    private final String sql;
    private final ByteSink array = new ByteSink();
    private @Nullable ShardRows running;

    TextBatch(ExecutionContext context, ShardId shard, String sql) {
        this.context = context;
        this.shard = shard;
        this.sql = sql;
    }

    void add(Row row, int field) {
        array.putByte(array.length() == 0 ? '{' : ',');
        array.putByte('"');
        byte[] bytes = row.bytes();
        for (int at = row.offset(field), end = at + row.length(field); at < end; at++) {
            if (bytes[at] == '"' || bytes[at] == '\\') {
                array.putByte('\\');
            }
            array.putByte(bytes[at]);
        }
        array.putByte('"');
        if (array.length() >= BATCH_BYTES) {
            send();
        }
    }

    void finish() {
        send();
        awaitRunning();
    }

    private void send() {
        if (array.length() > 0) {
            array.putByte('}');
            Bindings bindings =
                    new Bindings(List.of(new Bindings.Parameter(0, Format.TEXT, array.toArray())), List.of());
            array.truncate(0);
            awaitRunning();
            running = context.shards().start(ShardCall.write(shard, sql, bindings));
        }
    }

    private void awaitRunning() {
        if (running != null) {
            running.collect();
            running = null;
        }
    }
}
