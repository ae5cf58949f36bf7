package dev.neki.server.workflows.stream.slot;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.server.engine.sessioncommand.SharedSnapshots;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Creates a slot: first on every shard, and then the cut from which it starts. */
public record SlotCreation(Cluster cluster, AdminDatabase admin) {
    /**
     * A slot that is ready, and the snapshot that shows all that its stream will not have.
     *
     * @param snapshot names it for {@code SET TRANSACTION SNAPSHOT}, for as long as {@code exporter} is open
     */
    public record Created(SlotLease lease, String snapshot, AdminTransaction exporter) {}

    /** Throws unless the router can merge what a plugin gives. */
    public static void requirePgoutput(String plugin) {
        if (!plugin.equals("pgoutput")) {
            throw PostgresException.unsupported(
                    "the router cannot merge the shards' changes with output plugin \"" + plugin + "\"",
                    "Use pgoutput.");
        }
    }

    /** Creates a slot, or leaves nothing of it. The caller closes the lease and the exporter. */
    public Created create(String name, SlotTable.Options options, int processId) {
        SlotLease lease = new SlotTable(cluster).add(name, admin.database(), options, processId);
        try {
            // A cutover that adds shards either finds the slot stored, or has this lock and ends before the topology is
            // read.
            admin.commit(transaction -> transaction.script(
                    List.of(cluster.authoritative()), "LOCK TABLE __neki.epoch_lock IN ROW SHARE MODE"));
            Map<String, Long> resume = new HashMap<>();
            Optional<Created> created = Optional.empty();
            while (created.isEmpty()) {
                List<ShardId> missing = cluster.current(admin.database()).topology().shards().stream()
                        .filter(shard -> !resume.containsKey(shard.name()))
                        .toList();
                new ServerSlots(cluster)
                        .create(admin, lease.slot(), missing)
                        .forEach((shard, lsn) -> resume.put(shard.name(), lsn));
                created = start(lease, resume);
            }
            return created.get();
        } catch (RuntimeException failure) {
            try {
                lease.drop();
            } catch (RuntimeException second) {
                failure.addSuppressed(second);
            }
            throw failure;
        }
    }

    /**
     * Gives up if shards have joined, the schema has changed, or another cut has been stored meanwhile. A busy stream could
     * come first every time, so the next attempt then has its place reserved.
     */
    private Optional<Created> start(SlotLease lease, Map<String, Long> resume) {
        Cuts cuts = new Cuts(cluster, admin);
        Cut previous = cuts.last().orElse(null);
        Cuts.Draft draft = cuts.open(previous);
        Optional<Created> created = Optional.empty();
        try {
            Schema schema = draft.schema();
            List<ShardId> members = schema.topology().shards();
            Map<String, Set<Long>> copies = copies(schema, draft.transaction());
            if (!members.stream().allMatch(shard -> resume.containsKey(shard.name()))
                    || cluster.current(admin.database()).epoch() != schema.epoch()) {
                return created;
            }
            Map<ShardId, List<List<String>>> exported =
                    draft.transaction().each(members, "SELECT pg_export_snapshot()");
            String snapshot = SharedSnapshots.nameOf(members.stream()
                    .map(shard -> requireNonNull(exported.get(shard)).getFirst().getFirst())
                    .toList());
            created = cuts.appendForNewSlot(previous, draft.cut()).map(cut -> {
                lease.confirm(Positions.ofCut(cut.number()), new Slot.Checkpoint(cut.number(), resume, copies));
                return new Created(lease, snapshot, draft.transaction());
            });
            if (created.isEmpty()) {
                lease.reserveNextCut();
            }
            return created;
        } finally {
            if (created.isEmpty()) {
                draft.close();
            }
        }
    }

    private static Map<String, Set<Long>> copies(Schema schema, AdminTransaction transaction) {
        String oids = "SELECT oid FROM pg_class WHERE oid IN (SELECT to_regclass(name) FROM unnest($1) name)";
        Map<String, Set<Long>> copies = new HashMap<>();
        for (ShardId shard : schema.topology().shards()) {
            copies.put(
                    shard.name(),
                    transaction.rows(shard, oids, StreamMarks.copiesOn(shard, schema)).stream()
                            .map(row -> Long.valueOf(row.getFirst()))
                            .collect(Collectors.toSet()));
        }
        return copies;
    }
}
