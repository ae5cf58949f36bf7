package dev.neki.conformance.tpc;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Four shards and one Postgres with a benchmark's tables, and what has come of the queries so far. */
final class TpcRun implements AutoCloseable {
    private static final int TIMED_RUNS = 3;
    private static final Pattern ORDER_BY = Pattern.compile("(?i)\\border\\s+by\\b");

    private final LocalCluster cluster;
    private final WireClient router;
    private final WireClient postgres;
    private final List<String> differences = new ArrayList<>();
    private final List<String> finished = new ArrayList<>();
    private final List<Double> ratios = new ArrayList<>();

    TpcRun(Path directory, List<TpcTable> tables) throws IOException {
        Topology topology = Topology.ofShards(4);
        for (TpcTable table : tables) {
            topology = table.placedIn(topology);
        }
        cluster = LocalCluster.start(LocalClusterOptions.disposable(
                directory, topology, LocalClusterOptions.Transport.LOCAL, SharedPostgres.PASSWORD));
        router = WireClient.connect(cluster.router());
        postgres = WireClient.connect(SharedPostgres.freshDatabase());
    }

    /** Loads the tables, runs some more statements, and analyzes. */
    void load(List<TpcTable> tables, List<String> statements) {
        tables.forEach(table -> table.load(List.of(router, postgres)));
        statements.forEach(this::execute);
        execute("VACUUM ANALYZE");
    }

    void execute(String sql) {
        List.of(router, postgres).forEach(client -> client.query(sql).orThrow());
    }

    /** Compares the two replies to a query, and if it is timed prints the best time of each. */
    void compare(String name, String sql, boolean timed) {
        Reply expected = postgres.query(sql);
        // At a small scale, a ratio of two counts may have no rows to count.
        if (expected.error() == null || !expected.error().sqlState().equals("22012")) {
            expected.orThrow();
        }
        Outcome outcome = Comparison.of(sql, router.query(sql), expected);
        if (!outcome.equals(Outcome.SAME)
                && !expected.rows().isEmpty()
                && ORDER_BY.matcher(sql).find()) {
            String total = withTiesBroken(sql, expected.columns().size());
            outcome = Comparison.of(
                    total, router.query(total), postgres.query(total).orThrow());
        }
        if (!outcome.equals(Outcome.SAME)) {
            differences.add(name + " " + outcome);
            return;
        }
        if (router.query("EXPLAIN " + sql).orThrow().rows().stream()
                .anyMatch(line -> String.valueOf(line.text(0)).contains("Finish"))) {
            finished.add(name);
        }
        if (timed && expected.error() == null) {
            double ours = fastest(router, sql);
            double theirs = fastest(postgres, sql);
            ratios.add(ours / theirs);
            System.out.printf(
                    "%s: router %.0f ms, Postgres %.0f ms, ratio %.2f%s%n",
                    name, ours, theirs, ours / theirs, finished.contains(name) ? ", level 3" : "");
        }
    }

    /** Some queries leave the order of rows open, and with it which of them their LIMIT keeps. */
    private static String withTiesBroken(String sql, int columns) {
        String all = IntStream.rangeClosed(1, columns)
                .mapToObj(place -> ", " + place)
                .collect(Collectors.joining());
        return sql.replaceFirst("(?i)(\\s+LIMIT \\d+)?\\s*$", all + "$1");
    }

    /** Returns the first few values of the one column that has this name, from the commonest down. */
    List<String> commonValues(String column) {
        String table = Sql.value(
                postgres,
                "SELECT attrelid::regclass FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relkind = 'r' AND attname = '"
                        + column + "'");
        return Sql.column(
                postgres,
                "SELECT %1$s::text FROM %2$s WHERE %1$s IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 20"
                        .formatted(column, table));
    }

    private static double fastest(WireClient client, String sql) {
        long best = Long.MAX_VALUE;
        for (int run = 0; run < TIMED_RUNS; run++) {
            long start = System.nanoTime();
            client.query(sql).orThrow();
            best = Math.min(best, System.nanoTime() - start);
        }
        return best / 1e6;
    }

    List<String> differences() {
        return differences;
    }

    /** Returns the queries that need level 3. */
    List<String> finished() {
        return finished;
    }

    /** Stops the servers, and prints the mean ratio of the timed queries. */
    @Override
    public void close() {
        ratios.stream()
                .mapToDouble(Math::log)
                .average()
                .ifPresent(mean -> System.out.printf("Geometric mean: %.2f%n", Math.exp(mean)));
        router.close();
        postgres.close();
        cluster.close();
    }
}
