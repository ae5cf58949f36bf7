package dev.neki.server.workflows.stream.slot;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.primary.Role;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.reshard.state.WorkflowLog;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings the servers' slots in line with the stored ones, and takes cuts for slots that nobody reads. Every router repeats it. */
public record SlotUpkeep(Cluster cluster) {
    private static final Logger LOG = LoggerFactory.getLogger(SlotUpkeep.class);

    /** A stream reads from one cut to the next in one piece, so they must not be far apart. */
    private static final long BYTES_BETWEEN_CUTS = 4 << 20;

    private record Listing(ShardId shard, Server server, boolean replica, Map<String, ServerSlots.State> slots) {}

    /** Does it once. What fails is left for the next time. */
    public void run() {
        ServerSlots servers = new ServerSlots(cluster);
        SlotTable table = new SlotTable(cluster);
        // A slot is stored before any server has it, so one that is listed here and not stored below has been dropped.
        List<Listing> listings = new ArrayList<>();
        for (ShardId shard : cluster.sql().shards()) {
            for (Role role : List.of(Role.PRIMARY, Role.REPLICA)) {
                for (Server server : servers.servers(shard, role)) {
                    attempt(() -> listings.add(
                            new Listing(shard, server, role == Role.REPLICA, ServerSlots.list(servers.sql(), server))));
                }
            }
        }
        table.prune();
        if (listings.stream().allMatch(listing -> listing.slots().isEmpty())) {
            return;
        }
        boolean resharding = new WorkflowLog(cluster)
                .latest()
                .filter(workflow -> !workflow.hasEnded())
                .isPresent();
        List<Slot> slots = table.all();
        Map<String, Set<ShardId>> needed = table.neededShards();
        for (Listing listing : listings) {
            List<Slot> wanted = slots.stream()
                    .filter(slot -> needed.getOrDefault(slot.name(), Set.of()).contains(listing.shard())
                            || (listing.slots().containsKey(slot.nameOnServers())
                                    && (resharding || isAboutToNeed(slot, listing.shard()))))
                    .toList();
            dropUnwanted(listing, wanted);
            wanted.stream().filter(Slot::isReady).forEach(slot -> attempt(() -> follow(listing, slot)));
        }
        slots.stream()
                .map(Slot::database)
                .distinct()
                .forEach(database -> attempt(() -> cutIfFarBehind(database, listings)));
    }

    /** A shard has a slot before any cut names it, both when the slot is new and when the shard is. */
    private boolean isAboutToNeed(Slot slot, ShardId shard) {
        return !slot.isReady()
                || cluster.current(slot.database()).topology().shards().contains(shard);
    }

    private void dropUnwanted(Listing listing, List<Slot> wanted) {
        Set<String> names = new HashSet<>();
        for (Slot slot : wanted) {
            names.add(slot.nameOnServers());
            if (slot.active() && !listing.replica()) {
                names.add(slot.nameOfReaders());
            }
        }
        listing.slots().values().stream()
                .filter(state -> !names.contains(state.name()) || (listing.replica() && state.lost()))
                .forEach(state -> attempt(() -> new ServerSlots(cluster).drop(listing.server(), state)));
    }

    /** A primary's slot that is missing stays so, since a new one would lack the changes in between. */
    private void follow(Listing listing, Slot slot) {
        ServerSlots servers = new ServerSlots(cluster);
        ServerSlots.State state = listing.slots().get(slot.nameOnServers());
        Long resume = slot.checkpoint().resume().get(listing.shard().name());
        if (resume == null) {
            return;
        }
        if (state == null && listing.replica()) {
            servers.createOnReplica(listing.shard(), listing.server(), slot);
        } else if (state != null && state.reaches(resume - 1)) {
            servers.advance(listing.server(), slot, resume);
        }
    }

    /** It stays out of an idle database, which could otherwise not be dropped or copied. */
    private void cutIfFarBehind(String database, List<Listing> listings) {
        Cuts cuts = new Cuts(cluster, AdminDatabase.of(cluster, database, new Interruptions()));
        Cut last = cuts.last().orElse(null);
        if (last == null || !last.members().stream().allMatch(cluster.sql()::isServing)) {
            return;
        }
        long bytes = listings.stream()
                .filter(listing -> !listing.replica() && last.members().contains(listing.shard()))
                .flatMap(listing -> listing.slots().values().stream()
                        .limit(1)
                        .map(state -> state.written() - last.of(listing.shard()).end()))
                .reduce(0L, Long::sum);
        if (bytes > BYTES_BETWEEN_CUTS || cluster.schemas().of(database).get().moves() > last.moves()) {
            var unused = cuts.append(last, cuts.draft(last));
        }
    }

    private static void attempt(Runnable work) {
        try {
            work.run();
        } catch (PostgresException failure) {
            LOG.debug("cannot yet tend the replication slots: {}", failure.getMessage());
        }
    }
}
