package dev.neki.server.engine.context;

import dev.neki.server.coordinator.snapshot.HeldSnapshot;
import org.jspecify.annotations.Nullable;

/**
 * How a statement is called, as far as the caller knows it beforehand.
 *
 * @param caller the frame of the statement that this one is nested in, or null for one of the client's
 * @param wholeTransaction whether the statement is all of its transaction
 * @param snapshot that of the statement whose STABLE routine this one belongs to, or null
 * @param drained whether its rows are read to their end before any other statement runs
 *
 */
public record Invocation(
        @Nullable Frame caller,
        boolean wholeTransaction,
        boolean drained,
        Origin origin,
        @Nullable HeldSnapshot snapshot) {
    private static final Invocation AUTOCOMMIT = new Invocation(null, true, true, Origin.CLIENT);

    /** Who has written a statement. Only the client's own are counted in the statistics. */
    public enum Origin {
        CLIENT,
        /** The router has rewritten one of the client's, whose {@link Routing} still applies. */
        REWRITTEN,
        /** It is a step of the router's own, which goes wherever it must. */
        ROUTER,
        /** It is such a step, and a write that goes row by row. */
        ROUTER_BY_ROWS
    }

    public Invocation(@Nullable Frame caller, boolean wholeTransaction, boolean drained, Origin origin) {
        this(caller, wholeTransaction, drained, origin, null);
    }

    /** Returns this invocation for a statement that reads under a held snapshot, or takes its own if that is null. */
    public Invocation under(@Nullable HeldSnapshot held) {
        return new Invocation(caller, wholeTransaction, drained, origin, held);
    }

    /** Whether the client's routing does not apply. */
    public boolean internal() {
        return origin == Origin.ROUTER || origin == Origin.ROUTER_BY_ROWS;
    }

    /** Returns the invocation of a statement that no other encloses. */
    public static Invocation top(boolean wholeTransaction, boolean drained) {
        return wholeTransaction && drained
                ? AUTOCOMMIT
                : new Invocation(null, wholeTransaction, drained, Origin.CLIENT);
    }
}
