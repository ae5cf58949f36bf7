package dev.neki.conformance.integrity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A foreign key on {@code id} alone that the topology declares to stay within one tenant. */
class ColocatedKeysTest {
    private static final String TABLES = """
            CREATE TABLE orders (id int PRIMARY KEY, tenant int NOT NULL, total int);
            CREATE TABLE items (id int PRIMARY KEY, shop bigint NOT NULL, order_id int REFERENCES orders ON DELETE SET NULL,
                gift int REFERENCES orders ON DELETE CASCADE);
            INSERT INTO orders SELECT g, g % 8, g FROM generate_series(1, 40) g;
            INSERT INTO items SELECT g, g % 8, nullif(g % 32, 0), g % 5 + 1 FROM generate_series(1, 60) g""";
    private static final String DECLARE = """
            SELECT __neki.set_data_topology(jsonb_set(__neki.get_data_topology()::jsonb,
                ARRAY['databases', current_database(), 'schemas', 'public', 'tables', 'items', 'colocated_foreign_keys'],
                '[{"columns": ["%s"]}]')::json, true)""";

    private static KeyDatabase database;
    private static Endpoint postgres;

    @BeforeAll
    static void create() {
        postgres = SharedPostgres.freshDatabase(TABLES);
        database = new KeyDatabase(
                SharedCluster.BY_ID.cluster(),
                SharedCluster.BY_ID.freshDatabase(
                        TABLES,
                        "SELECT __neki.shard_table('orders', 'tenant'), __neki.shard_table('items', 'shop')",
                        DECLARE.formatted("order_id")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT i.id, total FROM items i JOIN orders o ON o.id = order_id                               | true
            SELECT i.id, total FROM items i LEFT JOIN orders o ON o.id = order_id AND total > 9            | true
            SELECT i.id, total FROM items i, orders o WHERE order_id = o.id AND tenant = 3                 | true
            SELECT id FROM orders o WHERE NOT EXISTS (SELECT FROM items WHERE order_id = o.id)             | true
            SELECT id, (SELECT count(*) FROM items WHERE order_id = o.id) FROM orders o                    | true
            SELECT i.id, total FROM items i, LATERAL (SELECT * FROM orders WHERE id = order_id LIMIT 1) o  | true
            SELECT i.id, total FROM items i JOIN orders o ON o.id = gift                                   | false
            SELECT i.id, total FROM items i JOIN orders o ON o.id = order_id OR o.id = gift                | false
            SELECT shop, total FROM (SELECT order_id, shop FROM items GROUP BY order_id, ROLLUP (shop)) i JOIN orders o ON o.id = order_id | false
            """)
    void itsJoinsRunOnTheShards(String query, boolean pushed) {
        try (WireClient plain = WireClient.connect(postgres)) {
            assertThat(database.rows(query)).containsExactlyInAnyOrderElementsOf(KeyDatabase.rows(plain.query(query)));
        }
        assertThat(database.rows("EXPLAIN " + query).getFirst().startsWith("Route"))
                .isEqualTo(pushed);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INSERT INTO items VALUES (100, 1, 9, 2)                                          | ok
            INSERT INTO items VALUES (100, 1, NULL)                                          | ok
            INSERT INTO items VALUES (100, 1, 10)                                            | 23503
            INSERT INTO items VALUES (100, 1, 99)                                            | 23503
            UPDATE items SET order_id = 2 WHERE id = 1                                       | 23503
            UPDATE items SET shop = 2 WHERE id = 1                                           | 23503
            UPDATE items SET shop = 2, order_id = 2 WHERE id = 1                             | ok
            UPDATE items SET order_id = o.id + 8 FROM orders o WHERE o.id = order_id         | ok
            UPDATE orders SET total = 0, tenant = tenant                                     | ok
            UPDATE orders SET tenant = 2 WHERE id = 9                                        | 0A000
            UPDATE orders SET id = 99 WHERE id = 9                                           | 23503
            DELETE FROM orders WHERE id = 9; SELECT 1 / count(*) FROM items WHERE order_id IS NULL AND shop = 1 | ok
            ALTER TABLE items RENAME order_id TO parent; INSERT INTO items VALUES (100, 1, 10) | 23503
            ALTER TABLE items ALTER shop DROP NOT NULL                                       | 0A000
            ALTER TABLE items ALTER shop TYPE int USING shop + 1                             | 23503
            """)
    void itIsEnforced(String statements, String state) {
        assertThat(state("BEGIN", statements)).isEqualTo(state);
    }

    @Test
    void theRowsAreCheckedBeforeADeclarationHolds() {
        assertThat(state(DECLARE.formatted("gift"))).isEqualTo("23503");
        assertThat(state("BEGIN", "SELECT __neki.shard_table('items', 'id')")).isEqualTo("23503");
        assertThat(state("SELECT __neki.change_shard_key('items', '{id}')")).isEqualTo("0A000");
        assertThat(database.problems()).isEmpty();
    }

    /** Returns the first error's SQLSTATE. A transaction that is left open is rolled back. */
    private static String state(String... statements) {
        try (WireClient client = WireClient.connect(database.router())) {
            String state = "ok";
            for (int index = 0; state.equals("ok") && index < statements.length; index++) {
                state = Sql.state(client, statements[index]);
            }
            client.query("ROLLBACK");
            return state;
        }
    }
}
