package dev.neki.server.workflows.reshard;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.ddl.Names;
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
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps out every statement that is planned for the old places of the rows, until the new epoch turns it back.
 *
 * <p>A statement locks the tables that it names before its epoch is checked. But foreign keys, triggers and functions
 * reach other tables later. So the tables with such keys and triggers are locked too, then the check of the epoch is
 * made to wait, and no statement that could call such a function may still be running.
 */
final class Fence {
    private static final Pattern USES_TABLES =
            Pattern.compile("\\b(from|into|update|execute|table|truncate)\\b", Pattern.CASE_INSENSITIVE);
    private static final String EPOCH_CHECKS = "__neki.epoch_fence";
    private static final String HOLDERS = """
            SELECT 'transaction ' || l.virtualtransaction || coalesce(' of process ' || l.pid, ', prepared'), l.relation::regclass
            FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
            WHERE l.granted AND l.relation = ANY ($1::regclass[]) AND a.backend_type IS DISTINCT FROM 'autovacuum worker'
            AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
            AND coalesce(clock_timestamp() - a.xact_start, '0') >= interval '1 ms' * $2::int8
            ORDER BY a.xact_start LIMIT 1""";
    private static final String CALLERS = """
            SELECT pid FROM pg_stat_activity
            WHERE datname = current_database() AND backend_type = 'client backend' AND state = 'active'
            AND wait_event IS DISTINCT FROM 'ClientRead' AND application_name NOT IN ('neki', $2) AND ($1 OR query ~* '^\\s*do\\M')
            AND clock_timestamp() - query_start >= interval '1 ms' * $3::int8""";

    private final Site site;
    private final ShardId authoritative;
    private final List<ShardId> shards;
    private final List<String> tables;
    private final boolean hasFunctions;

    Fence(Site site, MovePlan plan) {
        Catalog catalog = plan.schema().catalog();
        Set<Integer> reaching = catalog.userObjects().functions().stream()
                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA)
                        && !function.schema().startsWith("pg_")
                        && USES_TABLES.matcher(function.body()).find())
                .map(PgFunction::oid)
                .collect(Collectors.toSet());
        Set<Relation> moved = plan.transfers().stream().map(Transfer::base).collect(Collectors.toSet());
        Set<Relation> locked = new HashSet<>();
        for (Relation table : MovePlan.tables(plan.schema())) {
            if (moved.contains(table)
                    || (!moved.isEmpty()
                            && table.triggers().stream().anyMatch(trigger -> reaching.contains(trigger.function())))) {
                addWithRelatives(table, catalog, locked);
            }
        }
        this.site = site;
        this.authoritative = plan.target().authoritativeShard();
        this.shards = plan.shards();
        // Parents come first, as they do for a statement.
        Stream<String> own = locked.stream()
                .sorted(Comparator.<Relation>comparingInt(
                                table -> table.parents().size())
                        .thenComparing(Names::sql))
                .map(Names::sql);
        Stream<String> entries = OnlineKeys.indexes(plan.schema()).values().stream()
                .filter(index -> locked.contains(index.table()))
                .map(MovePlan::entryTable);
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

    /** Names a transaction of at least this age that is in the way. */
    Optional<String> obstacle(Duration age) {
        List<String> all =
                Stream.concat(tables.stream(), Stream.of(EPOCH_CHECKS)).toList();
        return describe(
                        site.each(shards, HOLDERS, all, age.toMillis()),
                        (shard, row) -> row.getFirst() + " on " + shard + ", which has locked " + row.get(1))
                .or(() -> caller(age));
    }

    /** Names a statement of at least this age that may reach the tables through a function. */
    Optional<String> caller(Duration age) {
        return describe(
                site.each(shards, CALLERS, hasFunctions, WorkflowClient.APPLICATION, age.toMillis()),
                (shard, row) ->
                        "process " + row.getFirst() + " on " + shard + ", which may call a function that uses tables");
    }

    /** Takes the locks, or throws 55P03 after about so long. The short deadlock timeout cancels autovacuum. */
    void lock(Work work, Duration patience) {
        String names = Stream.concat(tables.stream(), Stream.of(EPOCH_CHECKS))
                .map(table -> "ONLY " + table)
                .collect(Collectors.joining(", "));
        long millis = Math.max(1, patience.toMillis());
        String sql = "SET LOCAL lock_timeout = %d; SET LOCAL deadlock_timeout = 10; SET LOCAL statement_timeout = %d;"
                        .formatted(millis, 2 * millis)
                + " LOCK TABLE " + names + "; SET LOCAL statement_timeout = 0";
        work.script(List.of(authoritative), sql);
        work.script(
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
