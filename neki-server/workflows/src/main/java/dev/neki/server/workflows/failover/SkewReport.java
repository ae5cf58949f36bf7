package dev.neki.server.workflows.failover;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.engine.context.Schema;
import dev.neki.sidecar.Failures;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The view {@code __neki.skew}: how each table's rows are spread. It is cheap on any size of data, since it counts only
 * small tables and takes Postgres's estimate for the rest, and it leaves out shards that are down.
 */
record SkewReport(ShardDirectory directory) {
    private static final int SMALL_ROWS = 100_000;
    private static final int MAX_COUNTED = 200;
    private static final String ESTIMATES = """
            SELECT n.nspname, root.relname, c.oid::pg_catalog.regclass,
              greatest(c.reltuples::bigint, pg_catalog.pg_stat_get_live_tuples(c.oid))
            FROM pg_catalog.pg_class c
            JOIN pg_catalog.pg_class root ON root.oid = coalesce(pg_catalog.pg_partition_root(c.oid), c.oid)
            JOIN pg_catalog.pg_namespace n ON n.oid = root.relnamespace
            WHERE c.relkind = 'r' AND c.relpersistence <> 't' AND n.nspname !~ '^(pg_|information_schema$|__neki$)'""";

    /** A row of the view. The skew is the fullest shard's rows over the mean, so 1 is even. Both are null if some rows are out of reach. */
    public record Row(
            String schemaName,
            String tableName,
            boolean sharded,
            @Nullable Long rows,
            Map<String, Long> rowsPerShard,
            @Nullable Double skew) {}

    public List<Row> rows(ExecutionContext context) {
        Operators.require(context, "see the rows of all tables");
        Schema schema = context.schema();
        Map<ShardId, Map<List<String>, Long>> counts = new HashMap<>();
        for (ShardId shard : schema.topology().shards()) {
            try {
                if (directory.isServing(shard)) {
                    counts.put(shard, count(context, shard));
                }
            } catch (PostgresException failure) {
                if (!Failures.isUnavailable(failure.diagnostic())) {
                    throw failure;
                }
            }
        }
        Placements placements = new Placements(schema.catalog(), schema.topology());
        List<Row> lines = new ArrayList<>();
        for (Relation table : schema.catalog().userObjects().relations()) {
            List<String> key = List.of(table.schema(), table.name());
            if (table.isTable() && counts.values().stream().anyMatch(tables -> tables.containsKey(key))) {
                TablePlacement placed = placements.of(table);
                Map<String, Long> perShard = new TreeMap<>();
                placed.shards().stream()
                        .filter(counts::containsKey)
                        .forEach(shard -> perShard.put(
                                shard.name(), requireNonNull(counts.get(shard)).getOrDefault(key, 0L)));
                LongSummaryStatistics sizes =
                        perShard.values().stream().mapToLong(Long::longValue).summaryStatistics();
                boolean sharded = placed.placement() instanceof Placement.Sharded;
                boolean whole = sharded ? perShard.size() == placed.shards().size() : !perShard.isEmpty();
                lines.add(new Row(
                        table.schema(),
                        table.name(),
                        sharded,
                        whole ? Long.valueOf(sharded ? sizes.getSum() : sizes.getMax()) : null,
                        perShard,
                        whole && sharded && sizes.getSum() > 0 ? (double) sizes.getMax() / sizes.getAverage() : null));
            }
        }
        return lines;
    }

    private static Map<List<String>, Long> count(ExecutionContext context, ShardId shard) {
        String database = context.schema().database();
        List<List<@Nullable String>> tables =
                context.internalSql().script(shard, database, ESTIMATES).text();
        String small = tables.stream()
                .filter(row -> number(row.get(3)) < SMALL_ROWS)
                .limit(MAX_COUNTED)
                .map(row ->
                        "SELECT %1$s, n FROM pg_neki.peek(%1$s, 'SELECT count(*) FROM source', 'n bigint') AS (n bigint);"
                                .formatted(Quoting.string(requireNonNull(row.get(2)))))
                .collect(Collectors.joining());
        Map<String, Long> exact = new HashMap<>();
        try {
            context.internalSql()
                    .script(shard, database, "SET LOCAL statement_timeout = '1s';" + small)
                    .text()
                    .forEach(row -> exact.put(requireNonNull(row.get(0)), number(row.get(1))));
        } catch (PostgresException lockedOrDropped) {
            context.client()
                    .notice(Diagnostic.notice(
                            "all numbers of " + shard + " are estimates: " + lockedOrDropped.getMessage()));
        }
        Map<List<String>, Long> counts = new HashMap<>();
        tables.forEach(row -> counts.merge(
                List.of(requireNonNull(row.get(0)), requireNonNull(row.get(1))),
                exact.getOrDefault(row.get(2), number(row.get(3))),
                Long::sum));
        return counts;
    }

    private static long number(@Nullable String text) {
        return Long.parseLong(requireNonNull(text));
    }
}
