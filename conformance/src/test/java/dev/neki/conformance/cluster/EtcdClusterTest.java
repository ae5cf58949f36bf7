package dev.neki.conformance.cluster;

import static dev.neki.conformance.fixture.Sql.await;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.conformance.transaction.Bank;
import dev.neki.server.cluster.RunningRouter;
import dev.neki.server.cluster.RunningSidecar;
import dev.neki.server.config.SidecarConfig;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.StartupException;
import dev.neki.topology.PublishedTopology;
import dev.neki.topology.Topology;
import dev.neki.topology.store.Etcd;
import dev.neki.topology.store.EtcdTopologyStore;
import dev.neki.topology.store.TopologyStore;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.options.DeleteOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two routers that know two shards only from etcd. */
class EtcdClusterTest {
    @TempDir
    private static Path directory;

    private static EtcdCluster cluster;
    private static EtcdServer etcd;
    private static Endpoint first;
    private static Endpoint second;

    @BeforeAll
    static void start() throws Exception {
        assumeTrue(Program.exists("etcd"), "etcd is not installed");
        cluster = new EtcdCluster(directory);
        etcd = cluster.etcd;
        first = cluster.firstRouter();
        second = EtcdCluster.login(cluster.router(""));
    }

    @AfterAll
    static void stop() throws Exception {
        if (cluster != null) {
            cluster.close();
        }
    }

    @Test
    void routersStartAndServeWhileEtcdIsDownAndPublishAfterwards() {
        Bank.createSharded(first);
        try (Bank bank = Bank.open(Duration.ofMillis(50), first, second)) {
            bank.awaitProgress(5);
            etcd.kill();
            bank.awaitProgress(10);
            SharedPostgres.execute(
                    first,
                    "CREATE TABLE unpublished (id int PRIMARY KEY)",
                    "SELECT __neki.shard_table('unpublished')",
                    "INSERT INTO unpublished VALUES (1), (2)");
            assertThat(value(second, "SELECT id FROM unpublished WHERE id = 1")).isEqualTo("1");
            try (RunningRouter late = cluster.router("")) {
                assertThat(value(EtcdCluster.login(late), "SELECT count(*) FROM unpublished"))
                        .isEqualTo("2");
            }
            bank.audit(second);
            assertThat(value(first, "SELECT * FROM __neki.verify()")).isNull();
        } finally {
            etcd.start();
        }
        try (Etcd view = etcd.config("/neki").open(directory)) {
            Eventually.until(() -> view.values().get("topology").contains("unpublished"), () -> "the topology in etcd");
        }
    }

    @Test
    void whatEtcdHasLostAndCompactedIsPutBack() throws Exception {
        try (Client client = etcd.client()) {
            long revision = client.getKVClient()
                    .delete(
                            EtcdServer.bytes("/neki/"),
                            DeleteOption.builder().isPrefix(true).build())
                    .get()
                    .getHeader()
                    .getRevision();
            client.getKVClient().compact(revision).get();
        }
        assertThat(value(first, "SELECT count(*) FROM __neki.servers WHERE NOT spare"))
                .isEqualTo("2");
        try (Etcd view = etcd.config("/neki").open(directory)) {
            Eventually.until(
                    () -> view.values()
                            .keySet()
                            .containsAll(List.of("topology", "servers/shard1/a", "servers/shard2/a")),
                    () -> "the keys, not " + view.values().keySet());
        }
    }

    @Test
    void routersFollowRegistrations() {
        String spares = "SELECT string_agg(shard_uid || ' ' || role, ', ') FROM __neki.servers WHERE spare";
        SidecarConfig config = cluster.server("shard3", "a");
        try (RunningSidecar sidecar = RunningSidecar.start(config, directory)) {
            await(second, spares, "shard3 primary");
        }
        await(second, spares, "shard3 down");
        assertThat(RunningSidecar.deregister(config, directory)).isTrue();
        await(second, "SELECT count(*) FROM __neki.servers", "2");
    }

    @Test
    void ofThoseWhoPublishOneEpochOnlyOneDoes() {
        try (Etcd one = etcd.config("/race").open(directory);
                Etcd other = etcd.config("/race").open(directory)) {
            List<TopologyStore> stores = List.of(new EtcdTopologyStore(one), new EtcdTopologyStore(other));
            List<CompletableFuture<Boolean>> attempts = IntStream.rangeClosed(1, 6)
                    .mapToObj(shards -> CompletableFuture.supplyAsync(
                            () -> stores.get(shards % 2).publish(new PublishedTopology(5, Topology.ofShards(shards))),
                            Thread::startVirtualThread))
                    .toList();
            assertThat(attempts.stream().filter(CompletableFuture::join)).hasSize(1);
            assertThat(stores.getFirst().read()).isEqualTo(stores.getLast().read());
            AtomicLong seen = new AtomicLong();
            try (TopologyStore.Watch watch = stores.getFirst().watch(published -> seen.set(published.epoch()))) {
                assertThat(stores.getLast().publish(new PublishedTopology(4, Topology.ofShards(1))))
                        .isFalse();
                assertThat(stores.getLast().publish(new PublishedTopology(9, Topology.ofShards(1))))
                        .isTrue();
                Eventually.until(() -> seen.get() == 9, () -> "the watch");
            }
        }
    }

    @Test
    void aTopologyThatEtcdCannotHoldFailsItsStatement() {
        String before = value(first, "SELECT __neki.get_data_topology()");
        // The topology keeps fields that it does not know, so one of them stands in for thousands of tables.
        String grown = "SELECT __neki.set_data_topology((__neki.get_data_topology()::jsonb"
                + " || jsonb_build_object('note', repeat('x', %d)))::json, overwrite => true)";
        try (WireClient client = WireClient.connect(first)) {
            for (int bytes : List.of(1_600_000, 3_000_000)) {
                assertThat(client.query(grown.formatted(bytes)).error().message())
                        .contains("more than etcd takes");
            }
            assertThat(value(client, "SELECT __neki.get_data_topology()")).isEqualTo(before);
            client.query("BEGIN; " + grown.formatted(100_000) + "; ROLLBACK").orThrow();
        }
    }

    @Test
    void aWrongPasswordOrCertificateGetsOneLine() {
        assertThatThrownBy(() -> etcd.config("/neki", "guess", "etcd.crt").open(directory))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining("authentication failed")
                .hasMessageNotContaining("guess");
        assertThatThrownBy(() -> etcd.config("/neki", "guess", "all.crt").open(directory))
                .isInstanceOf(StartupException.class)
                .hasMessageStartingWith("cannot use etcd")
                .hasMessageNotContaining("authentication failed");
    }
}
