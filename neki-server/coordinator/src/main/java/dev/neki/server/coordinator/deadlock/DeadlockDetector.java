package dev.neki.server.coordinator.deadlock;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.commit.TransactionName;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.coordinator.connection.ParallelShardTask;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Breaks cycles of lock waits that span shards, which no single Postgres can see.
 *
 * <p>Every router merges the shards' wait graphs in the same way and so picks the same victims. Each one cancels only
 * the victims that are its own clients.
 */
public final class DeadlockDetector {
    private static final String BLOCKS_TABLE =
            "l.locktype = 'relation' AND l.mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')";

    /** A prepared transaction has no process, so it is found by the lock that it holds on the same object. */
    private static final String WAITS = """
            WITH locks AS MATERIALIZED (
                SELECT *, ROW(locktype, database, relation, page, tuple, transactionid, classid, objid, objsubid)::pg_catalog.text
                    AS object
                FROM pg_catalog.pg_locks)
            SELECT l.pid, b.pid, p.gid, l.waitstart, %s
            FROM locks l
            CROSS JOIN pg_catalog.unnest(pg_catalog.pg_blocking_pids(l.pid)) AS b (pid)
            LEFT JOIN (locks held
                JOIN locks own USING (virtualtransaction)
                JOIN pg_catalog.pg_prepared_xacts p ON p.transaction = own.transactionid)
            ON b.pid = 0 AND held.pid IS NULL AND held.object = l.object
            WHERE NOT l.granted""".formatted(BLOCKS_TABLE);

    private static final Diagnostic DEADLOCK = Diagnostic.error(SqlState.DEADLOCK_DETECTED, "deadlock detected")
            .withDetail("Transactions were waiting for each other's locks on different shards.");

    private static final Diagnostic LASTING_DEADLOCK = Diagnostic.error(SqlState.DEADLOCK_DETECTED, "deadlock detected")
            .withDetail(
                    "Transactions were waiting on different shards for the locks of each other's earlier statements.");

    /** The tables that DDL has locked or is waiting for. */
    private static final String BLOCKED_TABLES =
            "SELECT DISTINCT relation FROM pg_catalog.pg_locks l WHERE " + BLOCKS_TABLE;

    private final ParallelShardTask readers = new ParallelShardTask("read the lock waits");
    private final ShardId authoritative;
    private final ContendedTables contendedTables;
    private final Sidecars sidecars;
    private final InternalSql sql;
    private final String maintenanceDatabase;

    /** The waits of and for the sessions that have been victims, for as long as those waits last. */
    private final Set<WaitGraph.Wait> atCancel = new HashSet<>();

    public DeadlockDetector(
            Sidecars sidecars,
            ShardId authoritative,
            ContendedTables contendedTables,
            InternalSql sql,
            String maintenanceDatabase) {
        this.sidecars = sidecars;
        this.authoritative = authoritative;
        this.contendedTables = contendedTables;
        this.sql = sql;
        this.maintenanceDatabase = maintenanceDatabase;
    }

    /** Whether this is the error of a victim, and undoing its statement may end the deadlock. */
    public static boolean caused(@Nullable PostgresException failure) {
        return failure != null && failure.diagnostic().equals(DEADLOCK);
    }

    /** Looks for cycles if any of this router's transactions has waited long enough, and fails their victims. */
    public void check(Collection<? extends LockWaiter> transactions) {
        List<? extends LockWaiter> waiting =
                transactions.stream().filter(LockWaiter::isStuck).toList();
        if (waiting.isEmpty()) {
            return;
        }
        Set<WaitGraph.Wait> waits = read();
        atCancel.retainAll(waits);
        if (waits.stream().anyMatch(WaitGraph.Wait::blocksTable)) {
            contendedTables.note(readBlockedTables());
        }
        if (new WaitGraph(waits).victims().isEmpty()) {
            return;
        }
        // The shards are not read at one instant, so the cycle may never have existed. Waits that appear in two
        // readings did all exist together, between the two.
        waits.retainAll(read());
        WaitGraph graph = new WaitGraph(waits);
        Set<Long> victims = graph.victims();
        for (LockWaiter transaction : waiting) {
            long owner = transaction.owner();
            if (victims.contains(owner)) {
                transaction.cancel(graph.isOnCycleAgain(owner, atCancel) ? LASTING_DEADLOCK : DEADLOCK);
                waits.stream()
                        .filter(wait -> wait.waiter() == owner || wait.holder() == owner)
                        .forEach(atCancel::add);
            }
        }
    }

    private Set<Integer> readBlockedTables() {
        return readers
                .gather(
                        List.of(authoritative),
                        shard -> sql.script(shard, maintenanceDatabase, BLOCKED_TABLES)
                                .text())
                .stream()
                .map(row -> Integer.parseUnsignedInt(requireNonNull(row.getFirst())))
                .collect(Collectors.toSet());
    }

    private Set<WaitGraph.Wait> read() {
        return new HashSet<>(readers.gather(sidecars.shards(), this::read));
    }

    private List<WaitGraph.Wait> read(ShardId shard) {
        List<WaitGraph.Wait> waits = new ArrayList<>();
        List<List<@Nullable String>> rows =
                sql.script(shard, maintenanceDatabase, WAITS).text();
        if (rows.isEmpty()) {
            return waits;
        }
        Map<String, Long> owners = new HashMap<>();
        for (Sidecar.Backend backend : Futures.await(sidecars.of(shard).backends())) {
            if (backend.owner() != 0 && backend.owner() != InternalConnections.OWNER) {
                owners.put(Integer.toString(backend.pid()), backend.owner());
            }
        }
        for (List<@Nullable String> row : rows) {
            String prepared = row.get(2);
            Long waiter = owners.get(requireNonNull(row.get(0)));
            Long holder = prepared == null
                    ? owners.get(requireNonNull(row.get(1)))
                    : TransactionName.parse(prepared)
                            .map(TransactionName::owner)
                            .orElse(null);
            if (waiter != null && holder != null) {
                waits.add(
                        new WaitGraph.Wait(shard, waiter, holder, String.valueOf(row.get(3)), "t".equals(row.get(4))));
            }
        }
        return waits;
    }
}
