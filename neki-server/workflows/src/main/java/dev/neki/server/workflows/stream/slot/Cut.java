package dev.neki.server.workflows.stream.slot;

import static java.util.Objects.requireNonNull;

import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;

/**
 * One snapshot of all shards of a database, which shows each transaction whole or not at all. The cuts of a database form one
 * series, which all its slots share, so a transaction has the same position in each of them.
 *
 * @param number the clock's time when it was stored, so that none is used again after a failover has lost some
 * @param moves the count of commits that had moved rows, among which is each that has added or removed shards
 * @param shards by name: the members, and those that have left since the previous cut
 */
public record Cut(long number, long moves, Map<String, Shard> shards) {
    /**
     * A shard's part of the cut.
     *
     * @param snapshot the text of {@code pg_current_snapshot()}
     * @param end an LSN after every commit that the snapshot shows
     * @param skew by how many microseconds its clock is known to be ahead of the authoritative shard's
     * @param member whether the topology had the shard
     */
    public record Shard(String snapshot, long end, long timeline, long skew, boolean member) {}

    /** Returns all shards whose logs may have changes that this cut is the first to show. */
    public List<ShardId> sources() {
        return shards.keySet().stream().map(ShardId::new).sorted().toList();
    }

    /** Returns the shards that the topology had. */
    public List<ShardId> members() {
        return sources().stream().filter(shard -> of(shard).member()).toList();
    }

    /** Returns the part of one of the {@link #sources}. */
    public Shard of(ShardId shard) {
        return requireNonNull(shards.get(shard.name()));
    }

    /** Returns how much WAL the shards have written since an earlier cut, in bytes. */
    public long bytesSince(Cut earlier) {
        return shards.entrySet().stream()
                .mapToLong(shard -> shard.getValue().end()
                        - earlier.shards()
                                .getOrDefault(shard.getKey(), shard.getValue())
                                .end())
                .sum();
    }

    /** Whether no transaction has ended on any shard between two cuts. */
    public boolean showsTheSameAs(Cut other) {
        return sources().equals(other.sources())
                && sources().stream()
                        .allMatch(shard ->
                                of(shard).snapshot().equals(other.of(shard).snapshot()));
    }
}
