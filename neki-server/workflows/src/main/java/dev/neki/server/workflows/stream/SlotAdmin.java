package dev.neki.server.workflows.stream;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.engine.admin.AdminRunner;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.server.engine.virtualcatalog.VirtualCatalog;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import dev.neki.server.workflows.stream.slot.Cut;
import dev.neki.server.workflows.stream.slot.Cuts;
import dev.neki.server.workflows.stream.slot.Positions;
import dev.neki.server.workflows.stream.slot.Slot;
import dev.neki.server.workflows.stream.slot.SlotCreation;
import dev.neki.server.workflows.stream.slot.SlotHealth;
import dev.neki.server.workflows.stream.slot.SlotTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The views and functions by which SQL lists, creates and drops the cluster's replication slots. */
record SlotAdmin(Cluster cluster, SlotCreations creations) {
    private static final Duration POLL = Duration.ofMillis(20);

    private static final String MAY_REPLICATE = """
            SELECT FROM pg_catalog.pg_roles WHERE rolname OPERATOR(pg_catalog.=) CURRENT_USER AND (rolsuper OR rolreplication)""";

    private static final String SERVERS_OWN_SLOTS =
            "SELECT to_jsonb(s) FROM pg_replication_slots s WHERE NOT starts_with(slot_name, 'neki_')";

    /** A row of {@code pg_replication_slots}. The other columns are null. */
    record SlotRow(
            String slotName,
            String plugin,
            String slotType,
            long datoid,
            String database,
            boolean temporary,
            boolean active,
            @Nullable Integer activePid,
            @Nullable String restartLsn,
            @Nullable String confirmedFlushLsn,
            String walStatus,
            boolean twoPhase,
            boolean conflicting,
            boolean failover,
            boolean synced) {}

    /** A row of {@code __neki.replication_slots}. */
    record ShardRow(
            String slotName,
            String database,
            boolean active,
            String shardUid,
            @Nullable Long retainedBytes,
            @Nullable String problem) {}

    void register(AdminRunner admin) {
        admin.addReport("pg_replication_slots", this::slots);
        admin.addReport("replication_slots", context -> shards());
        admin.addReport("stream_position", this::position);
        admin.addAction("create_slot", this::create);
        admin.addAction("drop_slot", this::drop);
    }

    private List<Object> slots(ExecutionContext context) {
        List<Slot> slots = new SlotTable(cluster).all();
        Set<String> lost = new SlotHealth(cluster)
                .of(slots).stream()
                        .filter(SlotHealth.OnShard::lost)
                        .map(shard -> shard.slot().name())
                        .collect(Collectors.toSet());
        List<Object> rows = new ArrayList<>();
        for (Slot slot : slots) {
            rows.add(new SlotRow(
                    slot.name(),
                    "pgoutput",
                    "logical",
                    slot.databaseOid(),
                    slot.database(),
                    slot.temporary(),
                    slot.active(),
                    slot.active() ? slot.processId() : null,
                    slot.isReady()
                            ? Positions.format(Positions.ofCut(slot.checkpoint().cut()))
                            : null,
                    slot.isReady() ? Positions.format(slot.confirmed()) : null,
                    lost.contains(slot.name()) ? "lost" : "reserved",
                    slot.twoPhase(),
                    false,
                    slot.failover(),
                    false));
        }
        if (hasOneShard(context)) {
            admin(context)
                    .column(cluster.authoritative(), SERVERS_OWN_SLOTS)
                    .forEach(json -> rows.add(WorkflowJson.read(json, JsonNode.class)));
        }
        return rows;
    }

    private List<ShardRow> shards() {
        return new SlotHealth(cluster)
                .of(new SlotTable(cluster).all()).stream()
                        .map(state -> new ShardRow(
                                state.slot().name(),
                                state.slot().database(),
                                state.slot().active(),
                                state.shard().name(),
                                state.retainedBytes(),
                                state.problem()))
                        .toList();
    }

    /** A cluster of one shard has its server's position for as long as the database has no slot. */
    private List<String> position(ExecutionContext context) {
        Cuts cuts = new Cuts(cluster, admin(context));
        Optional<Cut> cut = cuts.takeIfNeeded();
        if (cut.isEmpty() && hasOneShard(context)) {
            return admin(context).column(cluster.authoritative(), "SELECT pg_current_wal_lsn()");
        }
        return List.of(Positions.format(
                cut.isEmpty() ? cuts.lastPosition() : Positions.ofCut(cut.get().number())));
    }

    private void create(JsonNode request, ExecutionContext context) {
        requireReplication(context);
        SlotCreation.requirePgoutput(request.path("plugin").asText());
        if (request.path("temporary").asBoolean()) {
            throw PostgresException.unsupported(
                    "only a replication connection can create a temporary slot",
                    "Use CREATE_REPLICATION_SLOT ... TEMPORARY there.");
        }
        requireNoWrites(context);
        SlotTable.Options options = new SlotTable.Options(
                false,
                request.path("two_phase").asBoolean(),
                request.path("failover").asBoolean());
        AdminDatabase admin = admin(context);
        CompletableFuture<Void> creation = CompletableFuture.runAsync(
                () -> {
                    SlotCreation.Created created =
                            creations.create(admin, request.path("name").asText(), options, 0);
                    creations.endExport(created.exporter());
                    created.lease().close();
                },
                Thread::startVirtualThread);
        try {
            while (!creation.isDone()) {
                context.checkCanceled();
                LockSupport.parkNanos(POLL.toNanos());
            }
        } catch (PostgresException canceled) {
            admin.interruptions().end(canceled.diagnostic());
        }
        Futures.await(creation);
    }

    private void drop(JsonNode request, ExecutionContext context) {
        requireReplication(context);
        String name = request.path("name").asText();
        SlotTable table = new SlotTable(cluster);
        if (hasOneShard(context)
                && !name.startsWith("neki_")
                && table.all().stream().noneMatch(slot -> slot.name().equals(name))) {
            ReportSettings.ask(context, "SELECT pg_catalog.pg_drop_replication_slot($1)", name);
        } else {
            table.acquire(name, 0).drop();
        }
    }

    /** Creating a slot waits for every transaction that has written. */
    private static void requireNoWrites(ExecutionContext context) {
        if (VirtualCatalog.hasWritten(context)) {
            throw new PostgresException(
                    SqlState.ACTIVE_SQL_TRANSACTION,
                    "cannot create logical replication slot in transaction that has performed writes");
        }
    }

    private static void requireReplication(ExecutionContext context) {
        if (ReportSettings.ask(context, MAY_REPLICATE).count() == 0) {
            throw Diagnostic.error(SqlState.INSUFFICIENT_PRIVILEGE, "permission denied to use replication slots")
                    .withDetail("Only roles with the REPLICATION attribute may use replication slots.")
                    .toException();
        }
    }

    private static boolean hasOneShard(ExecutionContext context) {
        return context.schema().topology().shards().size() == 1;
    }

    private AdminDatabase admin(ExecutionContext context) {
        return AdminDatabase.of(cluster, context.schema().database(), new Interruptions());
    }
}
