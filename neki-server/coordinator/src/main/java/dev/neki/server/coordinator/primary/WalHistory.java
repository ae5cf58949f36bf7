package dev.neki.server.coordinator.primary;

import dev.neki.sidecar.ServerState;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Where a primary's WAL stood at recent moments, which turns a replica's position into a time. Times are nanoTime's. */
final class WalHistory {
    private static final int MAX_SAMPLES = 1024;

    private final Deque<Sample> samples = new ArrayDeque<>();

    private record Sample(long at, ServerState state) {}

    /**
     * How far a replica is.
     *
     * @param lag how long the primary has been ahead of it, as far as the probes show
     * @param completeAsOf it shows every commit that had been acknowledged by then, if there is such a moment
     */
    record Progress(Duration lag, OptionalLong completeAsOf) {}

    /** Records the result of a probe that was sent at that time. */
    void add(long sentAt, ServerState state) {
        if (samples.size() == MAX_SAMPLES) {
            samples.removeLast();
        }
        samples.addFirst(new Sample(sentAt, state));
    }

    void clear() {
        samples.clear();
    }

    /** Returns null if the replica is behind all that is remembered, so that its lag is unknown. */
    @Nullable
    Progress of(long replayed) {
        Sample reached = find(state -> state.position() <= replayed);
        if (reached == null) {
            return null;
        }
        Sample complete = find(state -> state.inserted() <= replayed);
        // A transaction that is still prepared may already have been reported to its client as committed, with the rest
        // left to recovery.
        return new Progress(
                Duration.ofNanos(samples.getFirst().at() - reached.at()),
                complete == null
                        ? OptionalLong.empty()
                        : OptionalLong.of(
                                complete.at() - complete.state().preparedAge().toNanos()));
    }

    private @Nullable Sample find(Predicate<ServerState> reached) {
        return samples.stream()
                .filter(sample -> reached.test(sample.state()))
                .findFirst()
                .orElse(null);
    }
}
