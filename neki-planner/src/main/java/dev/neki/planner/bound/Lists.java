package dev.neki.planner.bound;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Maps the lists and optional parts of nodes. Streams would cost several stack frames for each level of a tree. */
public final class Lists {
    private Lists() {}

    /** Returns the list itself if no item changes, so that a rewrite which finds nothing to do copies nothing. */
    @SuppressWarnings("ReferenceEquality") // Comparing whole subtrees would cost more than it saves.
    public static <T> List<T> map(List<T> items, UnaryOperator<T> rewrite) {
        List<T> result = null;
        for (int index = 0; index < items.size(); index++) {
            T mapped = rewrite.apply(items.get(index));
            if (mapped != items.get(index)) {
                result = result == null ? new ArrayList<>(items) : result;
                result.set(index, mapped);
            }
        }
        return result == null ? items : Collections.unmodifiableList(result);
    }

    public static <T, R> List<R> of(List<T> items, Function<T, R> part) {
        List<R> result = new ArrayList<>(items.size());
        for (T item : items) {
            result.add(part.apply(item));
        }
        return Collections.unmodifiableList(result);
    }

    public static <T> @Nullable T optional(@Nullable T item, UnaryOperator<T> rewrite) {
        return item == null ? null : rewrite.apply(item);
    }

    public static <T> List<T> concat(List<T> first, List<T> second) {
        List<T> result = new ArrayList<>(first);
        result.addAll(second);
        return Collections.unmodifiableList(result);
    }
}
