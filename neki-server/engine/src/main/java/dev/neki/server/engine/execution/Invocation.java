package dev.neki.server.engine.execution;

import org.jspecify.annotations.Nullable;

/**
 * How a statement is called, as far as the caller knows it beforehand.
 *
 * @param caller the frame of the statement that this one is nested in, or null for one of the client's
 * @param wholeTransaction whether the statement is all of its transaction
 * @param drained whether its rows are read to their end before any other statement runs
 * @param internal whether the router has written it. Such a statement is left out of the statistics, and the client's
 *     {@link Routing} does not apply to it
 */
public record Invocation(@Nullable Frame caller, boolean wholeTransaction, boolean drained, boolean internal) {
    private static final Invocation AUTOCOMMIT = new Invocation(null, true, true, false);

    /** Returns the invocation of a statement that no other encloses. */
    public static Invocation top(boolean wholeTransaction, boolean drained) {
        return wholeTransaction && drained ? AUTOCOMMIT : new Invocation(null, wholeTransaction, drained, false);
    }
}
