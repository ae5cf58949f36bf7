package dev.neki.server.coordinator.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.coordinator.scripted.ScriptedCluster;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The times that two routers give their commits. */
class CommitClockTest extends TransactionFixture {
    private static final long DAY = Duration.ofDays(1).toNanos() / 1000;

    private final Coordinator first = cluster.coordinator();
    private final Coordinator second = cluster.newRouter(cluster.shards(), Duration.ZERO);

    @Test
    void eachCommitAsksTheAuthoritativeShardAgain() {
        for (int day = 1; day <= 4; day++) {
            setClock(day * DAY);
            assertThat(read(day % 2 == 0 ? first : second).orElseThrow() / DAY).isEqualTo(day);
        }
    }

    @Test
    void timesGrowWhenTheClockIsSetBackOrItsShardIsDown() {
        setClock(5 * DAY);
        long before = read(first).orElseThrow();
        setClock(DAY);
        long setBack = read(first).orElseThrow();
        shard(1).stop();

        assertThat(setBack).isGreaterThan(before);
        assertThat(read(first).orElseThrow()).isGreaterThan(setBack);
        assertThat(read(second)).isEmpty();
    }

    private void setClock(long micros) {
        shard(1).on("clock_timestamp").returns(Response.ofValue(micros));
    }

    private OptionalLong read(Coordinator router) {
        return CompletableFuture.completedFuture(router.clock())
                .thenComposeAsync(clock -> clock.read(cluster.loop(), ScriptedCluster.DATABASE), cluster.loop())
                .join();
    }
}
