package dev.neki.server.demo;

import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Directories;
import java.io.PrintStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

/** Loads a shop into a temporary cluster, and runs the same SQL with orders sharded in two ways. */
public final class Demo {
    private static final int SHOWN_ROWS = 5;
    private static final String JOIN = """
            SELECT customers.name, orders.total, orders.created_at
            FROM customers JOIN orders ON orders.customer_id = customers.id
            WHERE orders.created_at >= '2026-09-01'""";
    private static final String AVERAGE = """
            SELECT customers.name, avg(orders.total)
            FROM customers JOIN orders ON orders.customer_id = customers.id
            WHERE orders.created_at >= '2026-09-01'
            GROUP BY customers.id, customers.name""";

    private final Statement router;
    private final ShardMeter meter;
    private final PrintStream out;

    private Demo(Statement router, ShardMeter meter, PrintStream out) {
        this.router = router;
        this.meter = meter;
        this.out = out;
    }

    /** Runs the whole tour. Nothing is left behind, even when it is interrupted. */
    public static void run(int customers, PrintStream out) throws SQLException {
        out.println("Starting a router and " + DemoShop.SHARDS + " Postgres shards.");
        Path directory = Directories.temporary();
        CompletableFuture<Runnable> stop = new CompletableFuture<>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            stop.join().run();
            Directories.delete(directory);
        }));
        try (LocalCluster cluster = LocalCluster.start(LocalClusterOptions.disposable(
                        directory, DemoShop.topology(), LocalClusterOptions.Transport.LOCAL, null)
                .withShardSettings(ShardMeter.SETTINGS))) {
            stop.complete(cluster::close);
            tour(cluster, customers, out);
        } finally {
            stop.complete(() -> {});
        }
    }

    private static void tour(LocalCluster cluster, int customers, PrintStream out) throws SQLException {
        ShardMeter meter = new ShardMeter(cluster.shards().values());
        try (Connection connection = cluster.router().connect("sslmode=disable", "preferQueryMode=simple");
                Statement router = connection.createStatement()) {
            router.execute("SET TIME ZONE 'UTC'");
            DemoShop.load(connection, customers, out);
            Demo demo = new Demo(router, meter, out);
            demo.show("1. Each table is sharded by its own id, so the router joins them.", DemoShop.BY_ID, JOIN);
            demo.show(
                    "2. Orders lie with their customer, so each shard runs the whole join.", DemoShop.COLOCATED, JOIN);
            demo.show("3. The average per customer, with each table sharded by its own id.", DemoShop.BY_ID, AVERAGE);
            demo.show("4. The same, co-located.", DemoShop.COLOCATED, AVERAGE);
        }
        out.println("\nFor a cluster that keeps its data, run neki up");
    }

    private void show(String title, String schema, String sql) throws SQLException {
        out.println("\n" + title + "\n");
        out.println((sql + ";").indent(2));
        router.execute("SET search_path = " + schema + ", public");
        try (ResultSet plan = router.executeQuery("EXPLAIN " + sql)) {
            while (plan.next()) {
                out.println("  " + plan.getString(1));
            }
        }
        // The first run plans the query and warms the JVM; the second is the one that is measured.
        router.execute(sql);
        meter.reset();
        long start = System.nanoTime();
        try (ResultSet rows = router.executeQuery(sql)) {
            Duration took = Duration.ofNanos(System.nanoTime() - start);
            RowTable table = RowTable.of(rows, SHOWN_ROWS);
            ShardMeter.Reading reading = meter.read();
            out.println("\n" + table.format().indent(2));
            out.printf(
                    Locale.ROOT,
                    "  %,d rows in %,d ms; %d shard requests, which returned %,d rows%n",
                    table.count(),
                    took.toMillis(),
                    reading.requests(),
                    reading.rows());
        }
    }
}
