package dev.neki.server.engine.executor;

import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The queries that one session's FOR loops are reading. */
final class LoopQueries {
    private final List<Open> open = new ArrayList<>();

    /** Does some reading of a query, with all that must come before and after a statement of interpreted code. */
    interface Reading {
        List<List<@Nullable String>> around(Supplier<List<List<@Nullable String>>> read);
    }

    /** Takes a query that has given no rows yet. */
    Open add(Execution execution, Reading reading) {
        open.add(new Open(execution, reading));
        return open.getLast();
    }

    /** Reads all their rows, as Postgres does before a COMMIT or a ROLLBACK inside a loop. */
    void readToTheirEnds() {
        List.copyOf(open).forEach(Open::readToItsEnd);
    }

    /** One of them. */
    final class Open implements RoutineHost.MoreRows {
        private final Execution execution;
        private final Reading reading;
        private @Nullable List<List<@Nullable String>> rest;

        private Open(Execution execution, Reading reading) {
            this.execution = execution;
            this.reading = reading;
        }

        @Override
        public List<List<@Nullable String>> fetch(int rows) {
            List<List<@Nullable String>> known = rest;
            if (known == null) {
                return reading.around(() -> QueryText.readSome(execution, rows));
            }
            rest = List.of();
            return known;
        }

        private void readToItsEnd() {
            rest = reading.around(() -> QueryText.readAll(execution, Long.MAX_VALUE));
            close();
        }

        @Override
        public void close() {
            open.remove(this);
            execution.close();
        }
    }
}
