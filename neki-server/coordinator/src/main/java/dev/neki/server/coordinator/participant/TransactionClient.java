package dev.neki.server.coordinator.participant;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.replica.ReplicaReads;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What a transaction needs from the session that it belongs to. */
public interface TransactionClient {
    public Login login();

    /** Returns the settings that hold outside the transaction. */
    Settings settings();

    /** Whether the session has set {@code __neki.fanout} to {@code single}. */
    boolean isLimitedToOneShard();

    /** Returns the settings for a read on a replica, or null if the session's reads may not go there now. */
    @Nullable
    Settings replicaSettings();

    ReplicaReads replicaReads();

    /** Returns the characteristics that a transaction starts with. */
    Characteristics defaults();

    /**
     * Returns an epoch, at least a shard's, in which all that the transaction has planned in an earlier one still holds. It is
     * called on a thread of its own, and may block.
     */
    default OptionalLong renewEpoch(long planned, long ofShard) {
        return OptionalLong.empty();
    }

    /** Returns the shards of the session's database, which leaves out spares. It may block. */
    List<ShardId> shards();

    /** Whether the database has a publication, so that a change stream may need the order of the writes. It must not block. */
    default boolean isPublished() {
        return false;
    }

    boolean standardConformingStrings();

    /** Returns how long a request waits before anybody looks for a deadlock. Any thread may call it. */
    public Duration deadlockTimeout();

    /** Returns {@code lock_timeout}, which is zero for none. */
    public Duration lockTimeout();

    /** Returns a shard's OID for a type that the user has defined. It may block. */
    int typeOnShard(ShardId shard, int oid);

    /** Takes a shard's notice, on the event loop. */
    void notice(Diagnostic notice);

    /** Takes a notice that a shard has sent while it described a statement. Each shard that parses that will send it again. */
    default void noticeOfParsing(Diagnostic notice) {
        notice(notice);
    }

    /** Takes a borrowed NotificationResponse, on the event loop. */
    void notification(ByteBuf buffer, int offset, int length);

    /** Reports, on the event loop, the loss of a pinned connection, whose state cannot be restored. */
    void stateLost(Diagnostic cause);
}
