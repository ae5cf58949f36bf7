package dev.neki.jmh.endtoend;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.jmh.endtoend.Targets.Target;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.Map;
import java.util.SplittableRandom;
import org.postgresql.PGConnection;

/** The shop's customers with ten orders each, and pgbench's tables. Every table is sharded by its own key. */
final class Tables {
    private static final int ORDERS_PER_CUSTOMER = 10;
    private static final int WRITE_BYTES = 64 * 1024;
    private static final LocalDate FIRST_DAY = LocalDate.of(2026, 1, 1);
    private static final Map<String, String> PGBENCH_KEYS = Map.of(
            "pgbench_accounts", "aid", "pgbench_history", "aid", "pgbench_tellers", "tid", "pgbench_branches", "bid");

    private final int customers;
    private final byte[] orders;

    Tables(int customers) {
        this.customers = customers;
        SplittableRandom random = new SplittableRandom(1);
        StringBuilder lines = new StringBuilder();
        for (int id = 0; id < customers * ORDERS_PER_CUSTOMER; id++) {
            lines.append(id)
                    .append('\t')
                    .append(random.nextInt(customers))
                    .append('\t')
                    .append(BigDecimal.valueOf(random.nextInt(20_000), 2))
                    .append("\tstatus")
                    .append(random.nextInt(5))
                    .append('\t')
                    .append(FIRST_DAY.plusDays(random.nextInt(FIRST_DAY.lengthOfYear())))
                    .append(" 12:00\n");
        }
        this.orders = lines.toString().getBytes(UTF_8);
    }

    /** Returns the way in to a new database. */
    static Target createDatabase(Target target, String name) throws SQLException {
        execute(target, "CREATE DATABASE " + name);
        return new Target(target.name(), target.endpoint().withDatabase(name), target.tls(), target.sharded(), true);
    }

    void createShop(Target target) throws SQLException, IOException {
        execute(
                target,
                "CREATE TABLE customers (id bigint PRIMARY KEY, name text NOT NULL, email text, created_at timestamptz)",
                "CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint, total numeric(12, 2), status text,"
                        + " created_at timestamptz)");
        shard(target, Map.of("customers", "id", "orders", "id"));
        execute(
                target,
                "INSERT INTO customers SELECT n, 'Name ' || n, n || '@example.com', '2026-01-01'"
                        + " FROM generate_series(0, " + (customers - 1) + ") n");
        copyOrders(target);
    }

    int orderCount() {
        return customers * ORDERS_PER_CUSTOMER;
    }

    /** Loads the orders anew, and returns the rows per second. */
    double copyOrders(Target target) throws SQLException, IOException {
        execute(target, "TRUNCATE orders");
        try (Connection connection = connect(target)) {
            long start = System.nanoTime();
            long rows = connection
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("COPY orders FROM STDIN", new ByteArrayInputStream(orders), WRITE_BYTES);
            return rows * 1e9 / (System.nanoTime() - start);
        }
    }

    static void finishShop(Target target) throws SQLException {
        execute(target, "CREATE INDEX ON orders (customer_id)", "VACUUM ANALYZE customers, orders");
    }

    static void createBank(Target target) throws SQLException, IOException {
        Pgbench.run(target, "-i -I t", "");
        shard(target, PGBENCH_KEYS);
        Pgbench.run(target, "-i -I gvp -s 10", "");
    }

    private static void shard(Target target, Map<String, String> keys) throws SQLException {
        for (Map.Entry<String, String> key : (target.sharded() ? keys : Map.<String, String>of()).entrySet()) {
            execute(target, "SELECT __neki.shard_table('%s', '%s')".formatted(key.getKey(), key.getValue()));
        }
    }

    static void execute(Target target, String... statements) throws SQLException {
        try (Connection connection = connect(target);
                Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    static Connection connect(Target target) throws SQLException {
        return target.endpoint().connect("sslmode=" + (target.tls() ? "require" : "disable"));
    }
}
