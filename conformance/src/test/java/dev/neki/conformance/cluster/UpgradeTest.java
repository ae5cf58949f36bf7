package dev.neki.conformance.cluster;

import static dev.neki.conformance.fixture.SharedPostgres.PASSWORD;
import static dev.neki.conformance.fixture.SharedPostgres.execute;
import static dev.neki.conformance.fixture.Sql.value;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.ast.Quoting;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.PostgresBinaries;
import dev.neki.server.engine.schema.SchemaInstaller;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cluster opens whole after an upgrade of the router, or of Postgres. */
class UpgradeTest {
    static final Path OLD_POSTGRES = Path.of(System.getProperty("neki.postgres-bin", "/usr/lib/postgresql/15/bin"));
    /** Unless a later version is named, pg_upgrade takes the same steps within one. */
    private static final Path NEW_POSTGRES =
            Path.of(System.getProperty("neki.new-postgres-bin", OLD_POSTGRES.toString()));

    private static final List<String> DATABASES = List.of("postgres", "shop");
    private static final List<String> SHARDS = List.of("shard1", "shard2");

    /** Routers of format 1 start with this, and refuse any other format. */
    private static final String FORMAT = "SELECT format, __neki.secret() FROM __neki.state";

    @TempDir
    Path directory;

    @Test
    void format1IsUpgradedEvenAfterAnAttemptThatStoppedHalfway() throws IOException {
        LocalClusterOptions options = options();
        try (LocalCluster cluster = LocalCluster.start(options)) {
            fill(cluster, "text");
        }
        try (EmbeddedPostgres first = server("shard1");
                EmbeddedPostgres second = server("shard2")) {
            for (String database : DATABASES) {
                String key = value(first.endpoint().withDatabase(database), "SELECT min(id) FROM __neki.key_helpers");
                storeAsFormat1(first.endpoint().withDatabase(database), key);
                storeAsFormat1(second.endpoint().withDatabase(database), key);
            }
            leaveWorkUnfinished(first.endpoint(), second.endpoint());
            // The upgrade of this database fails here, when the first shard has taken its first step.
            execute(second.endpoint().withDatabase("shop"), "CREATE TABLE __neki.model_trigger ()");
        }
        try (LocalCluster cluster = LocalCluster.start(options)) {
            Endpoint shop = cluster.router().withDatabase("shop");
            Endpoint first =
                    cluster.shard(new ShardId("shard1")).primary().endpoint().withDatabase("shop");
            Endpoint second =
                    cluster.shard(new ShardId("shard2")).primary().endpoint().withDatabase("shop");
            assertThatThrownBy(() -> value(shop, "SELECT 1"))
                    .hasMessageContaining("cannot upgrade database \"shop\" on shard2");
            assertThat(List.of(value(first, FORMAT), value(second, FORMAT))).containsExactly("2", "1");
            execute(second, "DROP TABLE __neki.model_trigger");

            assertThat(value(shop, "SELECT sum(topic) FROM notes WHERE id < 3")).isEqualTo("198");
            Sql.await(cluster.router(), "SELECT stage FROM __neki.workflows", "ready");
            execute(cluster.router(), "SELECT __neki.switch_workflow()");
            assertThat(value(cluster.router(), "SELECT shard_key FROM __neki.tables WHERE table_name = 'notes'"))
                    .isEqualTo("{topic}");
            assertWhole(cluster);
            assertThat(value(second, "SELECT count(*) FROM pg_depend WHERE deptype = 'e' AND objid >= 16384"))
                    .isEqualTo("0");
            assertThat(value(second, "SELECT count(*) FROM pg_proc WHERE 'secret' = ANY (proargnames)"))
                    .isEqualTo("0");
        }
    }

