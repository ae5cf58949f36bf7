package dev.neki.conformance.reshard;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.transaction.Bank;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shards join and leave a cluster that has two routers. Each test starts from two shards and two spares. */
class SplitTest {
    private static final String TO_FOUR = "reshard('{shard1,shard2,shard3,shard4}')";
    private static final String TO_TWO = "reshard('{shard1,shard2}')";

    @TempDir
    static Path directory;

    private static LocalCluster cluster;
    private static Endpoint secondRouter;

    private final Database router = new Database(cluster.router());

    @BeforeAll
    static void start() {
        cluster = LocalCluster.start(LocalClusterOptions.disposable(
                        directory, Topology.ofShards(2), LocalClusterOptions.Transport.TCP, SharedPostgres.PASSWORD)
                .withShards(4));
        secondRouter = cluster.addRouter();
    }

    @AfterEach
    void disconnect() {
        router.close();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void theBankGoesFromTwoShardsToFourAndBack() {
        Bank.createSharded(cluster.router());
        try (Bank bank = Bank.open(Duration.ofMillis(50), cluster.router(), secondRouter)) {
            for (String move : List.of(TO_FOUR, "change_shard_key('accounts', '{owner}')", TO_TWO)) {
                bank.awaitProgress(20);
                router.move(move);
                bank.awaitProgress(20);
                assertThat(router.value(
                                "SELECT count(*) FILTER (WHERE value::int > 0) FROM __neki.tables, jsonb_each(rows_per_shard)"
                                        + " WHERE table_name = 'transfers'"))
                        .isEqualTo(move.equals(TO_TWO) ? "2" : "4");
            }
            bank.audit(secondRouter);
            assertThat(bank.errors().keySet()).isSubsetOf("40001");
        }
        router.assertNoLeftovers(cluster.shards().values());
        dropBank();
    }

    @Test
    void aWorkflowThatLosesItsConnectionsAtEachStepGoesOn() {
        Bank.createSharded(cluster.router());
        try (Bank bank = Bank.open(Duration.ofMillis(100), cluster.router(), secondRouter);
                Database first = shard("shard1", "postgres");
                StageTraps traps = new StageTraps(first.endpoint())) {
            traps.walk(
                    () -> router.run("SELECT __neki.change_shard_key('accounts', '{owner}', wait => false)"),
                    step -> first.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                            + " WHERE application_name = 'neki workflow' OR wait_event = 'advisory'"));
            router.await("stage = 'done'");
            bank.awaitProgress(5);
            bank.audit(secondRouter);
        }
        assertThat(router.value("SELECT shard_key FROM __neki.tables WHERE table_name = 'accounts'"))
                .isEqualTo("{owner}");
        router.assertNoLeftovers(cluster.shards().values());
        dropBank();
    }

    @Test
    void newShardsGetEveryDatabaseWithItsRolesAndObjects() {
        router.run("CREATE DATABASE village");
        try (Database village = new Database(secondRouter.withDatabase("village"));
                Database postgres = new Database(SharedPostgres.freshDatabase())) {
            Village.create(village);
            Village.place(village);
            Village.create(postgres);
            Stream.of(village, postgres).forEach(Village::fill);
            String oids = "SELECT oid, relname FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1";
            List<String> before = village.rows(oids);

            router.move(TO_FOUR);

            assertThat(village.rows(oids)).isEqualTo(before);
            Village.assertSame(village, postgres);
            Stream.of(village, postgres)
                    .forEach(each -> each.run(
                            "INSERT INTO people (name, kind) SELECT 'new', 'one' FROM generate_series(1, 20)",
                            "UPDATE people SET score = score + 1",
                            "DELETE FROM people WHERE id % 10 = 3",
                            "ALTER TABLE \"Odd Names\".\"a \"\"log\"\"\" DROP COLUMN later",
                            "ALTER TABLE people DROP CONSTRAINT people_name_not_null, ADD COLUMN age int DEFAULT 3",
                            "DROP INDEX visits_took_idx"));
            Village.assertSame(village, postgres);
            assertThat(village.error("INSERT INTO visits VALUES (9999, '2020-01-01')"))
                    .startsWith("23503");
            try (Database reader = new Database(village.endpoint().withLogin("reshard_reader", "reader"));
                    Database twin = new Database(postgres.endpoint().withLogin("reshard_reader", "reader"))) {
                String query = "SELECT id, score FROM people ORDER BY id";
                assertThat(reader.rows(query)).isNotEmpty().isEqualTo(twin.rows(query));
                assertThat(reader.error("SELECT notes FROM people WHERE id = 1"))
                        .startsWith("42501");
                assertThat(reader.error("SELECT __neki." + TO_TWO)).startsWith("42501");
            }

            // The shards that leave miss this DDL, and must get it when they join again.
            router.move(TO_TWO);
            Stream.of(village, postgres).forEach(each -> each.run("ALTER TABLE people DROP COLUMN span"));
            router.move("move_range('c0', NULL, 'shard3')");
            Village.assertSame(village, postgres);
            village.assertNoLeftovers(cluster.shards().values());
            assertIndexesMatchTheirTables("village");
        }
        router.run("DROP DATABASE village WITH (FORCE)");
        router.move(TO_TWO);
    }

