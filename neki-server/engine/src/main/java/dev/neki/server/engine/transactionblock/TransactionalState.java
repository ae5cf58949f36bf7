package dev.neki.server.engine.transactionblock;

/**
 * A part of a session that follows its transaction, as settings, portals and the work on the shards do. To have some new
 * state undone by ROLLBACK TO SAVEPOINT and by failed subtransactions, implement this and add it to {@link
 * TransactionalStates}.
 *
 * <p>The session's thread calls it. That may be the event loop, but {@link #beforeCommit} and {@link #afterEnd} are called
 * there only while {@link #endsAtOnce} holds.
 */
public interface TransactionalState {
    /** The state at a savepoint. */
    interface Mark {
        /** The mark of state that no savepoint undoes. */
        Mark NONE = () -> {};

        /** Undoes everything since the savepoint. It may be called more than once. */
        void rollBack();

        /** Forgets the savepoint and those inside it, and keeps what has been done since. */
        default void release() {}
    }

    /** Returns the present state, for a savepoint. */
    default Mark mark() {
        return Mark.NONE;
    }

    /** Hears that a statement has arrived or is running. It may hear of one several times. */
    default void onStatement() {}

    /** Whether the transaction's end would not block here. */
    default boolean endsAtOnce() {
        return true;
    }

    /** Does the last work inside the transaction. If it throws, the transaction is rolled back. */
    default void beforeCommit() {}

    /** Lets go of the calls that are still open, before the shards roll back. */
    default void beforeRollback() {}

    /** Hears that the transaction is over on the shards. */
    void afterEnd(boolean committed);

    /** Hears that the shards have rolled back a transaction's first statement, which will run again. */
    default void afterRestart() {}
}
