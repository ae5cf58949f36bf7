package dev.neki.conformance.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.reshard.Database;
import dev.neki.conformance.reshard.StageTraps;
import dev.neki.conformance.transaction.Bank;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.cluster.LocalShard;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import dev.neki.topology.store.Etcd;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills etcd and primaries at each step of a workflow, under the bank through two routers. */
class WorkflowOutageTest {
    private static final Duration PACE = Duration.ofMillis(200);
    private static final String SPREAD = "SELECT __neki.reshard('{shard1,shard2,shard3}', wait => false)";
    private static final ShardId FIRST = new ShardId("shard1");
    private static final ShardId SECOND = new ShardId("shard2");

    @TempDir
    Path directory;

    @Test
    void aShardJoinsWhileEtcdDiesAtEachStep() throws Exception {
        assumeTrue(Program.exists("etcd"), "etcd is not installed");
        try (EtcdCluster cluster = new EtcdCluster(directory)) {
            cluster.start(cluster.server("shard3", "a"));
            Endpoint first = cluster.firstRouter();
            Bank.createSharded(first);
            try (Database router = new Database(first);
                    Bank bank = Bank.open(PACE, first, EtcdCluster.login(cluster.router("")))) {
                try (StageTraps traps =
                        new StageTraps(cluster.servers.getFirst().endpoint())) {
                    traps.walk(() -> router.run(SPREAD), step -> {
                        cluster.etcd.kill();
                        cluster.etcd.start();
                        cluster.etcd.kill();
                    });
                }
                router.await("stage = 'done'");
                bank.awaitProgress(5);
                bank.audit(first);
                router.assertNoLeftovers(cluster.servers);

                // etcd has not heard of this, and neither has the copy from which the late router starts.
                router.run("SELECT __neki.reshard('{shard1,shard3}')");
                Endpoint late = EtcdCluster.login(cluster.router(""));
                SharedPostgres.execute(late, "CREATE DATABASE later");
                try (Database later = new Database(late.withDatabase("later"))) {
                    assertThat(later.rows("SELECT shard_uid FROM __neki.list_shards()"))
                            .containsExactly("shard1", "shard3");
                }
                bank.audit(late);
                cluster.start(cluster.server("shard4", "a"));
                cluster.etcd.start();
                Sql.await(late, "SELECT count(*) FROM __neki.servers WHERE spare", "2");
            }
            try (Etcd view = cluster.etcd.config("/neki").open(directory)) {
                Eventually.until(() -> !view.values().get("topology").contains("shard2"), () -> "the topology in etcd");
            }
        }
    }

    @Test
    void aSourceFailsOverAtEachStep() {
        try (LocalCluster cluster = replicated();
                Database router = new Database(cluster.router());
                Bank bank = Bank.open(PACE, cluster.router(), cluster.addRouter())) {
            try (StageTraps traps =
                    new StageTraps(cluster.shard(FIRST).primary().endpoint())) {
                traps.walk(() -> router.run(changeKey("owner")), step -> failOver(cluster.shard(SECOND)));
            }
            router.await("stage = 'done'");
            bank.awaitProgress(5);
            bank.audit(cluster.router());
            assertKey(router, "owner", cluster);
        }
    }

    @Test
    void theAuthoritativeShardFailsOverAtEachStep() {
        try (LocalCluster cluster = replicated();
                Bank bank = Bank.open(PACE, cluster.router(), cluster.addRouter())) {
            LocalShard first = cluster.shard(FIRST);
            for (String step : StageTraps.STEPS) {
                String key = StageTraps.STEPS.indexOf(step) % 2 == 0 ? "owner" : "id";
                StageTraps traps = new StageTraps(first.primary().endpoint());
                traps.stopAt(step, () -> SharedPostgres.execute(cluster.router(), changeKey(key)));
                failOver(first);
                try (Database router = new Database(cluster.router())) {
                    router.await("stage = 'done'");
                    traps.closeOn(first.primary().endpoint());
                    assertKey(router, key, cluster);
                }
            }
            bank.awaitProgress(5);
            bank.audit(cluster.router());
        }
    }

    /** Patroni leaves a former primary its slots. */
    @Test
    void aSlotThatIsLeftOnAReplicaGoes() {
        try (LocalCluster cluster = replicated();
                Database router = new Database(cluster.router())) {
            router.run("SELECT __neki.change_shard_key('accounts', '{owner}', auto_switch => false)");
            String slot =
                    Sql.value(cluster.shard(SECOND).primary().endpoint(), "SELECT slot_name FROM pg_replication_slots");
            Endpoint replica = cluster.shard(SECOND).replicas().getFirst().endpoint();
            SharedPostgres.execute(replica, "SELECT pg_create_physical_replication_slot('" + slot + "')");
            router.run("SELECT __neki.switch_workflow()");
            assertThat(Sql.value(replica, "SELECT slot_name FROM pg_replication_slots"))
                    .isNull();
        }
    }

    private LocalCluster replicated() {
        LocalCluster cluster = LocalCluster.start(
                LocalClusterOptions.disposable(directory, Topology.ofShards(2), LocalClusterOptions.Transport.TCP, null)
                        .withReplicas(1));
        Bank.createSharded(cluster.router());
        return cluster;
    }

    private static String changeKey(String column) {
        return "SELECT __neki.change_shard_key('accounts', '{" + column + "}', wait => false)";
    }

    private static void failOver(LocalShard shard) {
        Sql.await(
                shard.primary().endpoint(), "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'", "1");
        shard.primary().kill();
        SharedPostgres.execute(shard.replicas().getFirst().endpoint(), "SELECT pg_promote()");
        Eventually.until(shard::followPromotion);
    }

    private static void assertKey(Database router, String column, LocalCluster cluster) {
        assertThat(router.value("SELECT shard_key FROM __neki.tables WHERE table_name = 'accounts'"))
                .isEqualTo("{" + column + "}");
        router.assertNoLeftovers(cluster.shards().values());
    }
}
