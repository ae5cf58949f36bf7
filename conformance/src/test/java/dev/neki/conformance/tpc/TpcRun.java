package dev.neki.conformance.tpc;

import dev.neki.conformance.cli.Neki;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Four shards and one Postgres with a benchmark's tables, and what has come of the queries so far. */
final class TpcRun implements AutoCloseable {
    private static final int TIMED_RUNS = 3;
    private static final int SLOW_MILLISECONDS = 100;
    private static final Pattern ORDER_BY = Pattern.compile("(?i)\\border\\s+by\\b");

    private final WireClient router;
    private final WireClient postgres;
    private final boolean timed;
    private final List<Runnable> stops;
    private final List<String> differences = new ArrayList<>();
    private final List<String> finished = new ArrayList<>();
    private final List<Timing> timings = new ArrayList<>();

    /** The best times of one query, in milliseconds. */
    private record Timing(String query, double router, double postgres) {
        double ratio() {
            return router / postgres;
        }

        @Override
        public String toString() {
            return "%s: router %.0f ms, Postgres %.0f ms, ratio %.2f".formatted(query, router, postgres, ratio());
        }
    }

    private TpcRun(Endpoint router, Endpoint postgres, boolean timed, List<Runnable> stops) {
        this.router = WireClient.connect(router);
        this.postgres = WireClient.connect(postgres);
        this.timed = timed;
        this.stops = stops;
    }

    /** Starts a run that only compares, with the router in this JVM. */
    static TpcRun untimed(Path directory, List<TpcTable> tables) throws IOException {
        LocalCluster cluster = LocalCluster.start(LocalClusterOptions.disposable(
                directory, topology(tables), LocalClusterOptions.Transport.LOCAL, SharedPostgres.PASSWORD));
        return new TpcRun(cluster.router(), SharedPostgres.freshDatabase(), false, List.of(cluster::close));
    }

    /** Starts a run whose router has the optimizing compiler, which a test's JVM lacks. The one Postgres has the settings of a shard. */
    static TpcRun timed(Path directory, List<TpcTable> tables) throws IOException {
        Path topology = Files.writeString(
                directory.resolve("topology.json"), topology(tables).toJson());
        Neki sharded = Neki.up(
                List.of("-XX:TieredStopAtLevel=4"),
                directory.resolve("sharded"),
                SharedPostgres.PASSWORD,
                "--topology",
                topology.toString());
        Neki single = Neki.up(List.of(), directory.resolve("single"), SharedPostgres.PASSWORD, "--shards", "1");
        return new TpcRun(
                sharded.router(),
                Objects.requireNonNull(single.printed().get("shard1")),
                true,
                List.of(sharded::close, single::close));
    }

    private static Topology topology(List<TpcTable> tables) {
        Topology topology = Topology.ofShards(4);
        for (TpcTable table : tables) {
            topology = table.placedIn(topology);
        }
        return topology;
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

    /** Compares the two replies to a query, and in a timed run prints the best time of each. */
    void compare(String name, String sql) {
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
            timings.add(new Timing(name, fastest(router, sql), fastest(postgres, sql)));
            System.out.println(timings.getLast());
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

    /** Stops the servers, and sums up the timed queries. */
    @Override
    public void close() {
        timings.stream()
                .mapToDouble(timing -> Math.log(timing.ratio()))
                .average()
                .ifPresent(mean -> System.out.printf("Geometric mean: %.2f%n", Math.exp(mean)));
        timings.stream()
                .filter(timing -> timing.router() > SLOW_MILLISECONDS)
                .max(Comparator.comparingDouble(Timing::ratio))
                .ifPresent(worst -> System.out.println("Worst over " + SLOW_MILLISECONDS + " ms: " + worst));
        router.close();
        postgres.close();
        stops.forEach(Runnable::run);
    }
}
