package dev.neki.server.frontend.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PlanningMemoryTest {
    private final PlanningMemory memory = new PlanningMemory(100, Duration.ofHours(1));

    @Test
    void aShortStatementNeedsNothingAndAHugeOneNoMoreThanThereIs() {
        assertThat(memory.shareOf("SELECT 1")).isZero();
        assertThat(memory.shareOf(" ".repeat(1 << 20))).isEqualTo(100);
    }

    @Test
    void aStatementWaitsUntilAnotherHasGivenItsShareBack() {
        memory.take(60, () -> {});
        CompletableFuture<Void> waits = new CompletableFuture<>();
        CompletableFuture<Void> second = CompletableFuture.runAsync(
                () -> memory.take(60, () -> waits.complete(null)), Thread::startVirtualThread);
        waits.join();
        assertThat(second).isNotDone();
        memory.giveBack(60);
        assertThat(second).succeedsWithin(Duration.ofMinutes(1));
    }

    @Test
    void aCancelledStatementLeavesTheQueue() {
        memory.take(60, () -> {});
        assertThatThrownBy(() -> memory.take(60, () -> {
                    throw new IllegalStateException("cancelled");
                }))
                .hasMessage("cancelled");
        assertThat(CompletableFuture.runAsync(() -> memory.take(40, () -> {}), Thread::startVirtualThread))
                .succeedsWithin(Duration.ofMinutes(1));
    }

    @Test
    void aShareThatIsNeverGivenBackHoldsTheQueueOnlyForAWhile() {
        PlanningMemory impatient = new PlanningMemory(100, Duration.ofMillis(10));
        impatient.take(100, () -> {});
        assertThat(CompletableFuture.runAsync(() -> impatient.take(100, () -> {}), Thread::startVirtualThread))
                .succeedsWithin(Duration.ofMinutes(1));
    }
}
