package dev.neki.conformance.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.server.embedded.Endpoint;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** No reader sees half of a transfer. */
class BankTest {
    @Test
    void throughOneRouter() {
        run(SharedCluster.BY_ID.freshDatabase());
    }

    @Test
    void throughTwoRouters() {
        Endpoint first = SharedCluster.BY_ID_TCP.freshDatabase();
        run(first, SharedCluster.secondRouter().withDatabase(first.database()));
    }

    private static void run(Endpoint... routers) {
        Bank.createSharded(routers[0]);
        try (Bank bank = Bank.open(Duration.ZERO, routers)) {
            bank.awaitProgress(400);
            bank.audit(routers[0]);
            assertThat(bank.errors()).isEmpty();
        }
    }
}
