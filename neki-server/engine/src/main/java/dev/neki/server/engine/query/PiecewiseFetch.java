package dev.neki.server.engine.query;

import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.Step;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Runs a route once for each piece of its input, so that any number of rows can pass through a shard. */
final class PiecewiseFetch implements RowSource {
    private static final int PIECE_BYTES = 512 * 1024;

    /** Under a limit of fewer rows, the pieces start small. */
    private static final int FEW_ROWS = 1000;

    private final Step.Fetch fetch;
    private final List<Column> columns;
    private final RowSource input;
    private final LongSupplier wanted;
    private final QueryRun run;
    private final OperatorStatistics statistics;
    private @Nullable RowSource current;
    private boolean exhausted;
    private boolean started;

    /** How many of the input's batches the next piece may have. Behind an apply, each is one row's. */
    private long batches = Long.MAX_VALUE;

    private final boolean grows;

    /** Takes whether a call above could tell how far the input's calls of sequence functions have got. */
    PiecewiseFetch(
            Step.Fetch fetch,
            List<Column> columns,
            RowSource input,
            LongSupplier wanted,
            QueryRun run,
            OperatorStatistics statistics,
            boolean sequencesWatched) {
        this.fetch = fetch;
        this.columns = columns;
        this.input = input;
        this.wanted = wanted;
        this.run = run;
        this.statistics = statistics;
        // A volatile function must not be called for a row that is not asked for, or before the rows ahead are done.
        // Any other is costly, so the pieces start small.
        boolean inStep = sequencesWatched
                && fetch.inputs()
                        .getFirst()
                        .steps(Step.SequenceCall.class)
                        .findAny()
                        .isPresent();
        List<Step.RoutineCall> calls =
                fetch.inputs().getFirst().steps(Step.RoutineCall.class).toList();
        this.grows = !inStep
                && calls.stream().noneMatch(call -> call.routine().function().volatility() == Volatility.VOLATILE);
        if (inStep || !calls.isEmpty()) {
            batches = 1;
        }
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        if (!started && wanted.getAsLong() < FEW_ROWS) {
            batches = 1;
        }
        started = true;
        while (current != null || !exhausted) {
            if (current == null) {
                current = new FetchSource(fetch, columns, List.of(new Piece()), false, run, statistics);
            }
            RowBatch batch = current.next();
            if (batch != null) {
                return batch;
            }
            current.close();
            current = null;
            if (grows && batches < PIECE_BYTES) {
                batches *= 2;
            }
        }
        return null;
    }

    @Override
    public void close() {
        exhausted = true;
        if (current != null) {
            current.close();
        }
        input.close();
    }

    /** The input's next rows. Closing it leaves the input open. */
    private final class Piece implements RowSource {
        private int bytes;
        private int taken;

        @Override
        public List<Column> columns() {
            return input.columns();
        }

        @Override
        public @Nullable RowBatch next() {
            if (bytes >= Math.min(PIECE_BYTES, run.memory().queryLimit()) || taken++ >= batches) {
                return null;
            }
            RowBatch batch = input.next();
            exhausted = batch == null;
            bytes += batch == null ? 0 : batch.length();
            return batch;
        }

        @Override
        public void close() {}
    }
}
