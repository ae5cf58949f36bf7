package dev.neki.server.plpgsql;

import org.jspecify.annotations.Nullable;

/**
 * Where control goes after a step.
 *
 * @param label the block or the loop that an EXIT or a CONTINUE names, or null for the innermost loop
 */
record Flow(Kind kind, @Nullable String label) {
    static final Flow NEXT = new Flow(Kind.NEXT, null);
    static final Flow RETURN = new Flow(Kind.RETURN, null);

    /** The ways to leave a step. */
    enum Kind {
        NEXT,
        EXIT,
        CONTINUE,
        RETURN
    }

    boolean goesOn() {
        return kind == Kind.NEXT;
    }

    /** Whether a loop with this label ends or repeats on it, rather than pass it on. */
    boolean concernsLoop(@Nullable String loop) {
        return kind != Kind.RETURN && (label == null || label.equals(loop));
    }

    /** Returns the flow after a block that has ended with this one. */
    Flow afterBlock(@Nullable String block) {
        return kind == Kind.EXIT && label != null && label.equals(block) ? NEXT : this;
    }
}
