package dev.neki.server.engine.executor;

import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a statement's rows as the text that interpreted code keeps. */
final class QueryText {
    /** A loop reads no further ahead than this. */
    private static final int BATCH_BYTES = 1 << 20;

    private QueryText() {}

    /** Runs a statement to its end, and returns at least its first so many rows. */
    static List<List<@Nullable String>> readAll(Execution execution, long rowsToKeep) {
        List<List<@Nullable String>> rows = new ArrayList<>();
        long bytes = 0;
        for (RowBatch batch = execution.next(); batch != null; batch = execution.next()) {
            if (rows.size() < rowsToKeep) {
                bytes += batch.length();
                if (bytes > RoutineHost.MAX_RESULT_BYTES) {
                    throw Diagnostic.error(
                                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                                    "a statement in code that the router runs may return at most 64 MB")
                            .withHint("Read the rows with FOR, and commit outside that loop.")
                            .toException();
                }
                rows.addAll(textOf(batch));
            }
        }
        return rows;
    }

    /** Returns a query's next rows: at least so many unless they run out or are large. */
    static List<List<@Nullable String>> readSome(Execution execution, int count) {
        List<List<@Nullable String>> rows = new ArrayList<>();
        for (long bytes = 0; rows.size() < count && bytes < BATCH_BYTES; ) {
            RowBatch batch = execution.next();
            if (batch == null) {
                break;
            }
            bytes += batch.length();
            rows.addAll(textOf(batch));
        }
        return rows;
    }

    private static List<List<@Nullable String>> textOf(RowBatch batch) {
        return new ShardResult(List.of(batch), "").text();
    }
}
