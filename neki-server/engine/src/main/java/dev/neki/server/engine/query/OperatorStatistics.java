package dev.neki.server.engine.query;

import dev.neki.eval.memory.Usage;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What EXPLAIN ANALYZE shows for one operator, summed over all its executions. */
final class OperatorStatistics {
    private final Usage usage = new Usage();
    private long rows;
    private long nanos;
    private long startupNanos;
    private long requests;
    private long bytesSent;
    private long bytesReceived;

    Usage usage() {
        return usage;
    }

    void requested(int calls, long inputBytes) {
        requests += calls;
        bytesSent += calls * inputBytes;
    }

    void received(RowBatch batch) {
        bytesReceived += batch.length();
    }

    /** Returns the same rows, counted and timed. The time includes that of the inputs. */
    RowSource measure(RowSource source) {
        return new RowSource() {
            @Override
            public List<Column> columns() {
                return source.columns();
            }

            @Override
            public @Nullable RowBatch next() {
                long start = System.nanoTime();
                RowBatch batch = source.next();
                nanos += System.nanoTime() - start;
                startupNanos = rows == 0 ? nanos : startupNanos;
                rows += batch == null ? 0 : batch.count();
                return batch;
            }

            @Override
            public void close() {
                source.close();
            }
        };
    }

    Map<String, Object> properties() {
        Map<String, Object> properties = new LinkedHashMap<>();
        properties.put("Actual Startup Time", BigDecimal.valueOf(startupNanos / 1000, 3));
        properties.put("Actual Total Time", BigDecimal.valueOf(nanos / 1000, 3));
        properties.put("Actual Rows", rows);
        properties.put("Actual Loops", 1);
        putIfAny(properties, "Requests", requests);
        putIfAny(properties, "Bytes Sent", bytesSent);
        putIfAny(properties, "Bytes Received", bytesReceived);
        putIfAny(properties, "Peak Memory Bytes", usage.peakBytes());
        putIfAny(properties, "Spilled Bytes", usage.spilledBytes());
        return properties;
    }

    private static void putIfAny(Map<String, Object> properties, String label, long value) {
        if (value > 0) {
            properties.put(label, value);
        }
    }
}
