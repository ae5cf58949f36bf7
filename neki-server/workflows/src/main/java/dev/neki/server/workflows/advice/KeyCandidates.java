package dev.neki.server.workflows.advice;

import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TableStatistics;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.Topology;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Finds the shard keys that a table could have: the columns of its constraints, those that refer to other tables, and those that its
 * statements name.
 *
 * @param shards a topology that places no table
 */
record KeyCandidates(Survey survey, Topology shards, KeyFamilies families, Workload workload) {
    /** A key needs this many values for each shard. */
    private static final int FEWEST_VALUES = 2;

    /** A column that identifies nothing, such as a status, needs many more, and statistics that show them. */
    private static final int FEWEST_VALUES_OF_PLAIN_COLUMN = 100;

    /** Returns the keys, those that are never null first. Without any, the table's rows go to shards at random. */
    List<Choice> of(Relation table) {
        List<String> links = families.linksOf(table);
        Schema schema = survey.under(shards);
        Stream<String> excluded =
                table.indexes().stream().filter(Index::exclusion).flatMap(index -> index.columns().stream());
        List<Choice> usable = Stream.concat(
                        Stream.concat(links.stream(), excluded).map(List::of),
                        Advisor.keys(table, schema, shards, workload).stream())
                .distinct()
                .filter(key -> !key.isEmpty()
                        && Advisor.fits(table, key, shards, schema)
                        && hasEnoughValues(table, key, links))
                .sorted(Comparator.comparing(key -> mayBeNull(table, key)))
                .map(key -> new Choice(
                        Assessment.Way.SHARDED,
                        key,
                        key.size() == 1 ? families.origin(new KeyFamilies.Column(table, key.getFirst())) : null))
                .toList();
        return usable.isEmpty() ? List.of(Choice.RANDOM) : usable;
    }

    private static boolean mayBeNull(Relation table, List<String> key) {
        return key.stream()
                .anyMatch(name -> table.column(name).filter(Attribute::notNull).isEmpty());
    }

    private boolean hasEnoughValues(Relation table, List<String> key, List<String> links) {
        boolean identifies = key.size() > 1
                || links.containsAll(key)
                || table.indexes().stream()
                        .anyMatch(index -> (index.primary() || index.exclusion())
                                && index.columns().containsAll(key));
        int fewest = shards.shards().size() * (identifies ? FEWEST_VALUES : FEWEST_VALUES_OF_PLAIN_COLUMN);
        return survey.catalog()
                .statistics(table)
                .filter(statistics -> key.size() == 1 && statistics.rows() >= Advisor.FEW_ROWS)
                .flatMap(statistics -> statistics.column(key.getFirst()))
                .map(TableStatistics.ColumnStatistics::distinct)
                .map(values -> values >= fewest)
                .orElse(identifies);
    }
}
