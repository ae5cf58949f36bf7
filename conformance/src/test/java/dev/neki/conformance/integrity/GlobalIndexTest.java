package dev.neki.conformance.integrity;

import static dev.neki.conformance.fixture.Sql.state;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What global indexes cost and show: the shards that a statement touches, declarations, and the catalog. */
class GlobalIndexTest {
    @Test
    void aLookupTouchesTwoShardsAtMostAndAnUnrelatedWriteOne() {
        KeyDatabase database = KeyDatabase.on(
                SharedCluster.BY_ID,
                "CREATE TABLE a (id int PRIMARY KEY, k int UNIQUE, email varchar(20), live bool, n int)",
                "CREATE UNIQUE INDEX by_email ON a (lower(email)) WHERE live",
                "CREATE TABLE b (id int REFERENCES a, k int REFERENCES a (k))",
                "CREATE TABLE plain (n int)",
                "INSERT INTO a SELECT g, -g, 'E' || g, true FROM generate_series(1, 40) g");

        assertThat(shardsLocked(database, "SELECT * FROM a WHERE n = 1")).isEqualTo(4);
        for (int key = 1; key <= 4; key++) {
            for (String sql : List.of(
                    "SELECT * FROM a WHERE k = -%d",
                    "SELECT count(*) FROM a WHERE k = %d",
                    "SELECT * FROM a JOIN b USING (id) WHERE a.k = -%d ORDER BY n LIMIT 1",
                    "SELECT id FROM a WHERE lower(email) = 'e%d' AND live FOR UPDATE",
                    "UPDATE a SET n = 1 WHERE k = -%d",
                    "SELECT n FROM a WHERE k = -%d UNION SELECT 1 ORDER BY 1",
                    "INSERT INTO a VALUES (10%d, 10%1$d)".formatted(key))) {
                assertThat(shardsLocked(database, sql.formatted(key))).as(sql).isBetween(1, 2);
            }
            String staged = "INSERT INTO plain SELECT n FROM a WHERE k = -%d AND n = 0".formatted(key);
            assertThat(shardsLocked(database, staged))
                    .as("those, and the shard of plain")
                    .isBetween(1, 3);
        }
        assertThat(shardsLocked(database, "UPDATE a SET n = 2 WHERE id = 1")).isEqualTo(1);
        assertThat(String.join("\n", database.rows("EXPLAIN SELECT * FROM a WHERE k = 5")))
                .contains("by global index a_k_key (k = 5)");
        assertThat(database.rows("SELECT global_indexes FROM __neki.tables WHERE table_name = 'a'"))
                .containsExactly("{a_k_key,by_email}");
    }

    /** From its second run on, such a read takes its shard from the committed entries, which the transaction has outdated. */
    @Test
    void aRepeatedReadByAUniqueKeySeesTheTransactionsOwnWrites() {
        String[] schema = {
            "CREATE TABLE a (id int PRIMARY KEY, k int UNIQUE)", "INSERT INTO a VALUES (2, 1), (6, 2), (32, 3)"
        };
        Function<Endpoint, List<List<String>>> reads = server -> {
            List<List<String>> seen = new ArrayList<>();
            try (WireClient client = WireClient.connect(server)) {
                for (String change : List.of(
                        "SELECT",
                        "BEGIN",
                        "UPDATE a SET id = 1 WHERE k = 1",
                        "DELETE FROM a WHERE k = 2",
                        "INSERT INTO a VALUES (6, 4)",
                        "TRUNCATE a",
                        "INSERT INTO a VALUES (2, 3)",
                        "ROLLBACK")) {
                    client.query(change).orThrow();
                    for (int read = 0; read < 8; read++) {
                        seen.add(KeyDatabase.rows(client.query("SELECT * FROM a WHERE k = " + (read % 4 + 1))));
                    }
                }
            }
            return seen;
        };

        assertThat(reads.apply(KeyDatabase.on(SharedCluster.BY_ID, schema).router()))
                .isEqualTo(reads.apply(SharedPostgres.freshDatabase(schema)));
    }

