package dev.neki.conformance.federation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.cluster.RunningConnector;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import redis.clients.jedis.Jedis;

/** Sharded orders with a MariaDB catalogue, Parquet events, another Postgres and Redis, against one Postgres. */
@EnabledIf(Sources.INSTALLED)
class FederatedJoinTest {
    private static final int PRODUCTS = 20_000;

    private static final String ORDERS = """
            CREATE TABLE orders (id bigint PRIMARY KEY, product_id integer, customer_id bigint, quantity integer);
            CREATE TABLE sold (product_id integer PRIMARY KEY, name text, total numeric)""";
    private static final String FILL =
            "INSERT INTO orders SELECT n, nullif(n * 37 % 500, 3), n % 40, n % 5 FROM generate_series(1, 300) n; ANALYZE orders";
    private static final String CUSTOMERS = """
            CREATE TABLE customers (id bigint PRIMARY KEY, name text NOT NULL, tags text[], profile jsonb, since timestamptz, credit numeric);
            INSERT INTO customers SELECT n, 'Kund ' || n, ARRAY['t' || n % 3, 'x'], jsonb_build_object('tier', n % 4),
              timestamptz '2020-01-01 00:00+00' + n * interval '25 hours', n / 8.0 FROM generate_series(0, 35) n""";
    private static final String COPIES = """
            CREATE TABLE products AS SELECT n AS id, (CASE n % 3 WHEN 0 THEN 'Lamp ' WHEN 1 THEN 'lamp ' ELSE 'Stöl ' END || n % 50)::varchar(40) AS name,
              (n % 1000 * 0.25)::numeric(10,2) AS price, date '2024-01-01' + n % 300 AS added FROM generate_series(1, 20000) n;
            CREATE TABLE events AS SELECT n::bigint AS id, (n % 350)::bigint AS order_id, nullif('k' || n % 4, 'k3') AS kind,
              timestamptz '2024-05-01 00:00+00' + n * interval '1 minute' AS at FROM generate_series(1, 2000) n;
            CREATE TABLE carts AS SELECT n::bigint AS key, n * 2 AS items, CASE WHEN n % 2 = 0 THEN 'note ' || n END AS note FROM generate_series(1, 30) n""";
    private static final String THREE_WAY = """
            SELECT o.id, p.name, p.price * o.quantity AS total, e.kind, e.at
            FROM orders o JOIN products p ON p.id = o.product_id JOIN events e ON e.order_id = o.id
            WHERE p.price > 20 AND e.at >= '2024-05-01 06:00+00' ORDER BY o.id, e.id""";

