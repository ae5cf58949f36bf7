package dev.neki.conformance.session;

import static dev.neki.conformance.fixture.Sql.state;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FullPoolTest {
    private static final int POOL = 8;

    @Test
    void anOperatorLogsInAndEndsTheSessionForWhichAllOthersWait() {
        Endpoint router = SharedCluster.untilExit(
                        Topology.ofShards(1),
                        LocalClusterOptions.Transport.LOCAL,
                        options -> options.withPoolSize(POOL))
                .router();
        try (WireClient holder = WireClient.connect(router)) {
            String pid = value(holder, "SELECT pg_backend_pid()");
            value(holder, "BEGIN; SELECT pg_advisory_xact_lock(1)");
            List<CompletableFuture<String>> waiters = IntStream.range(0, 2 * POOL)
                    .mapToObj(number -> Sql.meanwhile(() -> {
                        try (WireClient waiter = WireClient.connect(router)) {
                            return state(waiter, "SELECT pg_advisory_xact_lock(1)");
                        }
                    }))
                    .toList();
            Sql.await(
                    router,
                    "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT pg_advisory%'",
                    String.valueOf(2 * POOL));
            assertThat(value(router, "SELECT 1")).isEqualTo("1");
            assertThat(value(router, "SELECT pg_terminate_backend(" + pid + ")"))
                    .isEqualTo("t");
            assertThat(waiters).map(CompletableFuture::join).containsOnly("ok");
        }
    }
}
