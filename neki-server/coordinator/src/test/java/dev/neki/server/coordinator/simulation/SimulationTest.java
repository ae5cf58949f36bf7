package dev.neki.server.coordinator.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Commits are atomic, durable and honest, and snapshots whole, monotonic and ordered, whatever the network does. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SimulationTest {
    private static final int SEEDS = Integer.getInteger("neki.seeds", Boolean.getBoolean("neki.long") ? 3000 : 30);

    static IntStream seeds() {
        return IntStream.rangeClosed(1, SEEDS);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void messagesInAnyOrder(int seed) {
        try (Simulation simulation = new Simulation(seed, 0)) {
            assertThat(simulation.run()).isEmpty();
            assertThat(simulation.history().commits()).isPositive();
            assertThat(simulation.history().reads()).isPositive();
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void lostMessagesAndKilledParties(int seed) {
        try (Simulation simulation = new Simulation(-seed, 3)) {
            assertThat(simulation.run()).isEmpty();
        }
    }
}
