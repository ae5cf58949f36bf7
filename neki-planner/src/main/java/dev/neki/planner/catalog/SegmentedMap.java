package dev.neki.planner.catalog;

import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A hash map that is cheap to copy, so that a catalog can be made from the one before it. A copy shares its original's segments,
 * and duplicates one only when it first changes it. Not thread-safe while it is being changed.
 */
public final class SegmentedMap<K, V> extends AbstractMap<K, V> {
    private static final int SEGMENT_BITS = 8;

    private final List<Map<K, V>> segments;
    private final BitSet owned = new BitSet();

    public SegmentedMap() {
        segments = new ArrayList<>(Collections.nCopies(1 << SEGMENT_BITS, Collections.emptyMap()));
    }

    /** Copies a map that will never be changed again. */
    public SegmentedMap(SegmentedMap<K, V> original) {
        segments = new ArrayList<>(original.segments);
    }

    @Override
    public @Nullable V get(Object key) {
        return segments.get(segmentOf(key)).get(key);
    }

    @Override
    public boolean containsKey(Object key) {
        return segments.get(segmentOf(key)).containsKey(key);
    }

    @Override
    public @Nullable V put(K key, V value) {
        return ownSegment(key).put(key, value);
    }

    @Override
    public @Nullable V remove(Object key) {
        return containsKey(key) ? ownSegment(key).remove(key) : null;
    }

    /** Returns a view through which the map cannot be changed. */
    @Override
    public Set<Entry<K, V>> entrySet() {
        return new AbstractSet<>() {
            @Override
            public Iterator<Entry<K, V>> iterator() {
                return segments.stream()
                        .flatMap(segment -> Collections.unmodifiableMap(segment).entrySet().stream())
                        .iterator();
            }

            @Override
            public int size() {
                return segments.stream().mapToInt(Map::size).sum();
            }
        };
    }

    private Map<K, V> ownSegment(Object key) {
        int index = segmentOf(key);
        if (!owned.get(index)) {
            owned.set(index);
            segments.set(index, new HashMap<>(segments.get(index)));
        }
        return segments.get(index);
    }

    /** It takes the high bits of a mixed hash, since a segment's own table goes by the low ones. */
    private static int segmentOf(Object key) {
        return (key.hashCode() * 0x9E37_79B1) >>> (Integer.SIZE - SEGMENT_BITS);
    }
}
