package dev.neki.server.engine.sequence;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What {@code currval} and {@code lastval} report in one session. Sequences are known by OID. */
final class SessionValues {
    private final Map<Integer, Long> current = new HashMap<>();
    private int lastSequence;
    private int unusedSequence;
    private long version;

    /** Takes the sequence whose current value the next {@code nextval} is to give again, or 0. */
    void setUnused(int sequence) {
        unusedSequence = sequence;
    }

    /** Returns that value, once. */
    Optional<Long> takeUnused(int sequence) {
        if (sequence != unusedSequence) {
            return Optional.empty();
        }
        unusedSequence = 0;
        return current(sequence);
    }

    void recordNextval(int sequence, long value) {
        current.put(sequence, value);
        lastSequence = sequence;
        version++;
    }

    void set(int sequence, long value) {
        current.put(sequence, value);
        version++;
    }

    /** Returns a number that grows with each change. */
    long version() {
        return version;
    }

    /** Returns the sequences that have a value. */
    Set<Integer> sequences() {
        return current.keySet();
    }

    Optional<Long> current(int sequence) {
        return Optional.ofNullable(current.get(sequence));
    }

    /** Returns the sequence of the last {@code nextval}, or 0. */
    int lastSequence() {
        return lastSequence;
    }
}
