package dev.neki.server.workflows.stream.slot;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The stored slots of all databases. A change takes effect only while its caller has the slot's latest lease. */
public record SlotTable(Cluster cluster) {
    private static final int FORMAT = 1;
    private static final Pattern NAME = Pattern.compile("[a-z0-9_]{1,63}");
    private static final String LEASE_END = "clock_timestamp() + '10 s'";

    private static final String JSON = """
            format, jsonb_build_object('name', name, 'id', id, 'temporary', temporary, 'two_phase', two_phase, 'failover', failover,
                'database_oid', database::bigint, 'database', (SELECT datname FROM pg_database WHERE oid = database),
                'confirmed', confirmed, 'checkpoint', jsonb_build_object('cut', cut, 'resume', resume, 'copies', copies),
                'publications', publications, 'holder', holder, 'active', held_until > clock_timestamp())""";

    private static final String IN_A_DATABASE = "database IN (SELECT oid FROM pg_database)";

    /** Removes the slots whose database is gone or whose session has died, and then the cuts that no slot needs. */
    private static final String PRUNE = """
            DELETE FROM __neki.stream_slots WHERE NOT %s OR (temporary OR confirmed = 0) AND held_until < clock_timestamp() - interval '20 s';
            DO $$
            DECLARE
                pruned oid := (SELECT min(database) FROM __neki.stream_cuts);
            BEGIN
                WHILE pruned IS NOT NULL LOOP
                    DELETE FROM __neki.stream_cuts
                    WHERE database = pruned AND number < (SELECT coalesce(min(cut), %d) FROM __neki.stream_slots WHERE database = pruned);
                    pruned := (SELECT min(database) FROM __neki.stream_cuts WHERE database > pruned);
                END LOOP;
            END $$""".formatted(IN_A_DATABASE, Long.MAX_VALUE);

    private static final String NEEDED_SHARDS = """
            SELECT DISTINCT s.name, shard.key FROM __neki.stream_slots s, LATERAL (
                SELECT cut FROM __neki.stream_cuts WHERE database = s.database AND number = s.cut
                UNION ALL SELECT cut FROM __neki.stream_cuts WHERE database = s.database AND number > s.cut AND moved) c,
                jsonb_each(c.cut -> 'shards') shard
            WHERE shard.value -> 'member' = 'true'""";

    /** A session whose consumer has just left needs a moment to free its slot. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private static final Duration POLL = Duration.ofMillis(50);

    /** What the creator of a slot chooses. */
    public record Options(boolean temporary, boolean twoPhase, boolean failover) {}

    /** Returns the slots, by name. */
    public List<Slot> all() {
        return slots("SELECT " + JSON + " FROM __neki.stream_slots WHERE " + IN_A_DATABASE + " ORDER BY name");
    }

    /** Returns the slots of one database. */
    public List<Slot> of(String database) {
        return all().stream().filter(slot -> slot.database().equals(database)).toList();
    }

    /**
     * Returns a slot whose consumer would miss the rows of an import, which no stream has. The import's own source has those
     * already, and may follow through a slot named {@code neki_back_OID}.
     */
    public Optional<Slot> missingAnImport(String database) {
        return of(database).stream()
                .filter(slot -> !slot.name().startsWith("neki_back_"))
                .findFirst();
    }

    /** Returns, by the slots' names, the shards whose logs they need: the members, and those that left after their last cut. */
    public Map<String, Set<ShardId>> neededShards() {
        return rows(NEEDED_SHARDS).stream()
                .collect(Collectors.groupingBy(
                        List::getFirst, Collectors.mapping(row -> new ShardId(row.getLast()), Collectors.toSet())));
    }

    /** Returns, by timeline, the highest LSN of a shard in the cuts that a slot still needs. */
    Map<Long, Long> neededEnds(Slot slot, ShardId shard) {
        String sql = """
                SELECT part -> 'timeline', max((part -> 'end')::bigint) FROM __neki.stream_cuts, jsonb_extract_path(cut, 'shards', $3) part
                WHERE database = $1 AND number >= $2 AND part IS NOT NULL GROUP BY 1""";
        return rows(sql, slot.databaseOid(), slot.checkpoint().cut(), shard.name()).stream()
                .collect(Collectors.toMap(row -> Long.valueOf(row.getFirst()), row -> Long.valueOf(row.getLast())));
    }

