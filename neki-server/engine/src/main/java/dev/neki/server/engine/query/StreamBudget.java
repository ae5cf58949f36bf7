package dev.neki.server.engine.query;

import dev.neki.eval.operator.Concat;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.planner.plan.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Step.BoundedStream}: counts the rows that routes give under a limit, and changes plans when they are too many. */
final class StreamBudget {
    /** A result that has grown this large is passed on, and its plan can then no longer change. */
    private static final int HELD_BYTES = 256 * 1024;

    private Step.@Nullable BoundedStream bounded;

    /** Unwinds the operators of a stream that has read too much. */
    private static final class Exceeded extends RuntimeException {
        private static final long serialVersionUID = 1;

        Exceeded() {
            super(null, null, false, false);
        }
    }

    /** Holds back the stream's first rows, and returns either all of its rows or those of the other plan. */
    RowSource choose(Step.BoundedStream step, RowSource stream, Supplier<RowSource> whole) {
        List<RowBatch> held = new ArrayList<>();
        bounded = step;
        try {
            int bytes = 0;
            for (RowBatch batch; bytes < HELD_BYTES && (batch = stream.next()) != null; bytes += batch.length()) {
                held.add(
                        new RowBatch(Arrays.copyOfRange(batch.bytes(), batch.start(), batch.end()), 0, batch.length()));
            }
            return new Concat(List.of(new GivenRows(stream.columns(), held), stream));
        } catch (Exceeded exceeded) {
            stream.close();
        } finally {
            bounded = null;
        }
        return whole.get();
    }

    /** Whether a route that is read under a limit must call {@link #check}. */
    boolean isCounting() {
        return bounded != null;
    }

    /** Ends the stream if a route that has given so many rows may give no more, for a limit of {@code wanted}. */
    void check(long given, long wanted) {
        if (bounded != null && given > bounded.spareRows() + (double) bounded.rowsForEachWanted() * wanted) {
            throw new Exceeded();
        }
    }
}
