package dev.neki.server.workflows.stream.slot;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gives the shards that join a database a slot for each of its streams, before they take any write. */
public record JoiningShards(Cluster cluster, AdminDatabase admin, List<ShardId> shards) {
    /** Throws if one of them has been a shard before, and a consumer has not confirmed its last changes. Joining would erase them. */
    public void requireUnneeded() {
        SlotTable table = new SlotTable(cluster);
        // With this cut, a shard that has left is needed only up to here.
        var unused = new Cuts(cluster, admin).takeIfNeeded();
        Map<String, Set<ShardId>> needed = table.neededShards();
        for (Slot slot : table.of(admin.database())) {
            for (ShardId shard : shards) {
                if (needed.getOrDefault(slot.name(), Set.of()).contains(shard)) {
                    throw Diagnostic.error(
                                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                                    shard + " cannot join: replication slot \"" + slot.name()
                                            + "\" still needs its earlier changes")
                            .withHint("Let the slot's consumer catch up, or drop the slot.")
                            .toException();
                }
            }
        }
    }

    /** Creates the slots, once the shards have the database's schema. */
    public void createSlots() {
        SlotTable table = new SlotTable(cluster);
        ServerSlots servers = new ServerSlots(cluster);
        for (Slot slot : table.of(admin.database())) {
            shards.forEach(shard -> servers.dropAll(shard, slot.nameOnServers()));
            servers.create(admin, slot, shards).forEach((shard, lsn) -> table.addShard(slot, shard, lsn));
        }
    }

    /** Whether they have every slot. Ask it in the cutover, under the lock on {@code __neki.epoch_lock}. */
    public boolean haveAllSlots() {
        List<String> names = new SlotTable(cluster)
                .of(admin.database()).stream().map(Slot::nameOnServers).toList();
        return names.isEmpty()
                || shards.stream()
                        .allMatch(shard ->
                                new ServerSlots(cluster).list(shard).keySet().containsAll(names));
    }
}