    @Test
    void aJoiningShardMissesNoDdl() {
        try (Database late = new Database(secondRouter)) {
            late.run("BEGIN", "CREATE TABLE meanwhile (id int PRIMARY KEY)");
            router.run("SELECT __neki.move_range('f0', NULL, 'shard4', wait => false, auto_switch => false)");
            router.await("waiting_for LIKE '%epoch_fence'");
            assertThat(router.error("SELECT __neki.reshard('{shard1}')")).startsWith("55006");
            late.run("COMMIT");
            router.await("stage = 'ready'");
            late.run("SELECT __neki.shard_table('meanwhile')", "INSERT INTO meanwhile SELECT generate_series(1, 99)");
            router.run("SELECT __neki.switch_workflow()");
            assertThat(
                            late.value(
                                    "SELECT rows_per_shard ->> 'shard4' > '0' FROM __neki.tables WHERE table_name = 'meanwhile'"))
                    .isEqualTo("t");
            router.assertNoLeftovers(cluster.shards().values());
        }
        router.run("DROP TABLE meanwhile");
        router.move(TO_TWO);
    }

    @Test
    void noDatabaseComesOrGoesWhileRangesMove() throws SQLException {
        try (Database second = shard("shard2", "postgres");
                Database late = new Database(secondRouter)) {
            router.run("CREATE DATABASE closed ALLOW_CONNECTIONS false");
            assertThat(router.error("SELECT __neki." + TO_FOUR))
                    .startsWith("55000")
                    .contains("\"closed\"");
            router.run("DROP DATABASE closed");

            second.run("BEGIN", "LOCK TABLE pg_database IN SHARE MODE");
            CompletableFuture<String> overtaken = Sql.meanwhile(() -> late.error("CREATE DATABASE overtaken"));
            Sql.await(second.endpoint(), "SELECT count(*) FROM pg_locks WHERE NOT granted", "1");
            router.run("SELECT __neki.move_range('f0', NULL, 'shard4', auto_switch => false)");
            second.run("COMMIT");
            assertThat(overtaken.join()).startsWith("55006");
            assertThat(second.rows("SELECT FROM pg_database WHERE datname = 'overtaken'"))
                    .isEmpty();
            for (String refused : List.of(
                    "CREATE DATABASE overtaken",
                    "DROP DATABASE template1",
                    "ALTER DATABASE template1 RENAME TO other")) {
                assertThat(late.error(refused)).startsWith("55006");
            }

            router.run("SELECT __neki.cancel_workflow()");
            try (Connection connection = secondRouter.connect();
                    Statement statement = connection.createStatement()) {
                // Some databases might have a shard that others have not.
                statement.execute("SELECT __neki.create_restore_point('unsettled')");
                assertThat((Iterable<Throwable>) statement.getWarnings()).hasSize(4);
            }
            late.run("CREATE DATABASE overtaken");
            try (Database made = new Database(secondRouter.withDatabase("overtaken"))) {
                assertThat(made.rows("SELECT shard_uid FROM __neki.list_shards()"))
                        .containsExactly("shard1", "shard2", "shard4");
            }
            late.run("DROP DATABASE overtaken WITH (FORCE)");
        }
        router.move(TO_TWO);
    }

    @Test
    void everyTableIsCheckedBeforeAnyMoves() {
        router.run(
                "CREATE TABLE early (id int PRIMARY KEY)",
                "CREATE UNLOGGED TABLE late (id int PRIMARY KEY)",
                "SELECT __neki.shard_table('early'), __neki.shard_table('late')");
        assertThat(router.error("SELECT __neki." + TO_FOUR)).startsWith("55000").contains("late is unlogged");
        assertThat(router.rows("SELECT shard_uid FROM __neki.list_shards()")).containsExactly("shard1", "shard2");
        router.run("DROP TABLE early, late");
    }

    @Test
    void aServerThatHasOtherDataIsLeftAlone() {
        assertThat(router.error("SELECT __neki.reshard('{shard1,shard9}')")).startsWith("42704");
        try (Database spare = shard("shard4", "postgres")) {
            spare.run("CREATE TABLE precious AS SELECT 1 AS n");
            assertThat(router.error("SELECT __neki." + TO_FOUR))
                    .startsWith("55000")
                    .contains("precious has rows");
            assertThat(spare.rows("TABLE precious")).containsExactly("1");
            spare.run("DROP TABLE precious");
        }
        assertThat(router.workflow("stage")).isEqualTo("failed");
        assertThat(router.rows("SELECT shard_uid FROM __neki.list_shards()")).containsExactly("shard1", "shard2");
    }

    /** Other databases keep their placement, even those that an earlier test has dropped. */
    private void dropBank() {
        Topology current = Topology.fromJson(router.value("SELECT __neki.get_data_topology()"));
        Topology fresh = Topology.ofShards(2).withOtherDatabasesOf(current, "postgres");
        router.run("DROP TABLE accounts, transfers", "SELECT __neki.set_data_topology('" + fresh.toJson() + "', true)");
    }

    private static void assertIndexesMatchTheirTables(String database) {
        for (String name : List.of("shard1", "shard2", "shard3")) {
            try (Database shard = shard(name, database)) {
                shard.run("BEGIN", "CREATE EXTENSION amcheck", """
                        SELECT bt_index_parent_check(indexrelid, true) FROM pg_index JOIN pg_class c ON c.oid = indexrelid
                        WHERE relkind = 'i' AND relam = 403 AND c.oid >= 16384""");
                assertThat(shard.rows("SELECT msg FROM verify_heapam('people', check_toast => true)"))
                        .isEmpty();
            }
        }
    }

    private static Database shard(String name, String database) {
        return new Database(requireNonNull(cluster.shards().get(new ShardId(name)))
                .endpoint()
                .withDatabase(database));
    }
}
