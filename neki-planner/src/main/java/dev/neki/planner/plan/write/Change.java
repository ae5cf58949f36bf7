package dev.neki.planner.plan.write;

import dev.neki.planner.plan.Route;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A statement that inserts, updates or deletes a batch of rows. Its route's own choice of shards is not used.
 *
 * @param destination where each row goes
 * @param move for an update that assigns the shard key: how a row first gets to its destination
 * @param takesLocks whether it locks rows that the source has not, as ON CONFLICT does. The shards then run it one after
 *     another, so that two such statements cannot each hold a shard that the other waits for
 * @param upsert for ON CONFLICT on global indexes: how a row that has a conflict finds another destination
 * @param relocation for a statement after which a row may be on the wrong shard
 * @param placedBy the fields from which the destination and the conflicts follow, by the name of their column
 * @param returnsAddress whether the statement also returns each row's address, as a {@link ConflictUpdate} has it
 * @param echoed the source's fields whose stored values it also returns, which tell the rows that neither ON CONFLICT nor a trigger has skipped
 */
public record Change(
        Route statement,
        Destination destination,
        @Nullable Move move,
        boolean takesLocks,
        @Nullable Upsert upsert,
        @Nullable Relocation relocation,
        Map<String, Integer> placedBy,
        boolean returnsAddress,
        List<Integer> echoed) {
    public Change {
        placedBy = Map.copyOf(placedBy);
        echoed = List.copyOf(echoed);
    }

    /** Returns how many fields the statement returns after the client's. At most one reason for them applies. */
    public int extraFields() {
        return relocation != null ? relocation.fields() : returnsAddress ? 1 : echoed.size();
    }
}
