package dev.neki.server.workflows.stream.merge;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one transaction has done on one shard. Its {@link ShardLog} fills it in.
 *
 * <p>It takes its last lock before {@code ready}, and releases its locks after {@code done}. So it can depend on another part on
 * its shard only if that one is done before it is ready.
 */
final class Part {
    final ShardLog log;

    /** The offsets of its entries in the log's spool. */
    final long start;

    long end;
    int xid;

    /** The LSN of its PREPARE, or else of its commit. */
    long ready;

    /** The LSN of its commit. */
    long done;

    /** The time of its commit, by the shard's clock, in microseconds since 2000. */
    long time;

    /** The time that its router has logged just before the commit, by the authoritative shard's clock, or 0. */
    long stamp;

    /** The index, among its round's cuts, of the first that shows it. */
    int cut;

    /** How many of its entries a consumer may get. */
    long changes;

    /** The key of the two-phase commit that it belongs to. */
    @Nullable
    String key;

    /** Whether it has stored the decision of that commit. */
    boolean decides;

    /** The rest of its Origin message, if it has come from another server. */
    byte @Nullable [] origin;

    /** False for a message that was logged outside any transaction. */
    boolean transactional = true;

    /** The reference tables that it has created, whose first rows may come before their mark. */
    List<Long> createdCopies = List.of();

    Part(ShardLog log, long start) {
        this.log = log;
        this.start = start;
        this.end = start;
    }
}