    private static final List<String> QUERIES = List.of(
            THREE_WAY,
            "SELECT p.name, count(*), sum(o.quantity * p.price) FROM orders o LEFT JOIN products p ON p.id = o.product_id GROUP BY 1 ORDER BY 1",
            "SELECT o.id, e.id FROM orders o FULL JOIN events e ON e.order_id = o.id AND e.kind = 'k1' ORDER BY 1, 2",
            "SELECT id FROM orders WHERE product_id IN (SELECT id FROM products WHERE name = 'lamp 1') ORDER BY id",
            "SELECT count(*) FROM events WHERE order_id NOT IN (SELECT id FROM orders WHERE quantity > 1)",
            "SELECT id, (SELECT max(at) FROM events e WHERE e.order_id = o.id) FROM orders o WHERE id < 9 ORDER BY id",
            "SELECT id FROM products WHERE id = (SELECT max(product_id) FROM orders)",
            "SELECT o.id, l.id FROM orders o, LATERAL (SELECT id FROM events WHERE order_id = o.id ORDER BY at DESC LIMIT 2) l WHERE o.id < 5 ORDER BY 1, 2",
            "SELECT id, rank() OVER (PARTITION BY kind ORDER BY at), to_char(at, 'HH24 Mon') FROM events WHERE id < 20 AND kind ~ '[12]' ORDER BY id",
            "WITH cheap AS MATERIALIZED (SELECT * FROM products WHERE id < 9) SELECT a.id, b.name FROM cheap a JOIN cheap b ON a.id = b.id + 1 ORDER BY 1",
            "SELECT id FROM orders WHERE id < 4 UNION SELECT id FROM events WHERE id > 1997 EXCEPT SELECT key FROM carts WHERE key = 2 ORDER BY 1",
            "SELECT to_jsonb(p), p::text FROM products p WHERE id IN (1, 2) ORDER BY id",
            "SELECT c.*, k.items, k.note, o.id FROM customers c JOIN orders o ON o.customer_id = c.id LEFT JOIN carts k ON k.key = c.id ORDER BY o.id",
            "SELECT name FROM customers WHERE profile ->> 'tier' = '1' AND 't1' = ANY (tags) AND credit > 0.125 ORDER BY 1",
            "SELECT profile ->> 'tier', count(*) FROM customers WHERE md5(name) > '4' GROUP BY 1 ORDER BY 1",
            "SELECT sum(length(x)), count(*) FROM (SELECT regexp_split_to_table(repeat(name, 9), '[0-9]') x FROM products WHERE id < 9000) parts",
            "SELECT * FROM carts WHERE key IN (3, 4, 99) AND items > 6",
            "SELECT count(*), min(added), max(name) FROM products",
            "SELECT count(*) FROM (SELECT FROM products LIMIT 7 OFFSET 2) few",
            "SELECT count(*) FROM (SELECT id FROM events WHERE id % 100 = 0 LIMIT 5) few",
            "SELECT * FROM dear ORDER BY id LIMIT 5",
            "SELECT * FROM named('Lamp 3') ORDER BY id LIMIT 3");

    private static String mariaDb;
    private static Endpoint crm;
    private static WireClient postgres;
    private static Federated builtIn;

    @BeforeAll
    static void start() {
        mariaDb = Sources.mariaDb(
                "catalogue",
                "CREATE TABLE products (id int PRIMARY KEY, name varchar(40), price decimal(10,2), added date)",
                "INSERT INTO products SELECT seq, concat(elt(seq % 3 + 1, 'Lamp ', 'lamp ', 'Stöl '), seq % 50), seq % 1000 * 0.25,"
                        + " date '2024-01-01' + INTERVAL seq % 300 DAY FROM seq_1_to_" + PRODUCTS);
        crm = SharedPostgres.freshDatabase(CUSTOMERS);
        try (Jedis redis = Sources.redis()) {
            for (int key = 1; key <= 30; key++) {
                redis.hset(
                        "cart:" + key,
                        key % 2 == 0
                                ? Map.of("items", "" + key * 2, "note", "note " + key)
                                : Map.of("items", "" + key * 2));
            }
            redis.set("cart:99", "not a hash");
        }
        postgres = WireClient.connect(SharedPostgres.freshDatabase(ORDERS, FILL, CUSTOMERS, COPIES));
        define(sql -> postgres.query(sql).orThrow());
        builtIn = shop(SharedCluster.BY_ID);
    }

    @AfterAll
    static void stop() {
        postgres.close();
        builtIn.close();
    }

    @Test
    void builtInConnectorsAnswerAsOnePostgres() {
        assertThat(differences(builtIn)).isEmpty();
        assertThat(builtIn.differences(
                        postgres,
                        "SELECT * FROM products WHERE id = ANY ($1) AND added < $2 ORDER BY id LIMIT $3",
                        "{5,6,7,8}",
                        "2024-01-09",
                        "2"))
                .isEmpty();
    }

