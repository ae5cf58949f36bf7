package dev.neki.conformance.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Shop;
import dev.neki.conformance.reshard.Database;
import dev.neki.server.embedded.Endpoint;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The example's orders go from their own id to their customer's, on the command line's advice. */
class ReshardCommandTest {
    private static final String JOIN = "SELECT customers.name, orders.total, orders.created_at"
            + " FROM customers JOIN orders ON orders.customer_id = customers.id WHERE orders.created_at >= '2020-01-01'";

    @Test
    void adviceFindsTheCustomerKeyAndReshardAppliesIt() {
        Endpoint endpoint = Shop.load(SharedCluster.BY_ID.freshDatabase());
        try (Database router = new Database(endpoint)) {
            router.run("SELECT __neki.shard_table('customers'), __neki.shard_table('orders')");
            List<String> before = router.rows(JOIN);
            router.run(
                    JOIN,
                    JOIN,
                    "SELECT * FROM orders WHERE status = 'paid'",
                    "SELECT sum(total) FROM orders WHERE customer_id = 1");

            router.run("CREATE TABLE zones (code text PRIMARY KEY)", "SELECT __neki.reference_table('zones')");
            IntStream.range(0, 20).forEach(number -> router.run("INSERT INTO zones VALUES ('zone " + number + "')"));
            assertThat(router.rows("SELECT placement FROM __neki.advice WHERE table_name = 'zones'"))
                    .containsExactly("reference");

            Program advice = Neki.run("advise", "--url", endpoint.url());
            assertThat(advice.output().lines().skip(2).findFirst().orElse(advice.output()))
                    .endsWith("SELECT __neki.shard_table('public.orders', 'customer_id')");
            assertThat(router.value("SELECT skew > 1.2 FROM __neki.advice WHERE shard_key = '{status}'"))
                    .isEqualTo("t");

            Program ready = Neki.run("reshard", "key", "orders", "customer_id", "--no-switch", "--url", endpoint.url());
            assertThat(ready.output().lines().toList()).last().asString().startsWith("ready");
            Program done = Neki.run("reshard", "switch", "--url", endpoint.url());
            assertThat(done.output()).contains("done: shard public.orders by [customer_id]");

            assertThat(router.rows(JOIN)).containsExactlyInAnyOrderElementsOf(before);
            assertThat(router.value("SELECT is_current FROM __neki.advice WHERE table_name = 'orders' ORDER BY rank"))
                    .isEqualTo("t");
            assertThat(router.error("INSERT INTO orders SELECT id, customer_id + 1, total, status FROM orders LIMIT 1"))
                    .startsWith("23505");
            router.assertNoLeftovers(SharedCluster.BY_ID.cluster().shards().values());
        }
    }
}
