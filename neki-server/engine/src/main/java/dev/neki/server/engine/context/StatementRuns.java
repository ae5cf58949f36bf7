package dev.neki.server.engine.context;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.BigEndian;
import dev.neki.eval.ByteSink;
import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.ShardRows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes runs of statements whose work is already done. */
public final class StatementRuns {
    private static final long MAX_COLLECTED = 64L << 20;

    private StatementRuns() {}

    /** Returns a run with a tag and no rows. */
    public static StatementRun done(String tag) {
        return of(new ShardResult(List.of(), tag));
    }

    /** Returns a run of rows with one column, whose type is the same text in either format. */
    public static StatementRun ofLines(List<String> lines, String tag) {
        return ofRows(lines.stream().map(List::of).toList(), tag);
    }

    /** Returns a run of a shard's rows and tag. */
    public static StatementRun of(ShardResult result) {
        Iterator<RowBatch> batches = result.batches().iterator();
        return new StatementRun() {
            @Override
            public @Nullable RowBatch next() {
                return batches.hasNext() ? batches.next() : null;
            }

            @Override
            public String tag(long rowsSent) {
                return result.tag();
            }

            @Override
            public void close() {}
        };
    }

    /** Reads a run to its end into memory, and closes it. */
    public static ShardResult collect(StatementRun run) {
        List<RowBatch> batches = new ArrayList<>();
        long rows = 0;
        long bytes = 0;
        try (run) {
            for (RowBatch batch = run.next(); batch != null; batch = run.next()) {
                bytes += batch.length();
                if (bytes > MAX_COLLECTED) {
                    throw Diagnostic.error(
                                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                                    "the result of an administrative statement may be at most 64 MB")
                            .withHint("Read the rows in a statement of their own.")
                            .toException();
                }
                batches.add(
                        new RowBatch(Arrays.copyOfRange(batch.bytes(), batch.start(), batch.end()), 0, batch.length()));
                rows += batch.count();
            }
            return new ShardResult(batches, run.tag(rows));
        }
    }

    /** Returns a run of rows whose columns' types are the same text in either format. */
    public static StatementRun ofRows(List<? extends List<? extends @Nullable String>> rows, String tag) {
        return of(resultOf(rows, tag));
    }

    /** Returns such rows as a result. */
    public static ShardResult resultOf(List<? extends List<? extends @Nullable String>> rows, String tag) {
        ByteSink out = new ByteSink();
        rows.forEach(row -> putRow(out, row));
        return new ShardResult(rows.isEmpty() ? List.of() : List.of(new RowBatch(out.array(), 0, out.length())), tag);
    }

    private static void putRow(ByteSink out, List<? extends @Nullable String> fields) {
        out.putByte('D');
        int start = out.reserve(Integer.BYTES);
        out.putShort(fields.size());
        for (String field : fields) {
            byte[] value = field == null ? new byte[0] : field.getBytes(UTF_8);
            out.putInt(field == null ? -1 : value.length);
            out.put(value);
        }
        BigEndian.setInt(out.array(), start, out.length() - start);
    }

    /** Returns a run of a drained call's rows, as they come. */
    public static StatementRun of(ShardRows rows) {
        return new StatementRun() {
            @Override
            public @Nullable RowBatch next() {
                return rows.next();
            }

            @Override
            public String tag(long rowsSent) {
                return rows.tag();
            }

            @Override
            public void close() {
                rows.close();
            }
        };
    }
}
