package dev.neki.conformance.cluster;

import static dev.neki.conformance.fixture.Sql.await;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.conformance.transaction.Bank;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.cluster.LocalShard;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two routers, and two shards with a synchronous replica each. Note 2 lies on shard1, and note 1 on shard2. */
class FailoverTest {
    private static final Duration PACE = Duration.ofMillis(20);

    @TempDir
    private static Path directory;

    private static LocalCluster cluster;
    private static Endpoint first;
    private static Endpoint second;

    @BeforeAll
    static void start() {
        cluster = LocalCluster.start(
                LocalClusterOptions.disposable(directory, Topology.ofShards(2), LocalClusterOptions.Transport.TCP, null)
                        .withReplicas(1));
        first = cluster.router();
        second = cluster.addRouter();
        SharedPostgres.execute(
                first,
                "CREATE TABLE notes (id int PRIMARY KEY, body text)",
                "SELECT __neki.shard_table('notes')",
                "INSERT INTO notes VALUES (1, ''), (2, '')");
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @BeforeEach
    void awaitHealth() {
        awaitRoles(first, "shard1", "primary replica");
        awaitRoles(first, "shard2", "primary replica");
    }

    @ParameterizedTest
    @ValueSource(strings = {"shard1", "shard2"})
    void killingAPrimaryLosesNoAcknowledgedCommit(String name) {
        Bank.createSharded(first);
        try (Bank bank = Bank.open(PACE, first, second)) {
            bank.awaitProgress(30);
            shard(name).primary().kill();
            promote(name);
            rebuild(name);
            bank.awaitProgress(30);
            bank.audit(second);
        }
        awaitNothingPrepared();
        assertThat(value(first, "SELECT * FROM __neki.verify()")).isNull();
    }

    @Test
    void aSwitchoverLosesNothing() {
        String name = "shard1";
        Bank.createSharded(first);
        EmbeddedPostgres replica = shard(name).replicas().getFirst();
        try (Bank bank = Bank.open(PACE, first, second)) {
            bank.awaitProgress(20);
            value(first, "SELECT __neki.switchover('" + name + "')");
            rebuild(name);
            bank.awaitProgress(20);
            bank.audit(second);
        }
        assertThat(shard(name).primary()).isSameAs(replica);
    }

    @Test
    void statementsWaitForTheNewPrimaryAndOtherShardsGoOn() throws Exception {
        try (WireClient waiting = WireClient.connect(first);
                WireClient other = WireClient.connect(first)) {
            shard("shard2").primary().stop();
            awaitRoles(first, "shard2", "down replica");
            waiting.send(new FrontendMessage.Query("UPDATE notes SET body = 'held' WHERE id = 1"));
            other.query("UPDATE notes SET body = 'free' WHERE id = 2").orThrow();
            assertThat(other.query("SET statement_timeout = 300; SELECT body FROM notes WHERE id = 1")
                            .error()
                            .sqlState())
                    .isEqualTo("57014");
            promote("shard2");
            rebuild("shard2");
            waiting.reply("").orThrow();
        }
        assertThat(value(second, "SELECT body FROM notes WHERE id = 1")).isEqualTo("held");
    }

    @Test
    void aDeposedPrimaryThatIsStillUpGetsNoWrite() {
        EmbeddedPostgres old = shard("shard2").primary();
        try (WireClient open = WireClient.connect(second)) {
            open.query("BEGIN; UPDATE notes SET body = 'doomed' WHERE id = 1").orThrow();
            promote("shard2");
            awaitRoles(first, "shard2", "deposed primary");
            // A router shows the new roles before the sidecar has raised its fence.
            await(
                    old.endpoint(),
                    "SELECT count(*) FROM pg_replication_slots WHERE slot_name LIKE 'neki_deposed%'",
                    "1");
            assertThat(open.query("COMMIT").error()).isNotNull();
        }
        shard("shard2").replicas().getFirst().stop();
        old.restart();
        Endpoint late = cluster.addRouter();
        awaitRoles(late, "shard2", "deposed down");
        try (WireClient client = WireClient.connect(late)) {
            assertThat(client.query("SET statement_timeout = 500; UPDATE notes SET body = 'doomed' WHERE id = 1")
                            .error()
                            .sqlState())
                    .isEqualTo("57014");
        }
        assertThat(value(old.endpoint(), "SELECT count(*) FROM notes WHERE body = 'doomed'"))
                .isEqualTo("0");
        shard("shard2").replicas().getFirst().restart();
        rebuild("shard2");
        SharedPostgres.execute(late, "UPDATE notes SET body = 'new' WHERE id = 1");
    }

    /** The decider's standby lacks the decision, so the other shard must not commit, whatever the client has set. */
    @Test
    void aDecisionThatNoStandbyHasIsNotCarriedOut() {
        LocalShard decider = shard("shard1");
        Endpoint primary = decider.primary().endpoint();
        String waiters = " FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query = 'COMMIT'";
        try (WireClient client = WireClient.connect(first)) {
            client.query("SET synchronous_commit = off; SET client_min_messages = error")
                    .orThrow();
            client.query("BEGIN; UPDATE notes SET body = 'half' WHERE id IN (1, 2)")
                    .orThrow();
            decider.replicas().getFirst().stop();
            client.send(new FrontendMessage.Query("COMMIT"));
            await(primary, "SELECT count(pg_cancel_backend(pid))" + waiters, "1");
            await(
                    primary,
                    "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE '%settle%'",
                    "t");
            decider.primary().kill();
            decider.replicas().getFirst().restart();
            promote("shard1");
            rebuild("shard1");
            assertThat(client.reply("").error()).isNotNull();
        }
        awaitNothingPrepared();
        assertThat(value(second, "SELECT count(*) FROM notes WHERE body = 'half'"))
                .isEqualTo("0");
    }

    @Test
    void aSwitchoverThatCannotBeMadeChangesNothing() {
        try (WireClient client = WireClient.connect(first)) {
            assertThat(client.query("SELECT __neki.switchover('shard9')")
                            .error()
                            .sqlState())
                    .isEqualTo("42704");
            assertThat(client.query("SELECT __neki.switchover('shard2', 'nobody')")
                            .error()
                            .message())
                    .contains("has no replica \"nobody\"");
            assertThat(client.query("BEGIN; SELECT __neki.switchover('shard2')")
                            .error()
                            .sqlState())
                    .isEqualTo("25001");
            client.query("ROLLBACK");
            assertThat(client.query("SET ROLE pg_monitor; SELECT __neki.switchover('shard2')")
                            .error()
                            .sqlState())
                    .isEqualTo("42501");
        }
        awaitHealth();
    }

    private static LocalShard shard(String name) {
        return cluster.shard(new ShardId(name));
    }

    private static void promote(String name) {
        assertThat(value(shard(name).replicas().getFirst().endpoint(), "SELECT pg_promote()"))
                .isEqualTo("t");
    }

    private static void rebuild(String name) {
        Eventually.until(shard(name)::followPromotion, () -> "the promotion on " + name);
    }

    private static void awaitNothingPrepared() {
        cluster.shards()
                .values()
                .forEach(server -> await(server.endpoint(), "SELECT count(*) FROM pg_prepared_xacts", "0"));
    }

    /** Waits until a router sees a shard's servers in these roles, in alphabetical order. */
    private static void awaitRoles(Endpoint router, String shard, String roles) {
        await(
                router,
                "SELECT string_agg(role, ' ' ORDER BY role) FROM __neki.servers WHERE shard_uid = '" + shard + "'",
                roles);
    }
}
