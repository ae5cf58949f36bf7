package dev.neki.topology;

import java.util.Arrays;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A shard group's key ranges as a lookup table. Positions are signed, so hashes are shifted to keep their order. */
public final class ShardMap {
    private final long[] starts;
    private final List<ShardId> owners;
    private final List<ShardId> shards;

    /** Takes the ranges' ascending starts, the first being {@code Long.MIN_VALUE}, and the shard of each. */
    ShardMap(long[] starts, List<ShardId> owners) {
        this.starts = starts;
        this.owners = List.copyOf(owners);
        this.shards = owners.stream().distinct().sorted().toList();
    }

    /** Gives each shard an equal range of positions. */
    static ShardMap even(List<ShardId> shards) {
        long[] starts = new long[shards.size()];
        Arrays.setAll(starts, index -> Long.MIN_VALUE + index * Long.divideUnsigned(-1, shards.size()));
        return new ShardMap(starts, shards);
    }

    /** Returns the position of a hash, which counts as unsigned. */
    static long unsigned(long hash) {
        return hash ^ Long.MIN_VALUE;
    }

    /** Returns the shards that own a range, sorted and without repeats. */
    public List<ShardId> shards() {
        return shards;
    }

    /** Returns the shards that own some position in one of the two maps and not in the other, sorted. */
    public List<ShardId> shardsChangedIn(ShardMap other) {
        return Stream.concat(shardsLosingIn(other).stream(), other.shardsLosingIn(this).stream())
                .distinct()
                .sorted()
                .toList();
    }

    /** Returns the shards that own some position here and not in the other map, sorted. */
    public List<ShardId> shardsLosingIn(ShardMap other) {
        return LongStream.concat(Arrays.stream(starts), Arrays.stream(other.starts))
                .filter(start -> !shardAt(start).equals(other.shardAt(start)))
                .mapToObj(this::shardAt)
                .distinct()
                .sorted()
                .toList();
    }

    /** Returns the ranges as text, which is equal for equal maps. */
    public String describe() {
        return Arrays.toString(starts) + owners;
    }

    /** Returns each range's owner by its start. */
    public SortedMap<Long, ShardId> ranges() {
        SortedMap<Long, ShardId> ranges = new TreeMap<>();
        IntStream.range(0, starts.length).forEach(range -> ranges.put(starts[range], owners.get(range)));
        return ranges;
    }

    ShardId shardAt(long position) {
        return owners.get(rangeAt(position));
    }

    List<ShardId> shardsBetween(long low, long high) {
        if (low > high) {
            return List.of();
        }
        return owners.subList(rangeAt(low), rangeAt(high) + 1).stream()
                .distinct()
                .sorted()
                .toList();
    }

    private int rangeAt(long position) {
        int found = Arrays.binarySearch(starts, position);
        return found >= 0 ? found : -found - 2;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof ShardMap that && Arrays.equals(starts, that.starts) && owners.equals(that.owners);
    }

    @Override
    public int hashCode() {
        return 31 * Arrays.hashCode(starts) + owners.hashCode();
    }

    @Override
    public String toString() {
        return owners.toString();
    }
}
