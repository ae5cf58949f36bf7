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

    /** Returns the rows of a route that is read under a limit of {@code wanted}. Asking for one more than it may give ends the stream. */
    Supplier<@Nullable RowBatch> meter(Supplier<@Nullable RowBatch> route, long wanted) {
        return bounded == null || wanted == Long.MAX_VALUE
                ? route
                : new Meter(route, Math.round(bounded.spareRows() + (double) bounded.rowsForEachWanted() * wanted));
    }

    /** Cuts the batch in which a route's allowance ends, so that its size has no bearing on the cost. */
    private final class Meter implements Supplier<@Nullable RowBatch> {
        private final Supplier<@Nullable RowBatch> route;
        private long allowed;
        private @Nullable RowBatch rest;

        Meter(Supplier<@Nullable RowBatch> route, long allowed) {
            this.route = route;
            this.allowed = allowed;
        }

        @Override
        public @Nullable RowBatch get() {
            RowBatch batch = rest == null ? route.get() : rest;
            rest = null;
            if (batch == null || bounded == null) {
                return batch;
            }
            if (allowed == 0) {
                throw new Exceeded();
            }
            int cut = batch.offsetAfter(allowed);
            if (cut < batch.end()) {
                rest = new RowBatch(batch.bytes(), cut, batch.end());
            }
            RowBatch given = new RowBatch(batch.bytes(), batch.start(), cut);
            allowed -= given.count();
            return given;
        }
    }
}
