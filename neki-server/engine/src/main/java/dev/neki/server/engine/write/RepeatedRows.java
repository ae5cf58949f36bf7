package dev.neki.server.engine.write;

import dev.neki.eval.row.Row;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the rows of a source that identify the same existing row as an earlier one does. */
final class RepeatedRows {
    private final @Nullable ExistingRows existing;
    private final Set<Address> changed = new HashSet<>();

    private record Address(ShardId shard, ByteBuffer identity) {}

    RepeatedRows(@Nullable ExistingRows existing) {
        this.existing = existing;
    }

    static PostgresException mergedTwice() {
        return Diagnostic.error("21000", "MERGE command cannot affect row a second time")
                .withHint("Ensure that not more than one source row matches any one target row.")
                .toException();
    }

    /** Tells whether a row is the first for its existing row, and throws if it is not and that is an error. */
    boolean isFirst(Row row) {
        if (existing == null
                || existing.repeats() == ExistingRows.Repeats.IMPOSSIBLE
                || row.isNull(existing.width())
                || changed.add(new Address(
                        StageBatches.shardOf(row, existing.location()), RowBuffer.prefix(row, existing.width())))) {
            return true;
        }
        if (existing.repeats() == ExistingRows.Repeats.ERROR) {
            throw mergedTwice();
        }
        if (existing.repeats() == ExistingRows.Repeats.REFUSED) {
            throw PostgresException.unsupported(
                    "the router cannot change equal rows of a reference table one at a time",
                    "Give the table a primary key.");
        }
        return false;
    }
}