    /** The collation gets another OID, and so the global index another id. */
    @Test
    @Tag("clients")
    void pgUpgradeKeepsTheTopologyAndTheKeys() throws IOException {
        LocalClusterOptions options = options().withPostgresBin(OLD_POSTGRES);
        try (LocalCluster cluster = LocalCluster.start(options)) {
            fill(cluster, "text COLLATE own");
        }
        for (String shard : SHARDS) {
            Path data = directory.resolve(shard);
            Path old = Files.move(data, directory.resolve(shard + ".old"));
            EmbeddedPostgres.builder(data, PASSWORD)
                    .binaries(PostgresBinaries.in(NEW_POSTGRES))
                    .trustSocket()
                    .disposable()
                    .start()
                    .close();
            List<String> command =
                    new ArrayList<>(PostgresBinaries.in(NEW_POSTGRES).command("pg_upgrade"));
            command.addAll(List.of(
                    "--old-bindir=" + OLD_POSTGRES,
                    "--old-datadir=" + old,
                    "--new-datadir=" + data,
                    "--username=postgres",
                    "--no-sync"));
            Program ended = Program.run(new ProcessBuilder(command).directory(directory.toFile()));
            assertThat(ended.status()).as(ended.output()).isZero();
        }
        try (LocalCluster cluster = LocalCluster.start(options.withPostgresBin(NEW_POSTGRES))) {
            assertWhole(cluster);
        }
    }

    private LocalClusterOptions options() {
        return LocalClusterOptions.disposable(
                directory, Topology.ofShards(SHARDS.size()), LocalClusterOptions.Transport.LOCAL, PASSWORD);
    }

    private EmbeddedPostgres server(String shard) {
        return EmbeddedPostgres.builder(directory.resolve(shard), PASSWORD)
                .disposable()
                .start();
    }

    private static void fill(LocalCluster cluster, String emailType) throws IOException {
        Files.writeString(cluster.files().resolve("prices.csv"), "amount\n5\n7\n");
        execute(cluster.router(), "CREATE DATABASE shop", "CREATE ROLE app LOGIN PASSWORD 'app'");
        for (String database : DATABASES) {
            execute(cluster.router().withDatabase(database), """
                    CREATE COLLATION own FROM "C";
                    CREATE TABLE accounts (id int PRIMARY KEY, email %s UNIQUE);
                    CREATE TABLE orders (id int PRIMARY KEY, account int REFERENCES accounts ON DELETE CASCADE);
                    CREATE TABLE notes (id int PRIMARY KEY, topic int NOT NULL);
                    CREATE VIEW idle AS SELECT id FROM notes WHERE id NOT IN (SELECT topic FROM notes);
                    GRANT ALL ON accounts, orders, idle TO app;
                    SELECT __neki.shard_table('accounts'), __neki.shard_table('orders'), __neki.shard_table('notes');
                    INSERT INTO accounts SELECT n, n || '@x' FROM generate_series(1, 6) n;
                    INSERT INTO orders SELECT n, 7 - n FROM generate_series(1, 6) n;
                    INSERT INTO notes SELECT n, n + 10 FROM generate_series(1, 6) n""".formatted(emailType), """
                    CREATE SERVER files FOREIGN DATA WRAPPER neki_file;
                    CREATE FOREIGN TABLE prices (amount int) SERVER files OPTIONS (path 'prices.csv')""");
        }
    }

    /** Replaces a shard's schemas by those of format 1, with the same topology and entries. */
    private static void storeAsFormat1(Endpoint shard, String key) throws IOException {
        String index = value(shard, "SELECT max(id) FROM __neki.key_helpers");
        String entries = value(shard, "SELECT json_agg(entry) FROM __neki." + index + " entry");
        String topology = value(shard, "SELECT __neki.topology()");
        String epoch = value(shard, "SELECT __neki.epoch()");
        execute(
                shard,
                "ALTER FOREIGN DATA WRAPPER neki_file NO VALIDATOR",
                SchemaInstaller.removal(),
                fixture("install.sql"),
                "ALTER FOREIGN DATA WRAPPER neki_file VALIDATOR __neki.check_foreign_options",
                "INSERT INTO __neki.state SELECT 1, __neki.mask(s), sha256(s::bytea), current_database(), "
                        + Quoting.string(topology) + " FROM repeat('ab', 32) s",
                "SELECT __neki.advance_epoch(__neki.secret(), " + epoch + ")",
                "SELECT __neki.install_keys(__neki.secret(), "
                        + Quoting.string(
                                fixture("keys.sql").replace("INDEX_ID", index).replace("KEY_ID", key)) + ")",
                "INSERT INTO pg_neki.%1$s SELECT * FROM json_populate_recordset(NULL::pg_neki.%1$s, %2$s)"
                        .formatted(index, Quoting.string(entries)));
    }

