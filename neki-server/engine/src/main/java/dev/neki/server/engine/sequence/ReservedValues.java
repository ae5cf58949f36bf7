package dev.neki.server.engine.sequence;

import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.SessionLocals;
import java.util.OptionalLong;

/**
 * Gives one session the values that its router has already reserved. Nothing here blocks or checks a privilege. A value is
 * looked at first and taken later, so that a statement which turns out to need the executor leaves no gap.
 */
public record ReservedValues(Sequences sequences, SessionLocals locals) {
    /** Returns what {@code nextval} would, if that needs no shard. */
    public OptionalLong peek(Schema schema, int sequence) {
        return sequences
                .cache(schema.database(), sequence)
                .blockFor(schema.identity())
                .peek();
    }

    /** Takes such a value as {@code nextval} does, unless another session has been faster. */
    public boolean take(Schema schema, int sequence, long value) {
        boolean taken = sequences
                .cache(schema.database(), sequence)
                .blockFor(schema.identity())
                .take(value);
        if (taken) {
            locals.get(SessionValues.class, SessionValues::new).recordNextval(sequence, value);
        }
        return taken;
    }

    /** Runs work in which the first {@code nextval} of a sequence gives the value that was last taken, and not used. */
    public void repeatingLast(int sequence, Runnable work) {
        SessionValues values = locals.get(SessionValues.class, SessionValues::new);
        values.setUnused(sequence);
        try {
            work.run();
        } finally {
            values.setUnused(0);
        }
    }
}
