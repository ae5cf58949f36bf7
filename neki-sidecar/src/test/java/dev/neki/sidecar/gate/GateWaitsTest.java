package dev.neki.sidecar.gate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.sidecar.GateStatistics;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.TableSet;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A gate counts only those who have had to wait. */
class GateWaitsTest {
    @Test
    void aWaitIsCountedUntilItEndsOrTimesOut() {
        Gate gate = new Gate(
                "shard1",
                Limits.builder()
                        .lease(Duration.ofMinutes(1))
                        .gateTimeout(Duration.ofNanos(1))
                        .build());
        Lease taker = gate.enter(null, TableSet.ALL).join();
        assertThat(gate.statistics()).isEqualTo(GateStatistics.NONE);

        CompletableFuture<Lease> committer = gate.enter("neki:1", TableSet.ALL);
        assertThat(gate.statistics()).isEqualTo(new GateStatistics(1, 1, 0, 0));
        taker.release().join();
        assertThat(committer).isCompleted();

        CompletableFuture<Lease> late = gate.enter(null, TableSet.ALL);
        gate.sweep();
        assertThat(late).isCompletedExceptionally();
        assertThat(gate.statistics())
                .extracting(GateStatistics::waiting, GateStatistics::waits, GateStatistics::timeouts)
                .containsExactly(0, 2L, 1L);
    }
}
