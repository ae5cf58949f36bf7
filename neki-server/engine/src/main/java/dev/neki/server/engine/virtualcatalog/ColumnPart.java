package dev.neki.server.engine.virtualcatalog;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One shard's row of {@code pg_stats}, as {@code __neki.column_statistics} gives it.
 *
 * @param distinct as {@code n_distinct}: a negative number is a share of the rows
 * @param listsAllValues whether the column has no values but the most common ones
 * @param sortAs the array type as which the values can be sorted, if there is one
 */
record ColumnPart(
        String schema,
        String table,
        String column,
        boolean inherited,
        double rows,
        double nullFraction,
        int width,
        double distinct,
        @Nullable Double correlation,
        boolean listsAllValues,
        List<String> commonValues,
        List<Double> commonFrequencies,
        List<String> bounds,
        @Nullable String sortAs,
        @Nullable String collation) {
    /** Returns how much it counts beside the other shards' parts. Statistics outlive a TRUNCATE, which leaves no rows. */
    double weight() {
        return Math.max(1, rows);
    }

    double distinctValues() {
        return distinct < 0 ? -distinct * weight() : distinct;
    }

    double rowsInHistogram() {
        double common =
                commonFrequencies.stream().mapToDouble(Double::doubleValue).sum();
        return weight() * Math.max(0, 1 - nullFraction - common);
    }
}
