package dev.neki.server.engine.catalog;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.QualifiedName;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.TableStatistics;
import dev.neki.planner.catalog.TableStatistics.ColumnStatistics;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers each shard's estimates of row counts and distinct values, and combines them for whole tables. */
public final class StatisticsLoader {
    private static final String QUERY = IsolatedQuery.of(IsolatedQuery.resource("statistics.sql"));

    private static final String OF_WHOLE_TABLES = IsolatedQuery.of(IsolatedQuery.resource("whole-statistics.sql"));

    private StatisticsLoader() {}

    /** One shard's estimates for a table. A negative distinct count is, as in Postgres, a share of the rows. */
    private record Part(double rows, Map<String, ColumnStatistics> columns) {}

    /** Asks every shard once, and returns the argument of {@link Catalog#withStatistics}. It takes no table locks. */
    public static Map<QualifiedName, TableStatistics> load(
            Placements placements, Function<ShardId, SqlRunner> connections) {
        Map<ShardId, Map<QualifiedName, Part>> shards = new HashMap<>();
        for (ShardId shard : placements.topology().shards()) {
            shards.put(shard, decode(connections.apply(shard).rows(QUERY)));
        }
        return combine(placements, shards);
    }

    /** Does the same for a plain Postgres or a router, either of which has whole tables. */
    public static Map<QualifiedName, TableStatistics> loadWhole(Catalog catalog, SqlRunner connection) {
        Topology one = Topology.ofShards(1);
        return combine(
                new Placements(catalog, one),
                Map.of(one.authoritativeShard(), decode(connection.rows(OF_WHOLE_TABLES))));
    }

    private static Map<QualifiedName, TableStatistics> combine(
            Placements placements, Map<ShardId, Map<QualifiedName, Part>> shards) {
        Map<QualifiedName, TableStatistics> tables = new HashMap<>();
        for (Relation relation : placements.catalog().userObjects().relations()) {
            TablePlacement placement = placements.of(relation);
            List<ShardId> holders = placement.placement() instanceof Placement.Reference
                    ? placement.shards().subList(0, 1)
                    : placement.shards();
            List<Relation> family = placements.catalog().withDescendants(relation);
            List<Part> parts = holders.stream()
                    .flatMap(shard -> part(shards.getOrDefault(shard, Map.of()), family).stream())
                    .toList();
            if (!parts.isEmpty()) {
                tables.put(QualifiedName.of(relation), combine(parts, placement));
            }
        }
        return tables;
    }

    private static Map<QualifiedName, Part> decode(List<List<@Nullable String>> rows) {
        Map<QualifiedName, Part> tables = new HashMap<>();
        for (List<@Nullable String> row : rows) {
            Part part = tables.computeIfAbsent(
                    new QualifiedName(text(row, 0), text(row, 1)), unused -> new Part(number(row, 2), new HashMap<>()));
            if (row.get(3) != null) {
                part.columns()
                        .put(text(row, 3), new ColumnStatistics(number(row, 4), number(row, 5), (int) number(row, 6)));
            }
        }
        return tables;
    }

    /** Returns a shard's estimates for the first table of a family, counting the rows of them all. */
    private static Optional<Part> part(Map<QualifiedName, Part> shard, List<Relation> family) {
        double rows = family.stream()
                .flatMap(member -> Stream.ofNullable(shard.get(QualifiedName.of(member))))
                .mapToDouble(Part::rows)
                .sum();
        return Optional.ofNullable(shard.get(QualifiedName.of(family.getFirst())))
                .map(own -> new Part(rows, own.columns()));
    }

    private static TableStatistics combine(List<Part> parts, TablePlacement placement) {
        Map<String, ColumnStatistics> columns = new HashMap<>();
        for (Part part : parts) {
            for (String name : part.columns().keySet()) {
                boolean disjoint = placement.key().size() == 1 && placement.isKeyColumn(name);
                columns.computeIfAbsent(name, unused -> combine(parts, name, disjoint));
            }
        }
        return new TableStatistics(parts.stream().mapToDouble(Part::rows).sum(), columns);
    }

    private static ColumnStatistics combine(List<Part> parts, String name, boolean disjoint) {
        double rows = 0;
        double sum = 0;
        double most = 0;
        double nulls = 0;
        int width = 0;
        for (Part part : parts) {
            ColumnStatistics column = part.columns().get(name);
            if (column != null) {
                double distinct = column.distinct() < 0 ? -column.distinct() * part.rows() : column.distinct();
                rows += part.rows();
                sum += distinct;
                most = Math.max(most, distinct);
                nulls += column.nullFraction() * part.rows();
                width = Math.max(width, column.width());
            }
        }
        return new ColumnStatistics(
                Math.max(1, distinctOverShards(most, sum, rows - nulls, disjoint)), nulls / Math.max(1, rows), width);
    }

    /**
     * Estimates a column's distinct values in a whole table. Shards have no key in common, so the distinct keys add up. Another
     * column's values overlap, and the more so the more often each repeats within a shard: unique ones add up, and a few common
     * ones are the same everywhere.
     *
     * @param most the distinct values of the shard that has most
     * @param sum those of each shard, added up
     * @param values the rows in which the column is not null
     */
    public static double distinctOverShards(double most, double sum, double values, boolean isShardKey) {
        double uniqueness = isShardKey ? 1 : Math.min(1, sum / Math.max(1, values));
        return most + (sum - most) * uniqueness * uniqueness;
    }

    private static String text(List<@Nullable String> row, int field) {
        return Objects.requireNonNull(row.get(field));
    }

    private static double number(List<@Nullable String> row, int field) {
        return Double.parseDouble(text(row, field));
    }
}
