package dev.neki.server.coordinator.transaction;

import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.connection.StatementMonitor;
import dev.neki.server.coordinator.stream.ShardStream;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The calls that one statement has made, itself or through the statements that run inside it. */
final class CallHistory {
    private final @Nullable CallHistory ofCaller;
    private final List<ShardStream> writes = new ArrayList<>();
    private final List<ShardStream> open = new ArrayList<>();
    private final Set<ShardId> used = new HashSet<>();
    private final Set<ShardId> written = new HashSet<>();
    private boolean wrote;
    private boolean unrepeatable;
    private int calls;
    private int forgetAt;

    CallHistory(@Nullable CallHistory ofCaller) {
        this.ofCaller = ofCaller;
    }

    void add(ShardStream stream) {
        calls++;
        used.add(stream.call().shard());
        if (open.size() >= forgetAt) {
            forgetFinished();
        }
        open.add(stream);
        if (stream.call().is(Trait.WRITES)) {
            writes.add(stream);
            written.add(stream.call().shard());
        }
        if (ofCaller != null) {
            ofCaller.add(stream);
        }
    }

    /** Takes note of a shard that has run a call without a stream. */
    void addUsed(ShardId shard) {
        used.add(shard);
    }

    /** Drops the streams that have ended, so that a statement with very many calls needs bounded memory. */
    private void forgetFinished() {
        open.removeIf(ShardStream::isClosed);
        wrote |= writes.removeIf(write -> write.isClosed() && !write.isRunning() && !write.wasRejectedAsStale());
        forgetAt = 2 * open.size();
    }

    /** Takes note of a write that is not among the calls, since it runs outside the transaction. */
    void markWritten() {
        wrote = true;
    }

    /** A write that was rejected as stale does not count. */
    boolean mayHaveWritten() {
        return wrote || !writes.stream().allMatch(ShardStream::wasRejectedAsStale);
    }

    void forbidRepeat() {
        unrepeatable = true;
        if (ofCaller != null) {
            ofCaller.forbidRepeat();
        }
    }

    boolean isUnrepeatable() {
        return unrepeatable;
    }

    int calls() {
        return calls;
    }

    Set<ShardId> used() {
        return Collections.unmodifiableSet(used);
    }

    Set<ShardId> written() {
        return Set.copyOf(written);
    }

    void closeAll() {
        open.forEach(ShardStream::close);
    }

    void awaitWrites(StatementMonitor monitor) {
        if (!writes.isEmpty()) {
            monitor.await(() -> writes.stream().noneMatch(ShardStream::isRunning));
        }
    }
}