    /** Stores a slot that is not ready yet, and returns its lease. */
    SlotLease add(String name, String database, Options options, int processId) {
        if (!NAME.matcher(name).matches()) {
            throw Diagnostic.error("42602", "replication slot name \"" + name + "\" is not valid")
                    .withHint(
                            "Replication slot names may only contain up to 63 lower case letters, numbers, and the underscore character.")
                    .toException();
        }
        prune();
        String insert = """
                INSERT INTO __neki.stream_slots (name, format, id, database, temporary, two_phase, failover, holder, held_until)
                SELECT $1, %d, $2, oid, $4, $5, $6, $7, %s FROM pg_database WHERE datname = $3
                ON CONFLICT DO NOTHING RETURNING %s""".formatted(FORMAT, LEASE_END, JSON);
        long id = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
        List<Slot> added = slots(
                insert,
                name,
                id,
                database,
                options.temporary(),
                options.twoPhase(),
                options.failover(),
                newHolder(processId));
        if (added.isEmpty()) {
            throw new PostgresException(SqlState.DUPLICATE_OBJECT, "replication slot \"" + name + "\" already exists");
        }
        return SlotLease.keep(this, added.getFirst());
    }

    /** Takes a slot's lease. It throws 55006 if another session has that. */
    public SlotLease acquire(String name, int processId) {
        String update =
                "UPDATE __neki.stream_slots SET holder = $2, held_until = %s WHERE name = $1 AND held_until <= clock_timestamp() AND confirmed <> 0 AND %s RETURNING %s"
                        .formatted(LEASE_END, IN_A_DATABASE, JSON);
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            List<Slot> taken = slots(update, name, newHolder(processId));
            if (!taken.isEmpty()) {
                return SlotLease.keep(this, taken.getFirst());
            }
            Slot held = all().stream()
                    .filter(slot -> slot.name().equals(name))
                    .findFirst()
                    .orElseThrow(() -> new PostgresException(
                            SqlState.UNDEFINED_OBJECT, "replication slot \"" + name + "\" does not exist"));
            if (System.nanoTime() - deadline > 0) {
                throw new PostgresException(
                        SqlState.OBJECT_IN_USE,
                        "replication slot \"" + name + "\" is active for PID " + held.processId());
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
    }

    /** Renews a lease, and makes further assignments, whose parameters start with $3. Returns the slot unless the lease is lost. */
    Optional<Slot> renew(Slot slot, String assignments, Object... values) {
        String update = "UPDATE __neki.stream_slots SET held_until = %s%s WHERE name = $1 AND holder = $2 RETURNING %s"
                .formatted(LEASE_END, assignments.isEmpty() ? "" : ", " + assignments, JSON);
        return slots(
                        update,
                        Stream.concat(Stream.of(slot.name(), slot.holder()), Stream.of(values))
                                .toArray())
                .stream()
                .findFirst();
    }

    void release(Slot slot) {
        rows(
                "UPDATE __neki.stream_slots SET held_until = '-infinity' WHERE name = $1 AND holder = $2",
                slot.name(),
                slot.holder());
    }

    void remove(Slot slot) {
        rows("DELETE FROM __neki.stream_slots WHERE name = $1 AND holder = $2", slot.name(), slot.holder());
        prune();
    }

    /** Stores where the log of a shard that joins begins for a slot. */
    void addShard(Slot slot, ShardId shard, long resume) {
        rows(
                "UPDATE __neki.stream_slots SET resume = resume || jsonb_build_object($2::text, $3::bigint) WHERE id = $1",
                slot.id(),
                shard.name(),
                resume);
    }

    void prune() {
        cluster.sql().script(cluster.authoritative(), cluster.schemas().maintenanceDatabase(), PRUNE);
    }

    private static long newHolder(int processId) {
        return (long) ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE) << Integer.SIZE | processId;
    }

    private List<Slot> slots(String sql, Object... arguments) {
        return rows(sql, arguments).stream().map(SlotTable::slot).toList();
    }

    private static Slot slot(List<String> row) {
        if (Integer.parseInt(row.getFirst()) != FORMAT) {
            throw new PostgresException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "a replication slot has format " + row.getFirst() + ", which only a later release can read");
        }
        return WorkflowJson.read(row.getLast(), Slot.class);
    }

    private List<List<String>> rows(String sql, Object... arguments) {
        return AdminDatabase.of(cluster, cluster.schemas().maintenanceDatabase(), new Interruptions())
                .rows(cluster.authoritative(), sql, arguments);
    }
}
