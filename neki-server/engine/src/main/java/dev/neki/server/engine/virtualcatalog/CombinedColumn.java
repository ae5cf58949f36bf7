package dev.neki.server.engine.virtualcatalog;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.neki.server.engine.catalog.StatisticsLoader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Combines the shards' statistics of one column into those of the whole table. Each shard counts by its rows.
 *
 * @param isShardKey whether no two shards have a value in common
 */
record CombinedColumn(List<ColumnPart> parts, boolean isShardKey) {
    /** Postgres's default statistics target. A shard's longer list shows that the column has a higher one. */
    private static final int TARGET = 100;

    /** Postgres gives distinct values as a share of the rows once they exceed this share. */
    private static final double SCALING_SHARE = 0.1;

    /** A row of {@code pg_stats}. */
    record Row(
            String schemaname,
            String tablename,
            String attname,
            boolean inherited,
            double nullFrac,
            long avgWidth,
            @JsonProperty("n_distinct") double distinct,
            @Nullable List<String> mostCommonVals,
            @Nullable List<Double> mostCommonFreqs,
            @Nullable List<String> histogramBounds,
            @Nullable Double correlation) {}

    /** Returns the row. The order is that of the column's type, and is null if that is not known. */
    Row row(@Nullable Comparator<String> order) {
        Map<String, Double> rowsByValue = commonValues();
        List<String> common = rowsByValue.keySet().stream()
                .sorted(Comparator.<String, Double>comparing(value -> requireNonNull(rowsByValue.get(value)))
                        .reversed())
                .limit(Math.max(
                        TARGET, (long) largest(part -> part.commonValues().size())))
                .toList();
        List<Double> frequencies = common.stream()
                .map(value -> requireNonNull(rowsByValue.get(value)) / rows())
                .toList();
        List<String> bounds = order == null ? List.of() : histogram(common, order);
        ColumnPart first = parts.getFirst();
        return new Row(
                first.schema(),
                first.table(),
                first.column(),
                first.inherited(),
                sum(part -> part.nullFraction() * part.weight()) / rows(),
                Math.round(sum(part -> part.width() * valuesIn(part)) / Math.max(1, sum(CombinedColumn::valuesIn))),
                distinct(rowsByValue.size()),
                common.isEmpty() ? null : common,
                common.isEmpty() ? null : frequencies,
                bounds.size() < 2 ? null : bounds,
                correlation());
    }

    private Map<String, Double> commonValues() {
        Map<String, Double> rowsByValue = new LinkedHashMap<>();
        for (ColumnPart part : parts) {
            for (int index = 0; index < part.commonValues().size(); index++) {
                rowsByValue.merge(
                        part.commonValues().get(index),
                        part.commonFrequencies().get(index) * part.weight(),
                        Double::sum);
            }
        }
        return rowsByValue;
    }

    private double distinct(int listed) {
        double values = parts.stream().allMatch(ColumnPart::listsAllValues)
                ? listed
                : StatisticsLoader.distinctOverShards(
                        largest(ColumnPart::distinctValues),
                        sum(ColumnPart::distinctValues),
                        sum(CombinedColumn::valuesIn),
                        isShardKey);
        return values > SCALING_SHARE * rows() ? -Math.min(1, values / rows()) : Math.rint(values);
    }

    /** Gives each bound the rows that it stands for, and cuts all shards' bounds into buckets of equal rows again. */
    private List<String> histogram(List<String> common, Comparator<String> order) {
        Map<String, Double> rowsAt = commonValues();
        for (ColumnPart part : parts) {
            part.bounds()
                    .forEach(bound -> rowsAt.merge(
                            bound, part.rowsInHistogram() / part.bounds().size(), Double::sum));
        }
        common.forEach(rowsAt::remove);
        List<String> points = rowsAt.keySet().stream().sorted(order).toList();
        int buckets = Math.max(TARGET, (int) largest(part -> part.bounds().size() - 1));
        if (points.size() <= buckets + 1) {
            return points;
        }
        double bucket =
                rowsAt.values().stream().mapToDouble(Double::doubleValue).sum() / buckets;
        List<String> bounds = new ArrayList<>();
        double passed = 0;
        for (String point : points.subList(0, points.size() - 1)) {
            passed += requireNonNull(rowsAt.get(point));
            while (bounds.size() < buckets && passed >= bounds.size() * bucket) {
                bounds.add(point);
            }
        }
        bounds.add(points.getLast());
        return bounds;
    }

    private @Nullable Double correlation() {
        double known = sum(part -> part.correlation() == null ? 0 : part.weight());
        return known == 0
                ? null
                : sum(part -> part.correlation() == null ? 0 : part.correlation() * part.weight()) / known;
    }

    private static double valuesIn(ColumnPart part) {
        return part.weight() * (1 - part.nullFraction());
    }

    private double rows() {
        return sum(ColumnPart::weight);
    }

    private double sum(ToDoubleFunction<ColumnPart> figure) {
        return parts.stream().mapToDouble(figure).sum();
    }

    private double largest(ToDoubleFunction<ColumnPart> figure) {
        return parts.stream().mapToDouble(figure).max().orElseThrow();
    }
}
