package dev.neki.conformance.reshard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.transaction.Bank;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Splits two shards into four and then changes the key of a large table, under the bank through two routers. It prints
 * the longest time in which no transfer was acknowledged.
 */
@Tag("long")
class PauseTest {
    private static final int ORDERS = Integer.getInteger("orders", 200_000);

    @TempDir
    Path directory;

    @Test
    void nothingIsLost() {
        LocalClusterOptions options = LocalClusterOptions.disposable(
                directory, Topology.ofShards(2), LocalClusterOptions.Transport.TCP, SharedPostgres.PASSWORD);
        try (LocalCluster cluster = LocalCluster.start(options.withShards(4));
                Database router = new Database(cluster.router())) {
            Bank.createSharded(cluster.router());
            router.run(
                    "CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint NOT NULL, total numeric)",
                    "SELECT __neki.shard_table('orders')",
                    "INSERT INTO orders SELECT n, n / 10, n FROM generate_series(1, " + ORDERS + ") n");
            String sums = router.value("SELECT count(*), sum(total) FROM orders");
            try (Bank bank = Bank.open(Duration.ofMillis(20), cluster.router(), cluster.addRouter())) {
                for (String move : List.of(
                        "reshard('{shard1,shard2,shard3,shard4}')", "change_shard_key('orders', '{customer_id}')")) {
                    bank.awaitProgress(100);
                    bank.longestPause();
                    router.move(move);
                    bank.awaitProgress(20);
                    System.out.printf(
                            "%s took %s; the bank's longest pause was %d ms%n",
                            move,
                            router.workflow("finished_at - started_at"),
                            bank.longestPause().toMillis());
                }
                bank.audit(cluster.router());
            }
            assertThat(router.value("SELECT count(*), sum(total) FROM orders")).isEqualTo(sums);
            router.assertNoLeftovers(cluster.shards().values());
        }
    }
}
