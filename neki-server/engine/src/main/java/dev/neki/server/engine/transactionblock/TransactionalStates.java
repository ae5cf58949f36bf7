package dev.neki.server.engine.transactionblock;

import com.google.common.collect.ObjectArrays;
import dev.neki.server.coordinator.participant.Savepoint;
import dev.neki.server.coordinator.transaction.Transaction;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Commits and undoes all of one session's state together: that in the router, and the transaction on the shards. */
public final class TransactionalStates {
    private final Transaction transaction;
    private final Set<Runnable> deferred = new LinkedHashSet<>();
    private TransactionalState[] states = {};

    public TransactionalStates(Transaction transaction) {
        this.transaction = transaction;
    }

    /** Adds states. They hear of everything in the order in which they were added. */
    public void add(TransactionalState... more) {
        states = ObjectArrays.concat(states, more, TransactionalState.class);
    }

    /** Has work run once if the transaction commits, before all else that a commit does. It may run statements. */
    public void defer(Runnable work) {
        deferred.add(work);
    }

    /** Makes a savepoint of everything. The shards hear of it with their next request. */
    public TransactionalState.Mark savepoint() {
        return savepoint(true);
    }

    /** Makes one by which a statement can be run again, and to which nobody returns after an error or a cancel. */
    public TransactionalState.Mark savepointOfStatement() {
        return savepoint(false);
    }

    private TransactionalState.Mark savepoint(boolean outlivesErrors) {
        List<TransactionalState.Mark> marks =
                Arrays.stream(states).map(TransactionalState::mark).toList();
        Savepoint onShards = outlivesErrors ? transaction.savepoint() : transaction.savepointOfStatement();
        return new TransactionalState.Mark() {
            @Override
            public void rollBack() {
                marks.forEach(TransactionalState.Mark::rollBack);
                transaction.rollBackTo(onShards);
            }

            @Override
            public void release() {
                marks.forEach(TransactionalState.Mark::release);
                transaction.release(onShards);
            }
        };
    }

    /** Runs work under a savepoint. If it or one of its calls fails, all that it has done is undone. */
    public <T> T inSubtransaction(Supplier<T> work) {
        TransactionalState.Mark savepoint = savepoint();
        try {
            T result = work.get();
            transaction.awaitCalls();
            savepoint.release();
            return result;
        } catch (RuntimeException failure) {
            savepoint.rollBack();
            savepoint.release();
            throw failure;
        }
    }

    /**
     * Undoes a transaction's first statement, so that it can run again.
     *
     * @param wholeTransaction whether that statement is all of the transaction; otherwise the settings and savepoints
     *     from before it stay
     */
    public void restart(boolean wholeTransaction) {
        deferred.clear();
        if (wholeTransaction) {
            transaction.rollBack();
        } else {
            transaction.startAgain();
        }
        for (TransactionalState state : states) {
            state.afterRestart();
        }
    }

    void onStatement() {
        for (TransactionalState state : states) {
            state.onStatement();
        }
    }

    /** Whether nothing in the router would block at the transaction's end. */
    boolean onlyShardsHaveWork() {
        for (TransactionalState state : states) {
            if (!state.endsAtOnce()) {
                return false;
            }
        }
        return deferred.isEmpty();
    }

    /** Commits, or rolls back. A commit that fails rolls back and throws. */
    void end(boolean commit) {
        boolean committed = false;
        try {
            if (commit) {
                while (!deferred.isEmpty()) {
                    Runnable work = deferred.iterator().next();
                    deferred.remove(work);
                    work.run();
                }
                for (TransactionalState state : states) {
                    state.beforeCommit();
                }
                transaction.commit();
                committed = true;
            }
        } finally {
            deferred.clear();
            if (!committed) {
                for (TransactionalState state : states) {
                    state.beforeRollback();
                }
                transaction.rollBack();
            }
            for (TransactionalState state : states) {
                state.afterEnd(committed);
            }
        }
    }
}
