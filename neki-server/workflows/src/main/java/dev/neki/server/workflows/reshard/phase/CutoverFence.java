package dev.neki.server.workflows.reshard.phase;

import dev.neki.parser.Parser;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.context.Names;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Blocks the statements that were planned for the old topology while the cutover runs. Afterwards the new schema epoch
 * rejects them as stale, and their routers plan them again.
 *
 * <p>A statement locks the tables that it names before its epoch is checked, so locking the moved tables stops it in
 * time. Foreign keys, triggers and functions, however, reach other tables after that check. So the fence also locks the
 * tables that have such keys and triggers, blocks the epoch check itself, and requires that no statement which could
 * call such a function is still running.
 */
final class CutoverFence {

    private static final String EPOCH_CHECKS = "__neki.epoch_fence";
    private static final String HOLDERS = """
            SELECT 'transaction ' || l.virtualtransaction || coalesce(' of process ' || l.pid, ', prepared'), l.relation::regclass
            FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
            WHERE l.granted AND l.relation = ANY ($1::regclass[]) AND a.backend_type IS DISTINCT FROM 'autovacuum worker'
            AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
            AND coalesce(clock_timestamp() - a.xact_start, '0') >= interval '1 ms' * $2::int8
            ORDER BY a.xact_start LIMIT 1""";

    /** The last two columns tell whether it looks like the router's own, and whether its text is cut off in a comment. */
    private static final String CALLERS = """
            SELECT pid, query, application_name = 'neki' AND usename = SESSION_USER,
                octet_length(query) + 4 >= pg_size_bytes(current_setting('track_activity_query_size')) AND query !~ '^\\s*[[:alpha:](]'
            FROM pg_stat_activity
            WHERE datname = current_database() AND backend_type = 'client backend' AND state = 'active'
            AND wait_event IS DISTINCT FROM 'ClientRead' AND pid <> pg_backend_pid()
            AND clock_timestamp() - query_start >= interval '1 ms' * $1::int8""";

    private final AdminDatabase admin;
    private final ShardId authoritative;
    private final List<ShardId> shards;
    private final List<String> tables;
    private final boolean hasFunctions;

    CutoverFence(AdminDatabase admin, MovePlan plan) {
        Catalog catalog = plan.schema().catalog();
        Set<Integer> reaching = TableUsingFunctions.in(plan.schema());
        Set<Relation> moved = plan.transfers().stream().map(Transfer::base).collect(Collectors.toSet());
        Set<Relation> locked = new HashSet<>();
        for (Relation table : MovePlan.tables(plan.schema())) {
            if (moved.contains(table)
                    || (!moved.isEmpty()
                            && table.triggers().stream().anyMatch(trigger -> reaching.contains(trigger.function())))) {
                addWithRelatives(table, catalog, locked);
            }
        }
        this.admin = admin;
        this.authoritative = plan.target().authoritativeShard();
        this.shards = plan.shards();
        // Parents are locked before their children, as a statement locks them, to avoid deadlocks.
        Stream<String> own = locked.stream()
                .sorted(Comparator.<Relation>comparingInt(
                                table -> table.parents().size())
                        .thenComparing(Names::sql))
                .map(Names::sql);
        Stream<String> entries = OnlineKeys.indexes(plan.schema()).values().stream()
                .filter(index -> locked.contains(index.table()))
                .map(index -> MovePlan.entryTable(index).toSql());
        this.tables = Stream.concat(own, entries).toList();
        this.hasFunctions = !moved.isEmpty()
                && reaching.stream()
                        .anyMatch(function -> !catalog.type(
                                        catalog.function(function).result())
                                .name()
                                .equals("trigger"));
    }

