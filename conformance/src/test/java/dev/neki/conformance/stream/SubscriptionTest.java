package dev.neki.conformance.stream;

import static dev.neki.conformance.fixture.SharedPostgres.execute;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.cli.Neki;
import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.reshard.Database;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.cluster.LocalShard;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A plain Postgres subscribes to a cluster under load, and ends up with the same rows whatever happens meanwhile. */
class SubscriptionTest {
    private static final long SEED = Long.getLong("neki.seed", 1);
    private static final ShardId SECOND = new ShardId("shard2");

    /** Fails the subscriber's transaction if it has only a part of the cluster's. */
    private static final String CHECK_SUM = """
            CREATE FUNCTION check_sum() RETURNS trigger LANGUAGE plpgsql AS
                'BEGIN ASSERT (SELECT sum(balance) FROM public.accounts) = 0; RETURN NULL; END';
            CREATE CONSTRAINT TRIGGER check_sum AFTER INSERT OR UPDATE OR DELETE ON accounts INITIALLY DEFERRED
                FOR EACH ROW EXECUTE FUNCTION check_sum();
            ALTER TABLE accounts ENABLE ALWAYS TRIGGER check_sum""";

    @TempDir
    private Path directory;

    @BeforeAll
    static void retrySoon() {
        execute(
                SharedPostgres.server().endpoint(),
                "ALTER SYSTEM SET wal_retrieve_retry_interval = '200ms'",
                "SELECT pg_reload_conf()");
    }

    @Test
    void itFollowsThroughRestartsAndReshards() {
        try (LocalCluster cluster = LocalCluster.start(options().withShards(3));
                Database router = new Database(cluster.router())) {
            Endpoint second = cluster.addRouter();
            Load.create(cluster.router());
            Endpoint subscriber;
            try (Load load = new Load(SEED, cluster.router(), second)) {
                subscriber = subscribe(cluster.router());
                load.awaitCommits(12);
                execute(subscriber, "ALTER SUBSCRIPTION follower CONNECTION '" + second.url() + "'");
                assertThat(reshard(router, "shard1,shard2,shard3")).isEqualTo("done");
                load.awaitCommits(12);
                cluster.shard(SECOND).primary().kill();
                cluster.shard(SECOND).primary().restart();
                load.awaitCommits(12);

                execute(subscriber, "ALTER SUBSCRIPTION follower DISABLE");
                Sql.await(second, "SELECT active FROM pg_replication_slots", "f");
                load.awaitCommits(12);
                assertThat(reshard(router, "shard1,shard3")).isEqualTo("done");
                load.awaitCommits(12);
                assertThat(reshard(router, "shard1,shard2,shard3")).contains("still needs its earlier changes");
                execute(
                        subscriber,
                        "ALTER SUBSCRIPTION follower CONNECTION '"
                                + cluster.router().url() + "'",
                        "ALTER SUBSCRIPTION follower ENABLE");
                load.awaitCommits(12);
            }
            assertCaughtUp(cluster.router(), subscriber);
            Sql.await(second, "SELECT string_agg(shard_uid, ' ') FROM __neki.replication_slots", "shard1 shard3");
            execute(subscriber, "DROP SUBSCRIPTION follower");
            assertAcceptedLossEndsOlderSlots(cluster, router);
            cluster.shards()
                    .values()
                    .forEach(shard -> Sql.await(shard.endpoint(), "SELECT count(*) FROM pg_replication_slots", "0"));
        }
    }

