package dev.neki.server.coordinator.primary;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.ServerState;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class PrimaryResolverTest {
    private final PrimaryResolver succession = new PrimaryResolver();
    private final Server one = new Server("one", null, null);
    private final Server two = new Server("two", null, null);
    private final List<Server> both = List.of(one, two);
    private long clock;

    @Test
    void theLaterTimelineWinsAndStaysWhenItsServerIsDown() {
        answer(one, 7, false, 1);
        answer(two, 7, true, 1);
        assertThat(succession.choose(both, null, null)).isSameAs(one);
        answer(two, 7, false, 2);
        assertThat(succession.choose(both, one, null)).isSameAs(two);
        two.failed(Failures.CANCELED);
        assertThat(succession.choose(both, two, null)).isSameAs(two);
    }

    @Test
    void aKeptLineageDeposesTheOnlyServerThatAnswers() {
        answer(one, 7, false, 1);
        assertThat(succession.choose(both, null, new Lineage(7, 2))).isNull();
    }

    @Test
    void aStandbyOnALaterTimelineDeposesThePrimary() {
        answer(one, 7, false, 1);
        answer(two, 7, true, 2);
        assertThat(succession.choose(both, one, null)).isNull();
    }

    @Test
    void ofTwoPrimariesOnOneTimelineNeitherIsUsed() {
        answer(one, 7, false, 2);
        answer(two, 7, false, 2);
        assertThat(succession.choose(both, one, null)).isNull();
    }

    @Test
    void anotherPostgresIsNotTakenUnlessAllServersAreIt() {
        answer(two, 8, false, 5);
        assertThat(succession.choose(both, null, new Lineage(7, 1))).isNull();
        answer(one, 8, true, 5);
        assertThat(succession.choose(both, null, new Lineage(7, 1))).isSameAs(two);
    }

    private void answer(Server server, long system, boolean standby, long timeline) {
        server.recordState(++clock, new ServerState(system, standby, timeline, 0, 0, Duration.ZERO, false, Fence.NONE));
    }
}