    /** The lookup starts with the first FETCH, when its row has already moved and another has taken its key. */
    @Test
    void aBatchedApplyAsksTheIndexAsOfItsSnapshot() {
        String[] schema = {
            "CREATE TABLE a (id int PRIMARY KEY, k int UNIQUE)",
            "INSERT INTO a SELECT g, -g FROM generate_series(1, 40) g"
        };
        String sql = "SELECT b.id FROM a, LATERAL (SELECT id FROM a b WHERE k = a.k - 1 LIMIT 1) b WHERE a.id = %d";
        Function<Endpoint, List<String>> reads = server -> {
            List<String> seen = new ArrayList<>();
            try (WireClient reader = WireClient.connect(server);
                    WireClient writer = WireClient.connect(server)) {
                for (int id = 1; id <= 8; id += 2) {
                    reader.query("BEGIN; DECLARE found CURSOR FOR " + sql.formatted(id))
                            .orThrow();
                    (id < 4 ? writer : reader)
                            .query("DELETE FROM a WHERE id = %d + 1; INSERT INTO a VALUES (10%1$d, -%1$d - 1)"
                                    .formatted(id))
                            .orThrow();
                    seen.addAll(KeyDatabase.rows(reader.query("FETCH ALL FROM found")));
                    seen.addAll(KeyDatabase.rows(reader.query(sql.formatted(id) + "; COMMIT")));
                    seen.addAll(KeyDatabase.rows(reader.query(sql.formatted(id))));
                }
            }
            return seen;
        };
        KeyDatabase database = KeyDatabase.on(SharedCluster.BY_ID, schema);

        assertThat(reads.apply(database.router()))
                .hasSize(12)
                .isEqualTo(reads.apply(SharedPostgres.freshDatabase(schema)));
        assertThat(database.rows("BEGIN; SELECT 1; EXPLAIN ANALYZE " + sql.formatted(20) + "; COMMIT"))
                .map(String::strip)
                .contains("Located By Global Index: a_k_key")
                .filteredOn(line -> line.startsWith("Requests"))
                .containsExactly("Requests: 1", "Requests: 1");
    }

    @Test
    void aFunctionThatMayWriteAKeyAndDoesNotRunsInAReadOnlyTransaction() {
        KeyDatabase database = KeyDatabase.on(
                SharedCluster.BY_ID,
                "CREATE TABLE a (id int PRIMARY KEY, k int UNIQUE); INSERT INTO a VALUES (6, 1)",
                """
                CREATE FUNCTION find_or_add(wanted int) RETURNS int LANGUAGE plpgsql AS '
                BEGIN
                    IF NOT EXISTS (SELECT FROM a WHERE id = wanted) THEN INSERT INTO a VALUES (wanted, 2); END IF;
                    RETURN wanted;
                END'""");

        assertThat(database.rows("BEGIN READ ONLY; SELECT find_or_add(6); COMMIT"))
                .containsExactly("6");
    }

    @Test
    void aShardKeyOfCitextNeedsNoneAndGuardsItsShards() {
        KeyDatabase database = KeyDatabase.on(
                SharedCluster.BY_ID,
                "CREATE EXTENSION citext; CREATE TABLE tenants (tenant citext PRIMARY KEY); CREATE TABLE by_tenant (tenant citext)",
                """
                CREATE FUNCTION copy() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN INSERT INTO by_tenant VALUES (NEW.tenant); RETURN NULL; END';
                CREATE TRIGGER copy AFTER INSERT ON tenants FOR EACH ROW EXECUTE FUNCTION copy()""",
                "INSERT INTO tenants SELECT U&'Kiß É\\212A Жя 李 한 \\+01F600 ' || g FROM generate_series(1, 20) g");

        for (String sql : List.of(
                "SELECT * FROM tenants WHERE tenant = 'ACME'",
                "INSERT INTO tenants VALUES ('Acme')",
                "SELECT count(*) FROM tenants JOIN by_tenant USING (tenant) WHERE tenants.tenant = 'acme'")) {
            assertThat(shardsLocked(database, sql)).as(sql).isEqualTo(1);
        }
        assertThat(database.rows("SELECT DISTINCT global_indexes FROM __neki.tables"))
                .containsExactly("{}");
        assertThat(database.problems()).isEmpty();
    }

