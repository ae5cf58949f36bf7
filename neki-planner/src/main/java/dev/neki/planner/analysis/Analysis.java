package dev.neki.planner.analysis;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.QualifiedName;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one statement uses and returns, after views, rules and policies have been expanded. Names are sorted. What functions, triggers
 * and foreign keys go on to do is not included: see {@link Analyzer#footprint}. A table stands for its partitions and children too.
 *
 * @param reads the tables, materialized views and sequences in any FROM clause. The target of a write is not among them for that alone
 * @param writes the tables that it writes, and the views whose triggers or rules take a write's place
 * @param views the views that it reads or writes through
 * @param columnsRead the columns on which its result, its conditions, its order or its new values depend
 * @param columnsWritten the columns that it assigns to
 * @param functions the functions that it calls, other than Postgres's own
 * @param parameters the type of each parameter from {@code $1} on, as {@code format_type(oid, NULL)} spells it; null where it is not known
 */
public record Analysis(
        List<QualifiedName> reads,
        List<QualifiedName> writes,
        List<QualifiedName> views,
        List<ColumnName> columnsRead,
        List<ColumnName> columnsWritten,
        List<QualifiedName> functions,
        List<@Nullable String> parameters,
        List<ResultColumn> columns) {
    /** Returns the tables, the parameters and the result columns as one line of JSON. */
    public String toJson() {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        reads.stream().map(QualifiedName::toString).forEach(json.putArray("reads")::add);
        writes.stream().map(QualifiedName::toString).forEach(json.putArray("writes")::add);
        parameters.forEach(json.putArray("parameters")::add);
        ArrayNode results = json.putArray("columns");
        for (ResultColumn column : columns) {
            ObjectNode result = results.addObject()
                    .put("name", column.name())
                    .put("type", column.type())
                    .put("nullable", column.nullable());
            column.sources().stream().map(ColumnName::toString).forEach(result.putArray("sources")::add);
        }
        return json.toString();
    }

    /** Returns all of it for a person to read, with a line for each part that is not empty and for each result column. */
    public String toText() {
        List<String> lines = new ArrayList<>();
        line(lines, "Reads", reads.stream().map(QualifiedName::toString));
        line(lines, "Writes", writes.stream().map(QualifiedName::toString));
        line(lines, "Views", views.stream().map(QualifiedName::toString));
        line(lines, "Columns read", columnsRead.stream().map(ColumnName::toString));
        line(lines, "Columns written", columnsWritten.stream().map(ColumnName::toString));
        line(lines, "Functions", functions.stream().map(QualifiedName::toString));
        line(
                lines,
                "Parameters",
                IntStream.range(0, parameters.size())
                        .mapToObj(index -> "$" + (index + 1) + " " + shown(parameters.get(index))));
        if (!columns.isEmpty()) {
            lines.add("Result:");
        }
        for (ResultColumn column : columns) {
            lines.add("  " + Quoting.shown(column.name()) + " " + shown(column.type())
                    + (column.nullable() ? "" : " NOT NULL")
                    + (column.sources().isEmpty()
                            ? ""
                            : column.sources().stream()
                                    .map(ColumnName::toString)
                                    .collect(Collectors.joining(", ", ", from ", ""))));
        }
        return String.join("\n", lines);
    }

    private static String shown(@Nullable String type) {
        return Objects.requireNonNullElse(type, "(type not known)");
    }

    private static void line(List<String> lines, String label, Stream<String> items) {
        String list = items.collect(Collectors.joining(", "));
        if (!list.isEmpty()) {
            lines.add(label + ": " + list);
        }
    }
}
