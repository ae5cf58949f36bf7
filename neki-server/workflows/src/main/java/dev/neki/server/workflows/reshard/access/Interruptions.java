package dev.neki.server.workflows.reshard.access;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.transaction.Transaction;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Tracks a workflow's open transactions, so that another thread can cancel them. */
public final class Interruptions {
    private final Set<Transaction> open = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Diagnostic ended;

    void opened(Transaction transaction) {
        open.add(transaction);
        check();
    }

    void closed(Transaction transaction) {
        open.remove(transaction);
    }

    /** Cancels the transactions that are open now. */
    public void interrupt(Diagnostic reason) {
        open.forEach(transaction -> transaction.cancel(reason));
    }

    /** Cancels the open transactions, and every one that begins later. */
    public void end(Diagnostic reason) {
        ended = reason;
        interrupt(reason);
    }

    public boolean hasEnded() {
        return ended != null;
    }

    public void check() {
        Diagnostic reason = ended;
        if (reason != null) {
            throw reason.toException();
        }
    }
}
