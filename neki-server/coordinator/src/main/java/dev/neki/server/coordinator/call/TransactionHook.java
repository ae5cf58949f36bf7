package dev.neki.server.coordinator.call;

/** State that lasts as long as a transaction, and hears of its end. */
public interface TransactionHook {
    /** Does the last work inside the transaction. If it throws, the transaction is rolled back. */
    default void beforeCommit() {}

    /** Does the same after all hooks have done that, for work that later statements would wait for. */
    default void lastBeforeCommit() {}

    /** Hears that the transaction has gone back to a savepoint. It must not throw. */
    default void afterRollbackToSavepoint() {}

    /** Hears that the transaction is over on every shard. It must not throw. */
    default void afterEnd(boolean committed) {}
}