    @Test
    void itFollowsThroughPromotionsUnlessTheyLoseItsSlot() {
        try (LocalCluster cluster = LocalCluster.start(options().withReplicas(1));
                Database router = new Database(cluster.router())) {
            Load.create(cluster.router());
            LocalShard shard = cluster.shard(SECOND);
            Endpoint subscriber = subscribe(cluster.router());
            try (Load load = new Load(SEED, cluster.router())) {
                load.awaitCommits(12);
                router.run("SELECT __neki.switchover('shard2')");
                Eventually.until(shard::followPromotion);
                load.awaitCommits(12);
                failOver(cluster.shard(new ShardId("shard1")));
                load.awaitCommits(12);
            }
            assertCaughtUp(cluster.router(), subscriber);

            // The replica's next slot starts after changes that nobody confirms.
            execute(
                    subscriber,
                    "ALTER SUBSCRIPTION follower DISABLE",
                    "ALTER SUBSCRIPTION follower SET (slot_name = NONE)",
                    "DROP SUBSCRIPTION follower");
            Sql.await(cluster.router(), "SELECT active FROM pg_replication_slots", "f");
            router.run("UPDATE accounts SET balance = 0");
            Endpoint replica = shard.replicas().getFirst().endpoint();
            Sql.await(replica, "SELECT count(*) FROM pg_replication_slots WHERE active", "0");
            execute(replica, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots");
            assertThat(router.error("SELECT __neki.switchover('shard2')")).contains("does not have all that a slot");
            failOver(shard);
            router.run("UPDATE accounts SET balance = 0");
            try (StreamClient client = new StreamClient(cluster.router())) {
                assertThatThrownBy(() -> client.start("follower", 0)).hasMessageContaining("can no longer get changes");
            }
            assertThat(router.value("SELECT wal_status FROM pg_replication_slots"))
                    .isEqualTo("lost");
        }
    }

    @Test
    @Tag("long")
    void aFailoverThatLosesCommitsWhichWereSentEndsTheSlot() {
        try (LocalCluster cluster = LocalCluster.start(
                        options().withReplicas(1).withShardSettings(Map.of("synchronous_standby_names", "")));
                Database router = new Database(cluster.router())) {
            Load.create(cluster.router());
            LocalShard shard = cluster.shard(SECOND);
            Endpoint replica = shard.replicas().getFirst().endpoint();
            try (StreamClient client = new StreamClient(cluster.router())) {
                client.create("ahead");
                Sql.await(
                        replica,
                        "SELECT count(*) FROM pg_replication_slots WHERE confirmed_flush_lsn IS NOT NULL",
                        "1");
                execute(replica, "ALTER SYSTEM SET primary_conninfo = ''", "SELECT pg_reload_conf()");
                Sql.await(replica, "SELECT count(*) FROM pg_stat_wal_receiver", "0");
                router.run("UPDATE accounts SET name = id");
                client.start("ahead", 0).next();
                client.stop();
            }
            shard.primary().kill();
            execute(replica, "SELECT pg_promote()");
            Neki.succeed("accept-loss", replica.url());

            Sql.await(cluster.router(), "SELECT wal_status FROM pg_replication_slots", "lost");
            try (StreamClient client = new StreamClient(cluster.router())) {
                assertThatThrownBy(() -> client.start("ahead", 0).next())
                        .hasMessageContaining("can no longer get changes");
            }
        }
    }

    private static void assertAcceptedLossEndsOlderSlots(LocalCluster cluster, Database router) {
        router.run("SELECT pg_create_logical_replication_slot('older', 'pgoutput')");
        Neki.succeed(
                "accept-loss",
                cluster.shard(new ShardId("shard1")).primary().endpoint().url());
        router.run("SELECT pg_create_logical_replication_slot('newer', 'pgoutput')");
        assertThat(router.value("SELECT string_agg(wal_status, ' ' ORDER BY slot_name) FROM pg_replication_slots"))
                .isEqualTo("reserved lost");
        try (StreamClient client = new StreamClient(cluster.router())) {
            assertThatThrownBy(() -> client.start("older", 0)).hasMessageContaining("can no longer get changes");
        }
        router.run("SELECT pg_drop_replication_slot('older')", "SELECT pg_drop_replication_slot('newer')");
    }

    /** Returns the workflow's error, or else its last stage. */
    private static String reshard(Database router, String shards) {
        router.run("SELECT __neki.reshard('{" + shards + "}', wait => false, auto_switch => false)");
        router.await("stage IN ('ready', 'failed')");
        if (router.rows("SELECT FROM __neki.workflows WHERE stage = 'ready'").size() == 1) {
            // On a busy machine, the load's transactions would outlast the usual pause.
            router.run("SELECT __neki.switch_workflow(max_pause => '20 s', wait => false)");
            router.await("stage = 'done'");
        }
        return router.value("SELECT coalesce(nullif(error, ''), stage) FROM __neki.workflows ORDER BY id DESC LIMIT 1");
    }

    private LocalClusterOptions options() {
        return LocalClusterOptions.disposable(
                directory, Topology.ofShards(2), LocalClusterOptions.Transport.TCP, SharedPostgres.PASSWORD);
    }

    private static Endpoint subscribe(Endpoint router) {
        Endpoint subscriber = SharedPostgres.freshDatabase(
                Load.SCHEMA,
                CHECK_SUM,
                "CREATE SUBSCRIPTION follower CONNECTION '" + router.url() + "' PUBLICATION changes");
        Sql.await(subscriber, "SELECT count(*) FROM pg_subscription_rel WHERE srsubstate <> 'r'", "0");
        return subscriber;
    }

    private static void assertCaughtUp(Endpoint router, Endpoint subscriber) {
        String position = Sql.value(router, "SELECT pg_current_wal_lsn()");
        Sql.await(router, "SELECT confirmed_flush_lsn >= '" + position + "' FROM pg_replication_slots", "t");
        try (Database original = new Database(router);
                Database copy = new Database(subscriber)) {
            for (String table : Load.TABLES) {
                assertThat(copy.rows("TABLE " + table))
                        .isNotEmpty()
                        .containsExactlyInAnyOrderElementsOf(original.rows("TABLE " + table));
            }
            assertThat(copy.value(
                            "SELECT confl_insert_exists + confl_update_exists + confl_update_missing + confl_delete_missing"
                                    + " FROM pg_stat_subscription_stats WHERE subname = 'follower'"))
                    .isEqualTo("0");
        }
    }

    private static void failOver(LocalShard shard) {
        Sql.await(
                shard.primary().endpoint(), "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'", "1");
        shard.primary().kill();
        execute(shard.replicas().getFirst().endpoint(), "SELECT pg_promote()");
        Eventually.until(shard::followPromotion);
    }
}
