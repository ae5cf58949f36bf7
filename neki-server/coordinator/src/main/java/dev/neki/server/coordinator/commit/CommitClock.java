package dev.neki.server.coordinator.commit;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The one clock by which the change stream orders the commits of all shards and all routers: that of the authoritative shard.
 *
 * <p>A time from here is above all that were given out before it was asked for. Where other routers may exist, that takes a
 * reading which was requested after the call, and all callers who wait meanwhile share the next one. A router that is alone
 * only has to count on from a recent reading. While the shard does not answer, every router does that and waits for nothing.
 */
public final class CommitClock {
    /** Microseconds since 2000, like the times in the WAL. */
    private static final String READ =
            "SELECT (extract(epoch FROM clock_timestamp() - '2000-01-01 00:00Z') * 1000000)::bigint";

    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Duration MAX_AGE_WHEN_ALONE = Duration.ofSeconds(1);

    private final Sidecars sidecars;
    private final ShardId authoritative;
    private @Nullable Reading latest;
    private @Nullable CompletableFuture<Void> pending;
    private boolean answers = true;
    private long lastGiven;

    /** The shard's time, at some moment between two values of {@link System#nanoTime}. */
    private record Reading(long micros, long requested, long received) {}

    public CommitClock(Sidecars sidecars, ShardId authoritative) {
        this.sidecars = sidecars;
        this.authoritative = authoritative;
    }

    /** Call it on the event loop, where it also completes. The result is empty if the shard has never answered. */
    CompletableFuture<OptionalLong> read(EventLoop loop, String database) {
        long maxAge = sidecars.of(authoritative).isShared() ? 0 : MAX_AGE_WHEN_ALONE.toNanos();
        return readNoOlderThan(System.nanoTime() - maxAge, loop, database);
    }

    private synchronized CompletableFuture<OptionalLong> readNoOlderThan(long oldest, EventLoop loop, String database) {
        if (latest != null && latest.requested() - oldest >= 0) {
            return completedFuture(next());
        }
        if (pending == null || pending.isDone()) {
            long requested = System.nanoTime();
            pending = InternalConnections.queryWithin(
                            PATIENCE, sidecars.of(authoritative), loop, database, READ, Bindings.NONE)
                    .thenAccept(result -> take(result, requested));
        }
        return answers && sidecars.directory().isServing(authoritative)
                ? pending.thenComposeAsync(done -> readNoOlderThan(oldest, loop, database), loop)
                : completedFuture(next());
    }

    private synchronized void take(Optional<ShardResult> result, long requested) {
        answers = result.isPresent();
        result.ifPresent(row -> latest = new Reading(Long.parseLong(row.value()), requested, System.nanoTime()));
    }

    private synchronized OptionalLong next() {
        if (latest == null) {
            return OptionalLong.empty();
        }
        long elapsed = TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - latest.received());
        lastGiven = Math.max(lastGiven + 1, latest.micros() + elapsed);
        return OptionalLong.of(lastGiven);
    }
}
