package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.transaction.Transaction;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Lets another thread fail whatever a workflow is waiting for on the shards. */
final class Interruptions {
    private final Set<Transaction> open = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Diagnostic ended;

    void opened(Transaction transaction) {
        open.add(transaction);
        check();
    }

    void closed(Transaction transaction) {
        open.remove(transaction);
    }

    /** Fails the transactions that are open now. */
    void interrupt(Diagnostic reason) {
        open.forEach(transaction -> transaction.cancel(reason));
    }

    /** Fails them and all later ones. */
    void end(Diagnostic reason) {
        ended = reason;
        interrupt(reason);
    }

    boolean hasEnded() {
        return ended != null;
    }

    void check() {
        Diagnostic reason = ended;
        if (reason != null) {
            throw reason.toException();
        }
    }
}
