package dev.neki.planner.bind;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import java.util.List;
import java.util.function.Supplier;

/**
 * A bound FROM item, or several.
 *
 * @param rows builds the tree. Call it when the whole query level is bound, since a later clause can add a column.
 * @param sources the names in it. The last one has all the columns of a single item.
 * @param pad tells it that an outer join fills it with nulls
 */
record FromClause(Supplier<Rel> rows, List<Source> sources, Runnable pad) {
    static final FromClause NONE = new FromClause(() -> Rel.Values.ONE_ROW, List.of(), () -> {});

    /** Returns each row of one side with each of the other. */
    static Rel join(Rel left, Rel right) {
        return left.equals(Rel.Values.ONE_ROW) ? right : new Rel.Join(Rel.Join.Kind.INNER, left, right, Scalar.TRUE);
    }

    List<Integer> lockable() {
        return sources.stream()
                .flatMap(source -> source.lockable().stream())
                .distinct()
                .toList();
    }
}
