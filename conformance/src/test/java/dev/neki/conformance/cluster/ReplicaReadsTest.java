package dev.neki.conformance.cluster;

import static dev.neki.conformance.fixture.Sql.await;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Notes 2 and 3207 lie on shard1, and note 1 on shard2. */
class ReplicaReadsTest {
    private static final ShardId SHARD1 = new ShardId("shard1");
    private static final String ON_REPLICA = "SELECT pg_is_in_recovery() FROM notes WHERE id = 2";

    @TempDir
    private static Path directory;

    private static LocalCluster cluster;
    private WireClient client;

    @BeforeAll
    static void start() {
        cluster = LocalCluster.start(LocalClusterOptions.disposable(
                        directory, Topology.ofShards(2), LocalClusterOptions.Transport.LOCAL, null)
                .withReplicas(2));
        SharedPostgres.execute(
                cluster.router(),
                "CREATE TABLE notes (id int PRIMARY KEY, body text)",
                "SELECT __neki.shard_table('notes')",
                "INSERT INTO notes VALUES (1, 'one'), (2, 'two')",
                "CREATE TABLE log (line text)",
                "CREATE UNLOGGED TABLE scratch AS SELECT 7 AS n",
                "CREATE FUNCTION noted() RETURNS int LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log VALUES ('x'); RETURN 1; END $$");
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @BeforeEach
    void connect() {
        client = WireClient.connect(cluster.router());
        client.query("SET __neki.target = replica").orThrow();
        await(client, ON_REPLICA, "t");
    }

    @AfterEach
    void leave() {
        client.close();
        onReplicas("SELECT pg_wal_replay_resume()");
    }

    @Test
    void readsAreSpreadOverTheReplicas() {
        Set<String> directories = new HashSet<>();
        Set<String> wanted = cluster.shard(SHARD1).replicas().stream()
                .map(server -> value(server.endpoint(), "SHOW data_directory"))
                .collect(Collectors.toSet());
        Eventually.until(
                () -> {
                    directories.add(value(client, "SELECT current_setting('data_directory') FROM notes WHERE id = 2"));
                    return directories.containsAll(wanted);
                },
                () -> wanted + " among " + directories);
        assertThat(value(cluster.router(), ON_REPLICA)).isEqualTo("f");
    }

    @Test
    void aClientReadsItsOwnWrites() {
        pauseReplay();
        for (String write : List.of(
                "INSERT INTO notes VALUES (3207, 'a')",
                "BEGIN; UPDATE notes SET body = 'b' WHERE id IN (1, 3207); COMMIT",
                "SET synchronous_commit = off; UPDATE notes SET body = 'c' WHERE id = 3207")) {
            client.query(write).orThrow();
            assertThat(value(client, "SELECT body FROM notes WHERE id = 3207")).isEqualTo(write.split("'", -1)[1]);
        }
        onReplicas("SELECT pg_wal_replay_resume()");
        await(client, ON_REPLICA, "t");
        assertThat(value(client, "SELECT body FROM notes WHERE id = 3207")).isEqualTo("c");
    }

    @Test
    void aReplicaThatLagsIsSkipped() {
        pauseReplay();
        SharedPostgres.execute(cluster.router(), "UPDATE notes SET body = 'late' WHERE id = 2");
        await(client, "SELECT body || ' ' || pg_is_in_recovery() FROM notes WHERE id = 2", "late false");
    }

    @Test
    void aReplicaInAnEarlierEpochIsNotRead() {
        SharedPostgres.execute(
                cluster.router(), "CREATE VIEW answer AS SELECT 'old' AS word, pg_is_in_recovery() AS replica");
        await(client, "SELECT replica FROM answer", "t");
        pauseReplay();
        SharedPostgres.execute(
                cluster.router(),
                "CREATE OR REPLACE VIEW answer AS SELECT 'new' AS word, pg_is_in_recovery() AS replica");
        for (int round = 0; round < 3; round++) {
            assertThat(value(client, "SELECT word FROM answer")).isEqualTo("new");
        }
    }

    @Test
    void whatWritesOrLocksGoesToThePrimary() {
        for (String sql : List.of(
                "WITH changed AS (UPDATE notes SET body = body WHERE id = 2 RETURNING id) SELECT pg_is_in_recovery() FROM changed",
                "SELECT pg_is_in_recovery() WHERE noted() = 1",
                ON_REPLICA + " FOR UPDATE",
                "BEGIN; " + ON_REPLICA + "; COMMIT",
                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; " + ON_REPLICA + "; COMMIT",
                "SELECT bool_or(pg_is_in_recovery()) FROM notes")) {
            await(client, ON_REPLICA, "t");
            assertThat(value(client, sql)).as(sql).isEqualTo("f");
        }
        assertThat(value(client, "SELECT count(*) FROM log")).isEqualTo("1");
    }

    @Test
    void whatAReplicaCannotReadFallsBack() {
        for (int round = 0; round < 3; round++) {
            assertThat(value(client, "SELECT n FROM scratch")).isEqualTo("7");
            assertThat(value(client, "BEGIN READ ONLY; SELECT n FROM scratch; COMMIT"))
                    .isEqualTo("7");
            assertThat(client.query("SELECT 1 / (n - n) FROM (SELECT id AS n FROM notes WHERE id = 2) note")
                            .error()
                            .sqlState())
                    .isEqualTo("22012");
        }
    }

    @Test
    void aReadOnlyBlockReadsAReplicaWithItsLocalSettings() {
        await(
                client,
                "BEGIN READ ONLY; SET LOCAL app.tenant = 'acme';"
                        + " SELECT current_setting('app.tenant') || ' ' || pg_is_in_recovery() FROM notes WHERE id = 1; COMMIT",
                "acme true");
    }

    @Test
    void aReadOnAReplicaStreamsAndTimesOut() {
        for (int round = 0; round < 2; round++) {
            assertThat(client.query("SELECT n FROM generate_series(1, 50000) n")
                            .orThrow()
                            .rows())
                    .hasSize(50_000);
            assertThat(client.query("SET statement_timeout = 200; SELECT pg_sleep(600)")
                            .error()
                            .sqlState())
                    .isEqualTo("57014");
        }
    }

    private static void pauseReplay() {
        for (EmbeddedPostgres replica : cluster.shard(SHARD1).replicas()) {
            value(replica.endpoint(), "SELECT pg_wal_replay_pause()");
            await(replica.endpoint(), "SELECT pg_get_wal_replay_pause_state()", "paused");
        }
    }

    private static void onReplicas(String sql) {
        cluster.shard(SHARD1).replicas().forEach(replica -> value(replica.endpoint(), sql));
    }
}
