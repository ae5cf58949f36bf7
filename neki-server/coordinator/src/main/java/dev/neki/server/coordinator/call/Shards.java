package dev.neki.server.coordinator.call;

import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/**
 * The client's transaction, as one statement sees it.
 *
 * <p>Calls run as the client's role, with its settings. The transaction begins on each shard as it is first used, and
 * ends on all of them atomically. Calls to one shard run in the order in which they are started, and calls to different
 * shards run at the same time. When one fails, every wait throws that first error; let it pass, and the session undoes
 * the statement. A call that finds the plan out of date throws an exception that makes the session plan again.
 */
public interface Shards {
    /** Starts a call and returns at once. It takes a snapshot of its own, unless {@link #holdSnapshot} is in force. */
    ShardRows start(ShardCall call);

    /** Runs a call to its end. */
    default ShardResult run(ShardCall call) {
        return start(call).collect();
    }

    /** Runs calls at the same time to their ends, and returns their results in the same order. */
    default List<ShardResult> runAll(List<ShardCall> calls) {
        return calls.stream().map(this::start).toList().stream()
                .map(ShardRows::collect)
                .toList();
    }

    /**
     * Opens SELECTs so that they see each transaction whole or not at all. Each one starts to produce rows when it is
     * first read or {@linkplain ShardRows#prefetch prefetched}, and they may be read in any order.
     */
    List<ShardRows> openTogether(List<ShardCall> reads);

    /**
     * Binds one write on several shards. The result runs it, so that it sees each transaction whole or not at all, and
     * returns when the writes are done and only their rows are left to read.
     *
     * @param calls each has {@link ShardCall.Trait#SIGNALS_START}, unless {@link #hasTransactionSnapshot}
     */
    Supplier<List<ShardRows>> writeTogether(List<ShardCall> calls);

    /**
     * Makes all later calls of this statement on these shards share one snapshot, for a read that learns its keys
     * late. Call it before any other call, and never in a statement that writes or locks rows.
     *
     * @return false if that cannot be done, which is in a READ COMMITTED transaction that spans statements
     */
    boolean holdSnapshot(Collection<ShardId> shards);

    /** Whether the statement's own reads run under a held snapshot that no other call has. */
    boolean hasEarlierSnapshot();

    /** If the statement is in a SECURITY DEFINER routine, has a setting of the router's emptied when the routine ends. */
    void hideFromCaller(ShardId shard, String setting);

    /** Blocks until one of these streams has rows or has ended, and returns it. Ready streams are served round-robin.
     */
    ShardRows awaitAny(List<ShardRows> streams);

    /** Starts a {@code COPY … FROM STDIN}. The shard takes no other call until it is finished. */
    ShardCopy copyIn(ShardCall script);

    /**
     * Takes the table locks of a statement, without running it and whatever the client's privileges. The next call then
     * finds out whether the schema changed before they were granted, which a simple query cannot do for its own locks.
     */
    void lockFor(ShardId shard, String sql);

    /** Checks out connections to these shards in shard order, so that statements cannot deadlock on a small pool. */
    void connect(Collection<ShardId> shards);

    /** Returns one of these shards, and if it can one that the transaction already uses. */
    ShardId preferred(List<ShardId> candidates);

    /** Whether one snapshot holds for the whole transaction: REPEATABLE READ or SERIALIZABLE. */
    boolean hasTransactionSnapshot();

    /** Whether the transaction is SERIALIZABLE. */
    boolean isSerializable();

    /** Returns how many calls the statement has made. */
    int calls();

    /** Returns the shards to which the statement has sent a call that may change data. */
    Set<ShardId> written();

    /** Commits what a statement that is a whole transaction has done so far, and gives its connections back. */
    void commitSoFar();

    /** Returns the statements, such as SET CONSTRAINTS, that hold for the transaction on every shard, in their order. */
    List<String> replayed();

    /** Whether the transaction is READ ONLY. */
    boolean isReadOnly();

    /** Returns {@code standard_conforming_strings} as the shards have it, for a caller that rewrites a call's SQL. */
    boolean standardConformingStrings();

    /** Returns the transaction's one hook of this type, making it if need be. */
    <T extends TransactionHook> T hook(Class<T> type, Supplier<T> initial);
}