    /** Leaves a workflow that has not switched, and a commit in doubt that holds a lock which the upgrade needs. */
    private static void leaveWorkUnfinished(Endpoint first, Endpoint second) {
        execute(first, """
                INSERT INTO __neki.workflow_log (id, format, goal, state, all_databases) VALUES (1, 1,
                    jsonb_build_object('kind', 'table', 'table', 'notes'::regclass::oid::int, 'columns', ARRAY['topic'], 'database', 'postgres'),
                    '{"leg": {"joins": false, "members": ["shard1", "shard2"], "database": "postgres"}, "stage": "COPYING",
                      "name": "neki_move_398d5025f4b41bed", "may_switch": false, "description": "shard public.notes by [topic]"}', false)""");
        String key = value(second, "SELECT encode(sha256('token'), 'hex')");
        execute(
                second.withDatabase("shop"),
                "BEGIN; UPDATE notes SET topic = 99 WHERE id = 1; DELETE FROM pg_neki.changes;"
                        + " PREPARE TRANSACTION 'neki:1:0000000000000001:" + key + ":shard1'");
        execute(first.withDatabase("shop"), "SELECT __neki.decide('token'); UPDATE notes SET topic = 99 WHERE id = 2");
    }

    private static void assertWhole(LocalCluster cluster) {
        for (String database : DATABASES) {
            Endpoint router = cluster.router().withDatabase(database);
            assertThat(value(router, "SELECT sum(amount) FROM prices")).isEqualTo("12");
            assertThat(value(router, "SELECT count(*) FROM notes")).isEqualTo("6");
            Endpoint shard =
                    cluster.shard(new ShardId("shard2")).primary().endpoint().withDatabase(database);
            try (WireClient direct = WireClient.connect(shard.withLogin("app", "app"))) {
                assertThat(Sql.state(direct, "DO 'BEGIN PERFORM FROM idle; END'"))
                        .isEqualTo("0A000");
            }
            try (WireClient app = WireClient.connect(router.withLogin("app", "app"))) {
                // The ids 2 and 6 lie on the first shard, and the others on the second.
                assertThat(Sql.state(app, "UPDATE accounts SET email = '1@x' WHERE id = 2"))
                        .isEqualTo("23505");
                assertThat(Sql.state(app, "UPDATE orders SET account = 9 WHERE id = 2"))
                        .isEqualTo("23503");
                assertThat(value(app, "SELECT id FROM accounts WHERE email = '6@x'"))
                        .isEqualTo("6");
                assertThat(Sql.state(app, "UPDATE orders SET account = 1 WHERE id = 2"))
                        .isEqualTo("ok");
                assertThat(Sql.state(app, "DELETE FROM accounts WHERE id = 1")).isEqualTo("ok");
                assertThat(value(app, "SELECT count(*) FROM orders")).isEqualTo("4");
                assertThat(Sql.state(app, "SELECT * FROM information_schema.routines LIMIT 1"))
                        .isEqualTo("ok");
            }
            assertThat(value(router, "SELECT string_agg(problem || detail, '; ') FROM __neki.verify()"))
                    .isNull();
            execute(router, "DROP TABLE orders, accounts");
        }
    }

    private static String fixture(String name) throws IOException {
        try (InputStream in = UpgradeTest.class.getResourceAsStream("/format1/" + name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
