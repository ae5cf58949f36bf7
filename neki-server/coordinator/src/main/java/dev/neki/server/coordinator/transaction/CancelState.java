package dev.neki.server.coordinator.transaction;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.connection.StatementMonitor;
import dev.neki.server.coordinator.participant.Cancellation;
import dev.neki.server.coordinator.participant.Participants;
import dev.neki.server.coordinator.participant.SessionContext;
import org.jspecify.annotations.Nullable;

/** What a cancel or a timeout does to a session's running statement, which depends on how far its transaction has got. */
public final class CancelState {
    private final SessionContext session;
    private final StatementMonitor monitor;
    private final Participants participants;
    private volatile boolean deciding;
    private volatile boolean committedEarly;
    private volatile boolean hasHadSavepoint;
    private volatile boolean commitsDirectly;
    private volatile @Nullable PostgresException canceled;
    private volatile @Nullable PostgresException lastCancel;

    CancelState(SessionContext session, Participants participants) {
        this.session = session;
        this.monitor = session.monitor();
        this.participants = participants;
    }

    /**
     * Fails the running statement with this error, and stops its work on every shard. Any thread may call it. A commit
     * that has begun goes on, unless it is waiting for a lock.
     */
    void cancel(Diagnostic reason) {
        if (committedEarly) {
            return;
        }
        PostgresException failure = reason.toException();
        lastCancel = failure;
        if (monitor.failure() == null) {
            canceled = failure;
        }
        monitor.fail(failure);
        if (!deciding) {
            participants.cancel(new Cancellation(session, hasHadSavepoint, commitsDirectly));
        } else if (isStuck()) {
            participants.cancelCommit();
        }
    }

    /** Says whether the request that {@link DirectCalls} sends next is a write that commits by itself. */
    void setCommitsDirectly(boolean commits) {
        commitsDirectly = commits;
    }

    /** Returns the error of the session's latest {@link #cancel}, which no rollback clears. Each call makes a new one. */
    public @Nullable PostgresException lastCancel() {
        return lastCancel;
    }

    /**
     * Clears a {@link #cancel} that arrived after its statement had ended. If it may have stopped other work of the
     * transaction, such as a cursor that reads ahead, this returns the error instead, and the caller must raise it.
     */
    public @Nullable PostgresException takeLateCancel() {
        PostgresException failure = monitor.failure();
        if (failure == null || !(failure.equals(canceled) || failure.sqlState().equals(SqlState.QUERY_CANCELED))) {
            return null;
        }
        if (!participants.areIdle()
                || participants.enlisted().stream()
                        .anyMatch(participant -> participant.connection().isAborted())) {
            return failure;
        }
        monitor.clear();
        return null;
    }

    boolean isStuck() {
        return participants.haveWaited(session.client().deadlockTimeout());
    }

    void noteSavepoint() {
        hasHadSavepoint = true;
    }

    /** Takes note that the commit has begun. */
    void noteDeciding() {
        deciding = true;
    }

    /** Passes the last point at which a cancel rolls the transaction back. */
    void beginDeciding() {
        noteDeciding();
        monitor.throwIfFailed();
    }

    /** Takes note that the statement has committed while it still runs. No cancel may fail it any more. */
    void markCommitted() {
        committedEarly = true;
        participants.dropAll();
        monitor.clear();
    }

    /** Prepares for the session's next transaction. */
    void reset() {
        deciding = false;
        committedEarly = false;
        hasHadSavepoint = false;
        commitsDirectly = false;
    }
}