    @Test
    void aConnectorOverGrpcAnswersAsOnePostgres() {
        try (RunningConnector connector = RunningConnector.start(builtIn.connectorConfig(), builtIn.files)) {
            List<String> servers = List.of("catalogue", "crm", "files", "cache");
            servers.forEach(server -> builtIn.execute(
                    "ALTER SERVER " + server + " OPTIONS (ADD connector '" + connector.address() + "')"));
            try {
                assertThat(builtIn.explain(THREE_WAY))
                        .contains("neki_jdbc at " + connector.address(), "neki_file at " + connector.address());
                assertThat(differences(builtIn)).isEmpty();
                builtIn.execute(
                        "CREATE SCHEMA remote",
                        "IMPORT FOREIGN SCHEMA \"0\" LIMIT TO (cart) FROM SERVER cache INTO remote");
                assertThat(builtIn.rows("SELECT * FROM remote.cart WHERE key = '4'"))
                        .containsExactly("4|8|note 4");
            } finally {
                servers.forEach(server -> builtIn.execute("ALTER SERVER " + server + " OPTIONS (DROP connector)"));
            }
        }
    }

    @Test
    void oneShardAnswersAsOnePostgres() {
        try (Federated one = shop(SharedCluster.ONE_SHARD)) {
            assertThat(differences(one)).isEmpty();
            assertThat(writes(one)).isEmpty();
        }
    }

    @Test
    void everyWayOfJoiningGivesTheSameRows() {
        builtIn.execute("BEGIN");
        postgres.query("BEGIN");
        try {
            for (String way : List.of("hash", "merge", "batched", "finish")) {
                builtIn.execute("SET LOCAL __neki.force_plan = '" + way + "'");
                assertThat(builtIn.differences(postgres, THREE_WAY)).as(way).isEmpty();
            }
            builtIn.execute(
                    "SET LOCAL TimeZone = 'Asia/Kolkata'; SET LOCAL __neki.force_plan = ''",
                    "DECLARE c CURSOR FOR SELECT at FROM events ORDER BY id");
            assertThat(builtIn.rows("FETCH 1 FROM c")).containsExactly("2024-05-01 05:31:00+05:30");
        } finally {
            builtIn.execute("ROLLBACK");
            postgres.query("ROLLBACK");
        }
    }

    @Test
    void foreignRowsFeedWrites() {
        assertThat(writes(builtIn)).isEmpty();
    }

    @Test
    void explainShowsWhatWasPushed() {
        assertThat(builtIn.explain(THREE_WAY))
                .contains("Pushed Filter: (price > 20::numeric)", "Pushed Keys: (id = ANY", "Pushed Filter: (at >= ");
        assertThat(builtIn.explain("SELECT name FROM products WHERE id < 9 AND name LIKE 'l%' LIMIT 3"))
                .contains("Pushed Filter: (id < 9)", "Router Filter: ")
                .doesNotContain("Pushed Limit", Sources.PASSWORD);
        assertThat(builtIn.explain("SELECT name FROM products WHERE id > 9 LIMIT 3 OFFSET 1"))
                .contains("Pushed Limit: 4", "Splits: 1");
        // MariaDB cannot share a snapshot, so its table is read by one query whatever the option splits says.
        assertThat(builtIn.explain("SELECT * FROM products"))
                .contains("Splits: 1", "(estimated rows=" + PRODUCTS + ")");
        assertThat(builtIn.explain("(ANALYZE, FORMAT JSON) SELECT * FROM carts WHERE key = 4"))
                .contains("\"Pushed Filter\"", "\"Actual Rows\" : 1");
        assertThat(builtIn.explain(
                        "(GENERIC_PLAN, NEKI_PG_PLAN) SELECT * FROM orders JOIN events USING (id) WHERE kind = $1"))
                .contains("Pushed Filter: (kind = $1)", "Postgres Plan");
        assertThat(builtIn.explain("INSERT INTO sold SELECT id, name, price FROM products WHERE id < 9"))
                .contains("Pushed Filter: (id < 9)");
    }

    @Test
    void psqlDescribesAForeignTable() {
        assumeTrue(Program.exists("psql"), "psql is not installed");
        Program psql =
                Program.run("psql", "-X", builtIn.endpoint.url(), "-c", "\\d products", "-c", "\\det", "-c", "\\des+");
        assertThat(psql.output())
                .contains(
                        "Foreign table \"public.products\"", "character varying(40)", "Server: catalogue", "neki_redis")
                .doesNotContain(Sources.PASSWORD);
    }

