package dev.neki.server.workflows.stream.slot;

import dev.neki.server.workflows.admission.PromotionCheck;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.topology.ShardId;
import java.util.Map;
import java.util.stream.Collectors;

/** A primary's timeline, and the LSN at which it has left each earlier one. */
public record Timelines(long current, Map<Long, Long> forks) {
    /** Asks a shard's primary. */
    public static Timelines of(AdminDatabase admin, ShardId shard) {
        return new Timelines(
                Long.parseLong(
                        admin.column(shard, "SELECT " + PromotionCheck.TIMELINE).getFirst()),
                admin.rows(shard, PromotionCheck.FORKS).stream()
                        .collect(Collectors.toMap(
                                row -> Long.valueOf(row.getFirst()), row -> Long.valueOf(row.getLast()))));
    }

    /** Returns the problem of a slot that needs WAL which a shard does not have. */
    public static String lossOn(ShardId shard) {
        return "A failover or a restore of " + shard + " has lost commits that the stream may have had.";
    }

    /** Whether the primary has a timeline's WAL up to an LSN. */
    public boolean have(long timeline, long end) {
        return timeline == current || end <= forks.getOrDefault(timeline, 0L);
    }
}
