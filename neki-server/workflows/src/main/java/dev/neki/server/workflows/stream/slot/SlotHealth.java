package dev.neki.server.workflows.stream.slot;

import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Tells how the slots stand on the shards whose logs they need. */
public record SlotHealth(Cluster cluster) {
    /**
     * One slot on one shard.
     *
     * @param retainedBytes the WAL that the shard keeps for it, if that is known
     * @param lost whether its stream can never go on
     */
    public record OnShard(
            Slot slot,
            ShardId shard,
            @Nullable Long retainedBytes,
            boolean lost,
            @Nullable String problem) {}

    /** Asks the shards that are up, and none if there is no slot. */
    public List<OnShard> of(List<Slot> slots) {
        Map<String, Set<ShardId>> needed = slots.isEmpty() ? Map.of() : new SlotTable(cluster).neededShards();
        Map<ShardId, Map<String, ServerSlots.State>> listed = new HashMap<>();
        List<OnShard> rows = new ArrayList<>();
        for (Slot slot : slots) {
            for (ShardId shard :
                    new TreeSet<>(slot.isReady() ? needed.getOrDefault(slot.name(), Set.of()) : Set.of())) {
                if (!cluster.sql().shards().contains(shard) || !cluster.sql().isServing(shard)) {
                    rows.add(new OnShard(slot, shard, null, false, shard + " is down."));
                    continue;
                }
                ServerSlots.State state = listed.computeIfAbsent(shard, new ServerSlots(cluster)::list)
                        .get(slot.nameOnServers());
                // The slot may have moved on since it was read, and the shard's with it.
                String problem =
                        problem(slot, shard, state) == null ? lostCommits(slot, shard) : problemNow(slot, shard, state);
                rows.add(new OnShard(
                        slot, shard, state == null ? null : state.retainedBytes(), problem != null, problem));
            }
        }
        return rows;
    }

    /** Returns why a primary's slot cannot give what a slot of the cluster needs, or null if it can. */
    public @Nullable String problem(Slot slot, ShardId shard, ServerSlots.@Nullable State state) {
        if (state != null && state.lost()) {
            return "Postgres has invalidated it on " + shard + ", which may have reached max_slot_wal_keep_size.";
        }
        long resume = slot.checkpoint().resume().getOrDefault(shard.name(), 0L);
        // The stored cuts show what another shard has lost. This one may have lost the cuts together with the commits.
        if (state != null && shard.equals(cluster.authoritative()) && resume < state.lastLoss()) {
            return "A loss of commits was accepted on " + shard + ", which has the record of what the stream has sent.";
        }
        return state != null && state.reaches(resume)
                ? null
                : "The primary of " + shard + " does not have it from the confirmed position on, as after a failover.";
    }

    private @Nullable String lostCommits(Slot slot, ShardId shard) {
        Timelines timelines = Timelines.of(
                AdminDatabase.of(cluster, cluster.schemas().maintenanceDatabase(), new Interruptions()), shard);
        return timelines.forks().isEmpty()
                        || new SlotTable(cluster)
                                .neededEnds(slot, shard).entrySet().stream()
                                        .allMatch(end -> timelines.have(end.getKey(), end.getValue()))
                ? null
                : Timelines.lossOn(shard);
    }

    private @Nullable String problemNow(Slot earlier, ShardId shard, ServerSlots.@Nullable State state) {
        return new SlotTable(cluster)
                .all().stream()
                        .filter(slot -> slot.id() == earlier.id())
                        .findFirst()
                        .map(slot -> problem(slot, shard, state))
                        .orElse(null);
    }
}