    private static List<String> differences(Federated federated) {
        return QUERIES.stream()
                .flatMap(sql -> federated.differences(postgres, sql).stream())
                .toList();
    }

    private static List<String> writes(Federated federated) {
        List<String> differences = new ArrayList<>();
        for (String sql : List.of(
                "BEGIN",
                "INSERT INTO sold SELECT id, name, price FROM products WHERE id <= 600",
                "UPDATE sold SET total = total + e.id FROM events e WHERE e.id = product_id AND e.kind = 'k1'",
                "DELETE FROM sold WHERE product_id IN (SELECT key FROM carts)",
                "MERGE INTO sold s USING (SELECT * FROM dear WHERE id < 1100) d ON d.id = s.product_id"
                        + " WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (d.id, 'new', d.price)",
                "SELECT * FROM sold ORDER BY 1",
                "SELECT s.product_id FROM sold s JOIN events e ON e.id = s.product_id WHERE e.id = 77 FOR UPDATE OF s",
                "CREATE TABLE kept AS SELECT * FROM events WHERE id < 50",
                "CREATE MATERIALIZED VIEW kinds AS SELECT kind, count(*) FROM events GROUP BY kind",
                "REFRESH MATERIALIZED VIEW kinds",
                "SELECT * FROM kept JOIN kinds USING (kind) ORDER BY id",
                "COPY (SELECT * FROM products WHERE id < 4 ORDER BY id) TO STDOUT",
                "ROLLBACK")) {
            Outcome outcome = Comparison.of(
                    sql, federated.client.query(sql), postgres.query(sql).orThrow());
            if (!outcome.equals(Outcome.SAME)) {
                differences.add(sql + ": " + outcome.detail());
            }
        }
        return differences;
    }

    private static Federated shop(SharedCluster cluster) {
        Federated shop = new Federated(cluster);
        Sources.parquet(shop.files.resolve("events.parquet"), """
                SELECT n AS id, n % 350 AS order_id, nullif('k' || n % 4, 'k3') AS kind,
                  timestamptz '2024-05-01 00:00:00+00' + n * interval '1 minute' AS "at" FROM generate_series(1, 2000) t(n)""");
        shop.mariaDbServer("catalogue", mariaDb);
        shop.execute(
                ORDERS,
                "SELECT __neki.shard_table('orders'), __neki.shard_table('sold')",
                FILL,
                "IMPORT FOREIGN SCHEMA catalogue FROM SERVER catalogue INTO public",
                "ALTER FOREIGN TABLE products OPTIONS (ADD splits '3')",
                "CREATE FOREIGN TABLE events () SERVER files OPTIONS (path 'events.parquet')",
                "CREATE SERVER crm FOREIGN DATA WRAPPER neki_jdbc OPTIONS (url 'jdbc:postgresql://127.0.0.1:%d/%s')"
                        .formatted(crm.port(), crm.database()),
                "CREATE USER MAPPING FOR CURRENT_USER SERVER crm OPTIONS (user 'postgres', password '" + crm.password()
                        + "')",
                "IMPORT FOREIGN SCHEMA public FROM SERVER crm INTO public",
                "CREATE SERVER cache FOREIGN DATA WRAPPER neki_redis OPTIONS (url '" + Sources.redisUrl() + "')",
                "CREATE USER MAPPING FOR PUBLIC SERVER cache OPTIONS (password '" + Sources.PASSWORD + "')",
                "CREATE FOREIGN TABLE carts (key bigint, items integer, note text) SERVER cache OPTIONS (prefix 'cart:')");
        define(shop::execute);
        return shop;
    }

    private static void define(Consumer<String> database) {
        database.accept("CREATE VIEW dear AS SELECT id, price FROM products WHERE price > 100");
        database.accept(
                "CREATE FUNCTION named(text) RETURNS SETOF products STABLE LANGUAGE sql AS 'SELECT * FROM products WHERE name = $1'");
    }
}
