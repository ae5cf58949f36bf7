package dev.neki.server.workflows.stream.merge;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.replication.PgOutput;
import dev.neki.server.workflows.reshard.replication.ReplicationSlots;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import dev.neki.server.workflows.stream.slot.Cut;
import dev.neki.server.workflows.stream.slot.ServerSlots;
import dev.neki.server.workflows.stream.slot.Slot;
import dev.neki.server.workflows.stream.slot.SlotHealth;
import dev.neki.server.workflows.stream.slot.SlotLease;
import dev.neki.server.workflows.stream.slot.Timelines;
import dev.neki.topology.ShardId;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Reads the shards' logs for one stream. It uses copies of the shards' slots, which it moves on after each round. The slots
 * themselves stay at what the consumer has confirmed, and reading from there would decode the same changes again and again.
 */
public final class RoundReader implements AutoCloseable {
    private final Cluster cluster;
    private final AdminDatabase admin;
    private final SlotLease lease;
    private final StreamOptions options;
    private final Path spillDirectory;
    private final ReplicationSlots copies;
    private final Map<ShardId, Timelines> opened = new HashMap<>();

    public RoundReader(
            Cluster cluster, AdminDatabase admin, SlotLease lease, StreamOptions options, Path spillDirectory) {
        this.cluster = cluster;
        this.admin = admin;
        this.lease = lease;
        this.options = options;
        this.spillDirectory = spillDirectory;
        this.copies = new ReplicationSlots(admin, lease.slot().nameOfReaders());
        // Those of earlier holders.
        new ServerSlots(cluster).dropAll(lease.slot().nameOnServers() + "_");
    }

    /** Throws unless these shards still have all that a cut shows, and all that the slot needs of what follows. */
    public void open(Cut cut, List<ShardId> shards) {
        for (ShardId shard : shards) {
            if (!opened.containsKey(shard)) {
                copySlot(shard);
            }
            Cut.Shard part = cut.of(shard);
            Timelines known = opened.get(shard);
            Timelines history =
                    known != null && known.have(part.timeline(), part.end()) ? known : Timelines.of(admin, shard);
            if (!history.have(part.timeline(), part.end())) {
                throw lease.slot().lost(Timelines.lossOn(shard));
            }
            opened.put(shard, history);
        }
    }

    /** Reads what some cuts, which have the same shards, show and the one before them does not. The caller closes the round. */
    public Round read(Cut previous, List<Cut> cuts, String publications) {
        cuts.forEach(cut -> open(cut, cut.sources()));
        Cut cut = cuts.getLast();
        List<String> pgoutput = List.of(
                "proto_version", "3",
                "two_phase", "on",
                "messages", "on",
                "binary", Boolean.toString(options.binary()),
                "publication_names", publications + ", " + ServerSlots.PUBLICATION);
        Round round = new Round(cuts);
        try (AdminTransaction reader = admin.begin()) {
            reader.shards().connect(cut.sources());
            reader.each(
                    cut.sources(),
                    "SELECT set_config(key, value, true) FROM json_each_text($1::json)",
                    WorkflowJson.write(options.settings()));
            List<ShardRows> streams = cut.sources().stream()
                    .map(shard -> copies.peek(reader, shard, cut.of(shard).end(), pgoutput))
                    .toList();
            streams.forEach(ShardRows::prefetch);
            for (ShardRows messages : streams) {
                ShardId shard = messages.shard();
                Cut.Shard before = previous.members().contains(shard) ? previous.of(shard) : null;
                ShardLog log = new ShardLog(
                        shard, before, cuts.stream().map(each -> each.of(shard)).toList(), spillDirectory);
                long room = round.room();
                round.logs().add(log);
                PgOutput.forEach(messages, message -> {
                    log.read(message);
                    if (log.parts().size() > room) {
                        throw tooManyTransactions();
                    }
                });
            }
            return round;
        } catch (RuntimeException failure) {
            round.close();
            throw failure;
        }
    }

    /** Moves on past a round, and returns, by the names of its last cut's members, the LSN from which each log is still needed. */
    public Map<String, Long> pass(Round round) {
        Cut cut = round.cuts().getLast();
        Map<ShardId, Long> resume = round.logs().stream()
                .filter(log -> cut.of(log.shard()).member())
                .collect(Collectors.toMap(ShardLog::shard, ShardLog::resume));
        copies.advance(resume);
        opened.keySet().retainAll(resume.keySet());
        return resume.entrySet().stream()
                .collect(Collectors.toMap(shard -> shard.getKey().name(), Map.Entry::getValue));
    }

    @Override
    public void close() {
        new ServerSlots(cluster).dropAll(copies.name());
    }

    private static PostgresException tooManyTransactions() {
        return Diagnostic.error(
                        SqlState.PROGRAM_LIMIT_EXCEEDED,
                        "the change stream must order more transactions at once than the router's heap can hold")
                .withDetail(
                        "More than " + Round.MAX_PARTS + " have committed between two cuts, as while a shard was down.")
                .withHint("Nothing is lost. Go on at a router with a larger heap.")
                .toException();
    }

    private void copySlot(ShardId shard) {
        Slot slot = lease.refresh();
        String problem = new SlotHealth(cluster)
                .problem(slot, shard, new ServerSlots(cluster).list(shard).get(slot.nameOnServers()));
        if (problem != null) {
            throw slot.lost(problem);
        }
        admin.rows(shard, "SELECT pg_copy_logical_replication_slot($1, $2)", slot.nameOnServers(), copies.name());
    }
}
