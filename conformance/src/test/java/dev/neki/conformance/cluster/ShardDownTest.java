package dev.neki.conformance.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.cli.Neki;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.cluster.LocalShard;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A shard that is down fails only the statements that need it. Note 2 lies on shard1, and note 1 on shard2. */
class ShardDownTest {
    private static final ShardId FIRST = new ShardId("shard1");
    private static final ShardId SECOND = new ShardId("shard2");

    @TempDir
    Path directory;

    @Test
    void withoutTheAuthoritativeShardClientsLogInAndUseTheOthers() {
        try (LocalCluster cluster = start(0)) {
            Endpoint router = cluster.router();
            // From here on the shards give different numbers to the same things.
            SharedPostgres.execute(
                    cluster.shard(FIRST).primary().endpoint(), "CREATE TYPE gap AS ENUM ()", "DROP TYPE gap");
            SharedPostgres.execute(
                    router,
                    "CREATE TYPE mood AS ENUM ('calm')",
                    "CREATE TABLE moods (id int PRIMARY KEY, mood mood)",
                    "CREATE TABLE kinds AS SELECT 'only' AS name",
                    "SELECT __neki.shard_table('moods'), __neki.reference_table('kinds')",
                    "CREATE ROLE clerk LOGIN PASSWORD 'old'",
                    "ALTER ROLE clerk PASSWORD 'new'",
                    "INSERT INTO moods VALUES (1, 'calm')");
            String described = "SELECT * FROM moods WHERE id = 1 AND mood = $1";
            List<BackendMessage> expected = describe(router, described);
            assertThat(status(router)).contains("public.notes | 2");

            cluster.shard(FIRST).primary().kill();

            try (WireClient client = WireClient.connect(router)) {
                // From the third time on, it runs as a template.
                for (int check = 1; check <= 3; check++) {
                    assertThat(Sql.value(client, "SELECT " + check)).isEqualTo(Integer.toString(check));
                }
                assertThat(Sql.value(client, "SET TimeZone = 'Asia/Tokyo'; UPDATE notes SET body = 'on' WHERE id = 1"))
                        .isEqualTo("UPDATE 1");
                assertThat(Sql.value(
                                client, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT body FROM notes WHERE id = 1"))
                        .isEqualTo("on");
                assertThat(Sql.state(client, "SELECT body FROM notes WHERE id = 2"))
                        .startsWith("08");
                assertThat(Sql.value(client, "ROLLBACK; SELECT name FROM kinds"))
                        .isEqualTo("only");
                assertThat(Sql.value(client, "SELECT mood FROM moods WHERE id = 1"))
                        .isEqualTo("calm");
                assertThat(Sql.state(client, "SELECT nothing FROM notes WHERE id = 1"))
                        .isEqualTo("42703");
                for (String needy : List.of(
                        "TABLE notes",
                        "SELECT oid FROM pg_class",
                        "SELECT 'notes'::regclass::oid",
                        "CREATE TABLE more ()")) {
                    assertThat(Sql.state(client, needy)).as(needy).startsWith("08");
                }
            }
            assertThat(describe(router, described + " AND true")).isEqualTo(expected);
            try (WireClient clerk = WireClient.connect(router.withLogin("clerk", "new"))) {
                assertThat(Sql.state(clerk, "TABLE __neki.servers")).isEqualTo("42501");
            }
            assertThatThrownBy(() -> WireClient.connect(router.withLogin("clerk", "old")))
                    .hasMessageContaining("password authentication failed");
            assertThat(status(router))
                    .containsPattern("shard1 +\\| down")
                    .containsPattern("public.notes \\| +\\| +\\| shard2: 1\n");

            // As after a commit that has not reached this shard, which might be that of a new password.
            Endpoint second = cluster.shard(SECOND).primary().endpoint();
            SharedPostgres.execute(
                    second, "BEGIN; LOCK __neki.epoch_lock IN EXCLUSIVE MODE; PREPARE TRANSACTION 'doubt'");
            assertThatThrownBy(() -> WireClient.connect(router)).hasMessageContaining("shard1");
        }
    }

    @Test
    void repeatableReadWaitsOnlyForAShardThatItNeeds() {
        try (LocalCluster cluster = start(1);
                WireClient client = WireClient.connect(cluster.router())) {
            LocalShard second = cluster.shard(SECOND);
            second.primary().stop();

            // A wait for the failover would end in the timeout.
            client.query("SET statement_timeout = '20s'; BEGIN ISOLATION LEVEL REPEATABLE READ")
                    .orThrow();
            assertThat(Sql.value(client, "UPDATE notes SET body = 'free' WHERE id = 2"))
                    .isEqualTo("UPDATE 1");
            assertThat(status(cluster.router()))
                    .containsPattern("shard2 +\\| down")
                    .contains("there is no such socket")
                    .containsPattern("shard2-2 +\\| replica");

            CompletableFuture<String> needy =
                    Sql.meanwhile(() -> Sql.state(client, "SELECT body FROM notes WHERE id = 1"));
            SharedPostgres.execute(second.replicas().getFirst().endpoint(), "SELECT pg_promote()");
            cluster.superviseReplicas();
            assertThat(needy.join()).isEqualTo("40001");
            assertThat(Sql.value(client, "ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM notes"))
                    .isEqualTo("2");

            // Commits wait for the replicas, so one that ends is started again.
            cluster.shard(FIRST).replicas().getFirst().kill();
            assertThat(Sql.value(client, "UPDATE notes SET body = 'safe'; COMMIT"))
                    .isEqualTo("COMMIT");
            assertThat(Sql.column(client, "SELECT synchronous FROM __neki.servers WHERE role = 'primary'"))
                    .containsExactly("t", "t");
        }
    }

    private LocalCluster start(int replicas) {
        LocalCluster cluster = LocalCluster.start(LocalClusterOptions.disposable(
                        directory, Topology.ofShards(2), LocalClusterOptions.Transport.LOCAL, null)
                .withReplicas(replicas));
        SharedPostgres.execute(
                cluster.router(),
                "CREATE TABLE notes (id int PRIMARY KEY, body text)",
                "SELECT __neki.shard_table('notes')",
                "INSERT INTO notes VALUES (1, ''), (2, '')");
        return cluster;
    }

    private static List<BackendMessage> describe(Endpoint router, String sql) {
        try (WireClient client = WireClient.connect(router)) {
            client.send(
                    new FrontendMessage.Parse("", sql, List.of()),
                    new FrontendMessage.Describe(FrontendMessage.Target.STATEMENT, ""),
                    FrontendMessage.Sync.INSTANCE);
            return List.of(client.read(), client.read(), client.read());
        }
    }

    private static String status(Endpoint router) {
        return Neki.run("status", "--url", router.url()).output() + "\n";
    }
}
