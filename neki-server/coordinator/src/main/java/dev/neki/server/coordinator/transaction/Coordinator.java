package dev.neki.server.coordinator.transaction;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.HelperStatement;
import dev.neki.server.coordinator.commit.CommitClock;
import dev.neki.server.coordinator.commit.CommitRecovery;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.coordinator.deadlock.ContendedTables;
import dev.neki.server.coordinator.deadlock.WriteContentionQueue;
import dev.neki.server.coordinator.permit.ShardKeys;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.sidecar.Failures;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.function.Function;

/**
 * What all of a router's transactions share.
 *
 * @param authoritative the shard that has temporary tables and notifications, and so cannot prepare
 */
public record Coordinator(
        Sidecars sidecars,
        CommitRecovery recovery,
        ShardKeys keys,
        ShardId authoritative,
        HelperStatement.Parser helperParser,
        WriteContentionQueue contention,
        ContendedTables contendedTables,
        CommitClock clock) {
    public Coordinator(
            Sidecars sidecars,
            CommitRecovery recovery,
            ShardKeys keys,
            ShardId authoritative,
            HelperStatement.Parser helperParser) {
        this(
                sidecars,
                recovery,
                keys,
                authoritative,
                helperParser,
                new WriteContentionQueue(),
                new ContendedTables(),
                new CommitClock(sidecars, authoritative));
    }

    /** Returns the authoritative shard if it is among these and up, or else one that is up, if any is. */
    public ShardId serving(List<ShardId> candidates) {
        ShardId first = candidates.contains(authoritative) ? authoritative : candidates.getFirst();
        ShardDirectory directory = sidecars.directory();
        return candidates.size() == 1 || directory.isServing(first)
                ? first
                : candidates.stream().filter(directory::isServing).findFirst().orElse(first);
    }

    /**
     * Runs work that any of these shards can do on the {@link #serving} one, and on another if that turns out to be
     * down.
     */
    public <T> T onServing(List<ShardId> candidates, Function<ShardId, T> work) {
        ShardId first = serving(candidates);
        try {
            return work.apply(first);
        } catch (PostgresException failure) {
            if (candidates.size() == 1 || !Failures.isUnavailable(failure.diagnostic())) {
                throw failure;
            }
            sidecars.directory().shard(first).probe().join();
            ShardId second = serving(candidates);
            if (second.equals(first)) {
                throw failure;
            }
            return work.apply(second);
        }
    }
}
