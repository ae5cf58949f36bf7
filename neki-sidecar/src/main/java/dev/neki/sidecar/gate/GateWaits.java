package dev.neki.sidecar.gate;

import dev.neki.sidecar.GateStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Counts the waits at one gate. Any thread may call it. */
final class GateWaits {
    private GateStatistics totals = GateStatistics.NONE;

    /** Counts a wait if the answer is not there yet, and returns that answer. */
    <T> CompletableFuture<T> count(CompletableFuture<T> answer) {
        if (!answer.isDone()) {
            long start = System.nanoTime();
            add(new GateStatistics(1, 1, 0, 0));
            var unused = answer.whenComplete((value, failure) ->
                    add(new GateStatistics(-1, 0, TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - start), 0)));
        }
        return answer;
    }

    void countTimeout() {
        add(new GateStatistics(0, 0, 0, 1));
    }

    synchronized GateStatistics totals() {
        return totals;
    }

    private synchronized void add(GateStatistics change) {
        totals = totals.plus(change);
    }
}