    private static void addWithRelatives(Relation table, Catalog catalog, Set<Relation> found) {
        Deque<Relation> left = new ArrayDeque<>(List.of(table));
        while (!left.isEmpty()) {
            Relation next = left.pop();
            if (found.add(next)) {
                next.parents().forEach(parent -> left.push(catalog.relation(parent)));
                next.foreignKeys().forEach(key -> left.push(catalog.relation(key.referenced())));
                catalog.foreignKeysTo(next).forEach(key -> left.push(catalog.relation(key.relation())));
            }
        }
    }

    /** Describes a transaction of at least this age that would block the fence, if there is one. */
    Optional<String> obstacle(Duration age) {
        List<String> all =
                Stream.concat(tables.stream(), Stream.of(EPOCH_CHECKS)).toList();
        return describe(
                        admin.each(shards, HOLDERS, all, age.toMillis()),
                        (shard, row) -> row.getFirst() + " on " + shard + ", which has locked " + row.get(1))
                .or(() -> caller(age));
    }

    /** Describes a running statement of at least this age that may reach the tables through a function. */
    private Optional<String> caller(Duration age) {
        Map<ShardId, List<List<String>>> running = new TreeMap<>(admin.each(shards, CALLERS, age.toMillis()));
        running.replaceAll((shard, rows) -> rows.stream()
                .filter(row -> hasFunctions
                        || Parser.startsWithDo(row.get(1))
                        || row.get(3).equals("t"))
                .filter(row -> row.get(2).equals("f") || isLent(shard, row.getFirst()))
                .toList());
        return describe(running, (shard, row) -> describeCaller(shard, row.getFirst()));
    }

    /**
     * Describes such a statement once the locks are held. The sidecars are asked too, since a statement that has passed the check
     * of its epoch may not have reached its server yet.
     */
    Optional<String> callerBehindLocks() {
        Sidecars sidecars = admin.coordinator().sidecars();
        sidecars.repeatEpochChecks(shards, admin.database());
        return shards.stream()
                .flatMap(shard -> sidecars.runningSql(shard, admin.database()).entrySet().stream()
                        .filter(running -> hasFunctions
                                || Parser.startsWithDo(running.getValue().text()))
                        .map(running -> describeCaller(shard, running.getKey().toString())))
                .findFirst()
                .or(() -> caller(Duration.ZERO));
    }

    private static String describeCaller(ShardId shard, String pid) {
        return "process " + pid + " on " + shard + ", which may call a function that uses tables";
    }

    /** Whether a session has borrowed a process. Any client can call itself neki, so the sidecar is asked. */
    private boolean isLent(ShardId shard, String pid) {
        return Futures.await(admin.coordinator().sidecars().of(shard).backends()).stream()
                .anyMatch(backend -> backend.pid() == Integer.parseInt(pid) && backend.owner() > 0);
    }

    /**
     * Takes the locks, or throws 55P03 after about the timeout. A short deadlock timeout makes Postgres cancel
     * autovacuum.
     */
    void lock(AdminTransaction transaction, Duration timeout) {
        String names = Stream.concat(tables.stream(), Stream.of(EPOCH_CHECKS))
                .map(table -> "ONLY " + table)
                .collect(Collectors.joining(", "));
        long millis = Math.max(1, timeout.toMillis());
        String sql = "SET LOCAL lock_timeout = %d; SET LOCAL deadlock_timeout = 10; SET LOCAL statement_timeout = %d;"
                        .formatted(millis, 2 * millis)
                + " LOCK TABLE " + names + "; SET LOCAL statement_timeout = 0";
        transaction.script(List.of(authoritative), sql);
        transaction.script(
                shards.stream().filter(shard -> !shard.equals(authoritative)).toList(), sql);
    }

    private static Optional<String> describe(
            Map<ShardId, List<List<String>>> found, BiFunction<ShardId, List<String>, String> words) {
        return found.entrySet().stream()
                .filter(shard -> !shard.getValue().isEmpty())
                .map(shard -> words.apply(shard.getKey(), shard.getValue().getFirst()))
                .findFirst();
    }
}
