package dev.neki.server.engine.context;

import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.PostgresException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Work that goes with a statement's own: once before it, and after it before the client can act on its outcome. */
public interface RunWatch {
    /** The watch of a statement that needs none. */
    RunWatch NONE = new RunWatch() {
        @Override
        public void begin() {}

        @Override
        public void check() {}

        @Override
        public StatementRun around(boolean atStart, ExecutionContext context, Supplier<StatementRun> start) {
            return start.get();
        }
    };

    /** Comes before the statement takes its snapshot. */
    void begin();

    /** Comes after some or all of the statement's work, and so maybe several times. It may throw. */
    void check();

    /** Returns the error that the client gets for one of the statement's. */
    default PostgresException explain(PostgresException failure) {
        return failure;
    }

    /** Does all of a statement's work under watch. */
    default <T> T during(Supplier<T> work) {
        begin();
        T result = explaining(work);
        check();
        return result;
    }

    /**
     * Starts a run under watch. A client that may leave it suspended gets no rows that have not been checked.
     *
     * @param atStart whether starting it may already do some of its work
     */
    default StatementRun around(boolean atStart, ExecutionContext context, Supplier<StatementRun> start) {
        if (atStart) {
            begin();
        }
        StatementRun run = explaining(start);
        return new StatementRun() {
            private boolean begun = atStart;
            private boolean ended;

            @Override
            public @Nullable RowBatch next() {
                if (!begun) {
                    begun = true;
                    begin();
                }
                RowBatch rows;
                try {
                    rows = run.next();
                } catch (PostgresException failure) {
                    throw explain(failure);
                }
                if (!ended && (rows == null || !context.frame().isDrained())) {
                    ended = rows == null;
                    check();
                }
                return rows;
            }

            @Override
            public String tag(long rowsSent) {
                return run.tag(rowsSent);
            }

            @Override
            public void close() {
                run.close();
            }
        };
    }

    private <T> T explaining(Supplier<T> work) {
        try {
            return work.get();
        } catch (PostgresException failure) {
            throw explain(failure);
        }
    }
}
