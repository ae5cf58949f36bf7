package dev.neki.server.workflows.stream.slot;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.primary.Role;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ServerView;
import dev.neki.server.workflows.admission.DirectSql;
import dev.neki.server.workflows.admission.PromotionCheck;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.replication.ReplicationSlots;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The logical slots that the servers have for the cluster's slots. A shard's replicas have them too, so that a stream goes on
 * after a promotion. None is ever moved past {@link Slot.Checkpoint#resume}.
 */
public record ServerSlots(Cluster cluster) {
    /** Publishes the rows that tell the stream which transactions belong together, and which changes to leave out. */
    public static final String PUBLICATION = "neki_stream";

    private static final Logger LOG = LoggerFactory.getLogger(ServerSlots.class);
    private static final Duration POLL = Duration.ofMillis(50);
    private static final Duration REPLICA_PATIENCE = Duration.ofSeconds(5);

    private static final String PUBLISH = """
            DO $$ BEGIN
                LOCK TABLE __neki.stream_marks IN SHARE UPDATE EXCLUSIVE MODE;
                IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = '%1$s') THEN
                    CREATE PUBLICATION %1$s FOR TABLE __neki.decisions, __neki.stream_marks WITH (publish = 'insert');
                END IF;
            END $$""".formatted(PUBLICATION);

    private static final String LIST = """
            SELECT slot_name, coalesce(confirmed_flush_lsn - '0/0', 0), wal_status = 'lost', coalesce(written - restart_lsn, 0), written - '0/0', %s
            FROM pg_replication_slots, coalesce(CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_lsn() END, pg_last_wal_replay_lsn()) AS written
            WHERE starts_with(slot_name, '%s')""".formatted(PromotionCheck.LAST_LOSS, Slot.PREFIX);

    /**
     * One server's slot.
     *
     * @param position the LSN from which it can be read, or 0 while it is being created
     * @param lost whether Postgres has removed WAL or rows that it needs
     * @param written how far the server's WAL goes
     * @param lastLoss the LSN at which an operator has last accepted that the server may lack commits, or 0
     */
    public record State(String name, long position, boolean lost, long retainedBytes, long written, long lastLoss) {
        /** Whether it can give every transaction that commits at or after an LSN. */
        public boolean reaches(long lsn) {
            return !lost && position != 0 && position <= lsn;
        }
    }

    /** Throws if a stream could not go on after a replica has been promoted. */
    public static void requireFollowed(DirectSql sql, Server primary, Server replica) {
        // A primary's slot is moved on before its replicas', so it is read after them.
        Map<String, State> followed = list(sql, replica);
        for (State slot : list(sql, primary).values()) {
            State same = followed.get(slot.name());
            boolean isReaders = slot.name().indexOf('_', Slot.PREFIX.length()) >= 0;
            if (!isReaders && !slot.lost() && (same == null || !same.reaches(slot.position()))) {
                throw Diagnostic.error(
                                SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                                replica + " does not have all that a slot of the change stream needs")
                        .withHint(
                                "Let the consumers catch up, or drop their slots. A replica needs Postgres 16 and hot_standby_feedback.")
                        .toException();
            }
        }
    }

    /** Returns the slots that a server has, by name. */
    static Map<String, State> list(DirectSql sql, Server server) {
        return states(sql.rows(server, LIST));
    }

    /** Returns the slots that a shard's primary has, by name. */
    public Map<String, State> list(ShardId shard) {
        return states(AdminTransaction.text(
                cluster.sql().script(shard, cluster.schemas().maintenanceDatabase(), LIST)));
    }

    /**
     * Creates a slot on some shards, and returns for each the LSN from which it is needed. It waits for the transactions that
     * are running there, so any later snapshot shows all that have committed before that LSN.
     */
    Map<ShardId, Long> create(AdminDatabase admin, Slot slot, List<ShardId> shards) {
        String name = slot.nameOnServers();
        admin.each(shards, PUBLISH);
        String create =
                "SELECT pg_create_logical_replication_slot($1, 'pgoutput') FROM set_config('lock_timeout', '0', true)";
        admin.each(new ReplicationSlots(admin, name).withoutSlot(shards), create, name);
        Map<ShardId, Long> starts = new HashMap<>();
        for (ShardId shard : shards) {
            long start = requireNonNull(list(shard).get(name)).position();
            for (Server replica : servers(shard, Role.REPLICA)) {
                start = Math.max(start, createOnReplica(shard, replica, slot));
            }
            starts.put(shard, start);
        }
        new ReplicationSlots(admin, name).advance(starts);
        admin.each(shards, "SELECT pg_current_xact_id()").forEach((shard, rows) -> {
            String running = "SELECT WHERE pg_snapshot_xmin(pg_current_snapshot()) < $1::xid8";
            while (!admin.rows(shard, running, rows.getFirst().getFirst()).isEmpty()) {
                LockSupport.parkNanos(POLL.toNanos());
            }
        });
        return starts;
    }

    /** Returns the LSN at which the new slot starts, or 0 if the replica cannot have one now. Before Postgres 16 it never can. */
    long createOnReplica(ShardId shard, Server replica, Slot slot) {
        String create = """
                SET LOCAL statement_timeout = %d;
                SELECT (pg_create_logical_replication_slot('%s', 'pgoutput')).lsn - '0/0'
                WHERE current_setting('server_version_num')::int >= 160000""".formatted(REPLICA_PATIENCE.toMillis(), slot.nameOnServers());
        CompletableFuture<List<List<String>>> created = CompletableFuture.supplyAsync(
                () -> sql().rows(replica, slot.database(), create), Thread::startVirtualThread);
        try {
            // A standby's slot starts at a record of the running transactions, which only the primary can write.
            for (LockSupport.parkNanos(POLL.toNanos()); !created.isDone(); LockSupport.parkNanos(POLL.toNanos())) {
                cluster.sql().script(shard, slot.database(), ReplicationSlots.LOG_RUNNING_TRANSACTIONS);
            }
            return Futures.await(created).stream()
                    .mapToLong(row -> Long.parseLong(row.getFirst()))
                    .sum();
        } catch (PostgresException failure) {
            LOG.debug("cannot create slot {} on {}: {}", slot.name(), replica, failure.getMessage());
            return 0;
        }
    }

    /** Moves a server's slot on, which lets the server remove the WAL before it. */
    void advance(Server server, Slot slot, long lsn) {
        sql().rows(
                        server,
                        slot.database(),
                        "SELECT pg_replication_slot_advance('%s', '0/0'::pg_lsn + %d)"
                                .formatted(slot.nameOnServers(), lsn));
    }

    /** Drops the idle slots whose names start with a prefix, on all servers that are up. */
    public void dropAll(String prefix) {
        cluster.sql().shards().forEach(shard -> dropAll(shard, prefix));
    }

    void dropAll(ShardId shard, String prefix) {
        for (Server server : servers(shard, Role.PRIMARY, Role.REPLICA)) {
            try {
                drop(server, "starts_with(slot_name, '" + prefix + "')");
            } catch (PostgresException failure) {
                LOG.debug("cannot yet drop slot {} on {}: {}", prefix, server, failure.getMessage());
            }
        }
    }

    void drop(Server server, State slot) {
        drop(server, "slot_name = '" + slot.name() + "'");
    }

    List<Server> servers(ShardId shard, Role... roles) {
        return cluster.coordinator().sidecars().directory().shard(shard).views().stream()
                .filter(view -> List.of(roles).contains(view.role()))
                .map(ServerView::server)
                .toList();
    }

    DirectSql sql() {
        return new DirectSql(cluster.loops(), cluster.schemas().maintenanceDatabase());
    }

    private void drop(Server server, String condition) {
        sql().rows(
                        server,
                        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE NOT active AND "
                                + condition);
    }

    private static Map<String, State> states(List<List<String>> rows) {
        return rows.stream()
                .map(row -> new State(
                        row.get(0),
                        Long.parseLong(row.get(1)),
                        row.get(2).equals("t"),
                        Long.parseLong(row.get(3)),
                        Long.parseLong(row.get(4)),
                        Long.parseLong(row.get(5))))
                .collect(Collectors.toMap(State::name, state -> state));
    }
}
