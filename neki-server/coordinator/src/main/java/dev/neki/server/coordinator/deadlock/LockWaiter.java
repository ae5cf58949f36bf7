package dev.neki.server.coordinator.deadlock;

import dev.neki.pgwire.Diagnostic;

/** A transaction as the deadlock detector sees it. Any thread may call it. */
public interface LockWaiter {
    /** Identifies its session in the whole cluster. */
    public long owner();

    /** Whether one of its requests has been outstanding for {@code deadlock_timeout}. */
    boolean isStuck();

    /** Fails its running statement with this error. */
    public void cancel(Diagnostic reason);
}
