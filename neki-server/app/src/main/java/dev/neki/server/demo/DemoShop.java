package dev.neki.server.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import me.tongfei.progressbar.ConsoleProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarStyle;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** The demo's tables: one of customers, and the same orders twice, in a schema for each layout. */
final class DemoShop {
    static final int SHARDS = 4;
    static final String BY_ID = "by_id";
    static final String COLOCATED = "colocated";

    private static final String DATABASE = "postgres";
    private static final int ORDERS_PER_CUSTOMER = 10;
    private static final int ROWS_PER_WRITE = 2000;
    private static final int BAR_WIDTH = 80;
    private static final int BAR_REFRESH_MILLIS = 250;
    private static final int MAX_CENTS = 20_000;
    private static final LocalDate FIRST_DAY = LocalDate.of(2026, 1, 1);
    private static final List<String> NAMES = List.of("Maja", "Alex", "Leah", "Omar", "Ines", "Kenji", "Priya", "Tom");

    private DemoShop() {}

    static Topology topology() {
        return Topology.ofShards(SHARDS)
                .withSharded(new TableName(DATABASE, "public", "customers"), List.of("id"))
                .withSharded(new TableName(DATABASE, BY_ID, "orders"), List.of("id"))
                .withSharded(new TableName(DATABASE, COLOCATED, "orders"), List.of("customer_id"));
    }

    static void load(Connection router, int customers, PrintStream out) throws SQLException {
        int orders = customers * ORDERS_PER_CUSTOMER;
        out.printf(Locale.ROOT, "Loading %,d customers, and %,d orders in each of two layouts.%n", customers, orders);
        try (Statement statement = router.createStatement()) {
            statement.execute("CREATE TABLE public.customers (id bigint PRIMARY KEY, name text NOT NULL)");
            copy(router, "public.customers", customers, id -> NAMES.get(id % NAMES.size()) + " " + id, out);
            for (String schema : List.of(BY_ID, COLOCATED)) {
                statement.execute("CREATE SCHEMA " + schema);
                statement.execute("""
                        CREATE TABLE %s.orders (id bigint, customer_id bigint, total numeric(12, 2) NOT NULL,
                          created_at timestamptz NOT NULL, PRIMARY KEY (%s))
                        """.formatted(schema, schema.equals(BY_ID) ? "id" : "id, customer_id"));
                SplittableRandom random = new SplittableRandom(1);
                copy(router, schema + ".orders", orders, id -> order(random, customers), out);
            }
            statement.execute("VACUUM ANALYZE public.customers, " + BY_ID + ".orders, " + COLOCATED + ".orders");
        }
    }

    private static String order(SplittableRandom random, int customers) {
        return (1 + random.nextInt(customers)) + "\t" + BigDecimal.valueOf(random.nextInt(MAX_CENTS), 2) + "\t"
                + FIRST_DAY.plusDays(random.nextInt(FIRST_DAY.lengthOfYear())) + " 12:00";
    }

    /** Copies rows with the ids from 1 up; the function gives the rest of each line. */
    private static void copy(Connection router, String table, int rows, IntFunction<String> rest, PrintStream out)
            throws SQLException {
        CopyIn copy = router.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY " + table + " FROM STDIN");
        try (ProgressBar bar = ProgressBar.builder()
                .setTaskName("%-16s".formatted(table))
                .setInitialMax(rows)
                .setStyle(ProgressBarStyle.ASCII)
                .hideEta()
                .setUpdateIntervalMillis(BAR_REFRESH_MILLIS)
                .setConsumer(new ConsoleProgressBarConsumer(out, BAR_WIDTH))
                .build()) {
            StringBuilder lines = new StringBuilder();
            for (int id = 1; id <= rows; id++) {
                lines.append(id).append('\t').append(rest.apply(id)).append('\n');
                if (id % ROWS_PER_WRITE == 0 || id == rows) {
                    byte[] bytes = lines.toString().getBytes(UTF_8);
                    copy.writeToCopy(bytes, 0, bytes.length);
                    lines.setLength(0);
                    bar.stepTo(id);
                }
            }
            copy.endCopy();
        }
    }
}
