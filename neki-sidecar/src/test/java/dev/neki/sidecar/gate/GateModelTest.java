package dev.neki.sidecar.gate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.TableSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class GateModelTest {
    private record Visit(boolean commits, int arrival, CompletableFuture<Lease> lease) {}

    /** The kinds never mix, and nobody enters while one of the other kind has waited through two changes of turn. */
    @Test
    void keepsTheKindsApartAndStarvesNeither() {
        Random random = new Random(1);
        Gate gate = new Gate("shard1", Limits.DEFAULT);
        List<Visit> visits = new ArrayList<>();
        int contention = 0;
        boolean committing = false;
        for (int step = 0; step < 5000; step++) {
            List<Visit> inside =
                    visits.stream().filter(visit -> visit.lease().isDone()).toList();
            assertThat(inside).allMatch(visit -> visit.commits() == gate.holds(Request.Wait.COMMITTERS, TableSet.ALL));
            assertThat(inside.isEmpty()).isEqualTo(visits.isEmpty());
            contention += committing == gate.holds(Request.Wait.COMMITTERS, TableSet.ALL) ? 0 : 1;
            committing = gate.holds(Request.Wait.COMMITTERS, TableSet.ALL);
            int now = contention;
            assertThat(visits).allMatch(visit -> visit.lease().isDone() || now - visit.arrival() < 2);
            if (inside.isEmpty() || (visits.size() < 20 && random.nextBoolean())) {
                boolean commits = random.nextBoolean();
                visits.add(new Visit(commits, contention, gate.enter(commits ? "neki:" + step : null, TableSet.ALL)));
            } else {
                Visit leaving = inside.get(random.nextInt(inside.size()));
                visits.remove(leaving);
                assertThat(leaving.lease().join().release()).isCompletedWithValue(true);
            }
        }
        assertThat(contention).isGreaterThan(100);
    }
}
