package dev.neki.server.workflows.advice;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code pg_stats} says of the values in a column. Values are text.
 *
 * @param distinct as {@code n_distinct}: a negative number is a share of the rows
 * @param frequencies the share of the rows that each of the common values has
 * @param bounds divide the other values into groups of equal rows
 */
public record ColumnValues(
        double nullFraction, double distinct, List<String> common, List<Double> frequencies, List<String> bounds) {
    /** Gives a table's columns by name. One that has not been analyzed, or that the role may not read, is left out. */
    @FunctionalInterface
    public interface Source {
        Map<String, ColumnValues> of(Relation table);
    }

    /** Returns a source that asks a database once for each table. It is for one thread. */
    public static Source readBy(SqlRunner database) {
        Map<Relation, Map<String, ColumnValues>> known = new HashMap<>();
        return table -> known.computeIfAbsent(table, absent -> read(table, database));
    }

    /** A parent has two rows for each column, and the later one includes its children. */
    private static Map<String, ColumnValues> read(Relation table, SqlRunner database) {
        String query = """
                SELECT attname, pg_catalog.json_build_object('null_fraction', null_frac, 'distinct', n_distinct,
                    'common', coalesce(most_common_vals::pg_catalog.text, '{}')::pg_catalog.text[],
                    'frequencies', coalesce(most_common_freqs, '{}'),
                    'bounds', coalesce(histogram_bounds::pg_catalog.text, '{}')::pg_catalog.text[])
                FROM pg_catalog.pg_stats WHERE schemaname OPERATOR(pg_catalog.=) %s AND tablename OPERATOR(pg_catalog.=) %s
                ORDER BY inherited""".formatted(Quoting.string(table.schema()), Quoting.string(table.name()));
        Map<String, ColumnValues> columns = new HashMap<>();
        for (List<@Nullable String> row : database.rows(query)) {
            columns.put(
                    requireNonNull(row.getFirst()),
                    WorkflowJson.read(requireNonNull(row.getLast()), ColumnValues.class));
        }
        return columns;
    }

    double distinctValues(double rows) {
        return distinct < 0 ? -distinct * rows : distinct;
    }

    /** Returns the share of the rows that are neither null nor among the common values. */
    double otherFraction() {
        return Math.max(
                0,
                1
                        - nullFraction
                        - frequencies.stream().mapToDouble(Double::doubleValue).sum());
    }
}