    @Test
    void theTopologyDeclaresIndexes() {
        Endpoint router = SharedCluster.BY_ID.freshDatabase(
                "CREATE TABLE a (id int PRIMARY KEY, team int, email text, phone text)",
                "SELECT __neki.shard_table('a')",
                "INSERT INTO a SELECT g, g / 2, 'e' || g FROM generate_series(1, 40) g");
        KeyDatabase database = new KeyDatabase(SharedCluster.BY_ID.cluster(), router);
        database.rows("""
                SELECT __neki.set_data_topology(jsonb_set(jsonb_set(__neki.get_data_topology()::jsonb,
                    '{databases,%s,schemas,public,tables,a,secondary_indexes}', '[{"name": "by_team", "columns": ["team"]}]'),
                    '{databases,%1$s,global_secondary_indexes}', '{
                        "by_email": {"schema": "public", "table": "a_by_email", "owner_table": "a", "columns": ["email"],
                                     "owner_sk_columns": ["id"], "unique": true, "ignore_null": false, "enabled": true},
                        "by_phone": {"schema": "public", "owner_table": "a", "columns": ["phone"], "enabled": false}}')::json, true)""".formatted(router.database()));
        database.rows(
                "INSERT INTO a VALUES (41, 3), (42, 3); DELETE FROM a WHERE id = 41; UPDATE a SET id = 50 WHERE id = 7; ALTER TABLE a RENAME team TO club");

        assertThat(database.rows("SELECT global_indexes FROM __neki.tables")).containsExactly("{by_team,by_email}");
        assertThat(database.rows("SELECT id FROM a WHERE club = 3")).containsExactlyInAnyOrder("6", "42", "50");
        assertThat(database.rows("SELECT count(*) FROM a WHERE club IN (3, 4)")).containsExactly("5");
        assertThat(shardsLocked(database, "SELECT id FROM a WHERE club = 0")).isBetween(1, 2);
        try (WireClient client = WireClient.connect(router)) {
            assertThat(state(client, "INSERT INTO a VALUES (43, 1, 'e1')")).isEqualTo("23505");
        }
        assertThat(database.problems()).isEmpty();
    }

    @Test
    void psqlShowsTheKeysAsDeclared() {
        assumeTrue(Program.exists("psql"), "psql is not installed");
        String tables = """
                CREATE TABLE a (id int PRIMARY KEY, k int UNIQUE DEFERRABLE, n int UNIQUE);
                CREATE TABLE b (id int, a int REFERENCES a ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED)""";
        Function<Endpoint, Program> describe = server ->
                Program.run("psql", "-X", server.url(), "-c", "\\d a", "-c", "\\d b", "-c", "\\dt", "-c", "\\df");

        assertThat(describe.apply(KeyDatabase.on(SharedCluster.BY_ID, tables).router()))
                .isEqualTo(describe.apply(SharedPostgres.freshDatabase(tables)));
    }

    @Test
    void onlyTheRouterReachesTheHelpers() {
        KeyDatabase database = KeyDatabase.on(
                SharedCluster.BY_ID, "CREATE TABLE a (id int, k int UNIQUE)", "GRANT ALL ON a TO PUBLIC");
        try (WireClient client = WireClient.connect(database.router())) {
            value(client, "SET ROLE pg_monitor");
            value(client, "SET __neki.raw_rows = on");
            value(client, "INSERT INTO a VALUES (1, 1)");

            assertThat(state(client, "INSERT INTO a VALUES (2, 1)")).isEqualTo("23505");
            for (String sql : List.of(
                    "TABLE __neki.key_changes",
                    "SELECT __neki.take_changes('guess', false)",
                    "SELECT __neki.install_keys(NULL, 'SELECT')",
                    "SELECT __neki.call_key_silently('', 'clear', '[]', 'a')")) {
                assertThat(state(client, sql)).as(sql).isEqualTo("42501");
            }
        }
    }

    /** Counts the shards on which a statement's transaction holds a lock on a table. */
    private static int shardsLocked(KeyDatabase database, String sql) {
        String locks =
                "SELECT count(*) FROM pg_locks JOIN pg_class c ON c.oid = relation JOIN pg_database d ON d.oid = database"
                        + " WHERE datname = current_database() AND (relnamespace = 'public'::regnamespace OR relname ~ '^u[0-9a-f]{32}')";
        try (WireClient client = WireClient.connect(database.router())) {
            value(client, "BEGIN");
            client.query(sql).orThrow();
            int count = (int) IntStream.rangeClosed(1, 4)
                    .filter(shard -> !value(database.shard(shard), locks).equals("0"))
                    .count();
            value(client, "ROLLBACK");
            return count;
        }
    }
}
