package dev.neki.server.engine.write;

import dev.neki.eval.row.RowSource;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;

/**
 * Locks the rows that an unlocked read has picked, and finds out whether they are still as it saw them.
 *
 * <p>Postgres rechecks a row that a concurrent transaction has changed. Here the whole read runs again instead, which
 * is as if the statement had begun later. The locks are kept, so the rows that were contested cannot change again.
 */
record RowLocks(BatchCalls calls, ExistingRows existing, Route lock) {
    /** Returns whether every row is now locked in the version that was read. It closes the source. */
    boolean confirm(RowSource source) {
        int width = existing.width() + 1;
        Set<ShardId> changed = new HashSet<>();
        StageBatches.forEach(
                source,
                row -> !row.isNull(existing.width()),
                rows ->
                        // One shard at a time and in order, so that two such statements do not deadlock.
                        StageBatches.split(rows, StageBatches.all(rows), existing.location())
                                .forEach((shard, part) -> {
                                    RowBuffer locked =
                                            RowBuffer.of(calls.run(calls.read(shard, lock, rows, part)), width);
                                    Set<ByteBuffer> versions = new HashSet<>();
                                    for (int index = 0; index < locked.size(); index++) {
                                        versions.add(RowBuffer.prefix(locked.get(index), width));
                                    }
                                    if (!part.stream()
                                            .allMatch(index ->
                                                    versions.contains(RowBuffer.prefix(rows.get(index), width)))) {
                                        changed.add(shard);
                                    }
                                }));
        return changed.isEmpty();
    }
}
