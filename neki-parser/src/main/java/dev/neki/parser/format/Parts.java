package dev.neki.parser.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;

/** Parts in a row, searched by their keys and cut without being copied. */
record Parts(List<Part> list) {
    int size() {
        return list.size();
    }

    boolean isEmpty() {
        return list.isEmpty();
    }

    Part get(int index) {
        return list.get(index);
    }

    /** Returns the key at an index, which is empty beyond either end. */
    String key(int index) {
        return index < 0 || index >= size() ? "" : get(index).key();
    }

    boolean is(int index, String... keys) {
        return List.of(keys).contains(key(index));
    }

    /** Returns the first index from one on that has one of the keys, or the size. */
    int find(int from, Set<String> keys) {
        int index = Math.min(from, size());
        while (index < size() && !keys.contains(key(index))) {
            index++;
        }
        return index;
    }

    boolean has(String key) {
        return find(0, Set.of(key)) < size();
    }

    Parts upTo(int end) {
        return new Parts(list.subList(0, Math.min(end, size())));
    }

    Parts from(int start) {
        return new Parts(list.subList(Math.min(start, size()), size()));
    }

    /** Cuts before each index, other than the first, that passes a test. The test sees them in order. */
    List<Parts> cutBefore(IntPredicate starts) {
        List<Parts> pieces = new ArrayList<>();
        int start = 0;
        for (int index = 1; index <= size(); index++) {
            if (index == size() || starts.test(index)) {
                pieces.add(new Parts(list.subList(start, index)));
                start = index;
            }
        }
        return pieces;
    }

    /** Cuts after each separator. */
    List<Parts> cutAfter(String separator) {
        return cutBefore(index -> is(index - 1, separator));
    }
}
