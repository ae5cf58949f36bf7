package dev.neki.server.engine.virtualcatalog;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.activity.Viewer;
import dev.neki.server.engine.context.ExecutionContext;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The function of the extension {@code pg_stat_statements}, on which its view rests, with the statements of all shards. Two shards'
 * entries are one statement if they have the same role and database, and the same query id or text.
 */
record StatementStatisticsView(ExecutionContext context) {
    static final String NAME = "pg_stat_statements";
    static final String WITHOUT_TEXT = "pg_stat_statements_without_text";

    /** The columns that count executions and plannings, by the word that the columns of their times have. */
    private static final Map<String, String> COUNTS = Map.of("exec", "calls", "plan", "plans");

    /** Returns a function of the extension, if that is installed. */
    static Optional<PgFunction> function(Catalog catalog, String name) {
        return catalog.functions(name).stream()
                .filter(function -> NAME.equals(function.extension()))
                .findFirst();
    }

    /** Returns what reads a report in the function's place, and adds that report. The extension's view has the function's columns. */
    static FunctionTable replacement(FunctionTable table, FunctionCall call, PgFunction function, Set<String> reports) {
        Expression given = call.arguments().getFirst();
        Expression showsText = given instanceof NamedArgument named ? named.value() : given;
        String report;
        if (showsText.equals(Literal.TRUE) || showsText.equals(Literal.FALSE)) {
            String name = showsText.equals(Literal.TRUE) ? NAME : WITHOUT_TEXT;
            reports.add(name);
            report = "__neki.report('" + name + "')";
        } else {
            reports.addAll(List.of(NAME, WITHOUT_TEXT));
            report = "CASE (%s) AND true WHEN true THEN __neki.report('%s') WHEN false THEN __neki.report('%s') END"
                    .formatted(showsText.toSql(), NAME, WITHOUT_TEXT);
        }
        Expression rows = Parser.parseExpression("pg_catalog.jsonb_populate_recordset(NULL::%s, %s)"
                .formatted(TypeNames.qualified(function.schema(), NAME), report));
        return table.withCalls(List.of(new FunctionTable.Call(rows, List.of())))
                .withAlias(requireNonNullElse(table.alias(), Alias.of(NAME)));
    }

    List<ObjectNode> rows(boolean showsText) {
        PgFunction function = function(context.schema().catalog(), NAME).orElseThrow();
        Viewer roles = new Viewer(context);
        Map<@Nullable String, @Nullable String> databases = ActivityRows.databaseOids(context);
        List<ObjectNode> sums = new ArrayList<>();
        Map<List<JsonNode>, ObjectNode> known = new HashMap<>();
        String sql = """
            SELECT pg_catalog.to_jsonb(entry.*), pg_catalog.pg_get_userbyid(userid),
                (SELECT datname FROM pg_catalog.pg_database WHERE oid OPERATOR(pg_catalog.=) dbid)
            FROM %s(true) entry""".formatted(TypeNames.qualified(function.schema(), NAME));
        for (List<List<@Nullable String>> shard :
                ShardRows.ask(context, sql, Bindings.NONE).values()) {
            // What one shard keeps apart stays apart, so its entries are matched only with those of earlier shards.
            Map<List<JsonNode>, ObjectNode> earlier = new HashMap<>(known);
            for (List<@Nullable String> row : shard) {
                ObjectNode entry = ShardRows.decode(row.get(0), ObjectNode.class);
                translate(entry, "userid", roles.oidOf(requireNonNull(row.get(1))));
                translate(entry, "dbid", databases.get(row.get(2)));
                List<List<JsonNode>> keys = keys(entry);
                ObjectNode sum = keys.stream()
                        .flatMap(key -> Optional.ofNullable(earlier.get(key)).stream())
                        .findFirst()
                        .orElse(null);
                if (sum == null) {
                    sums.add(entry);
                } else {
                    add(sum, entry);
                }
                keys.forEach(key -> known.putIfAbsent(key, requireNonNullElse(sum, entry)));
            }
        }
        if (!showsText) {
            sums.forEach(sum -> sum.putNull("query"));
        }
        return sums;
    }

    /** Gives a column the OID that clients know, unless its object has been dropped. */
    private static void translate(ObjectNode entry, String column, @Nullable String oid) {
        if (oid != null) {
            entry.put(column, oid);
        }
    }

    /** A role that may not see another's statements gets no query id for them, and so nothing to match them by. */
    private static List<List<JsonNode>> keys(ObjectNode entry) {
        return entry.hasNonNull("queryid")
                ? List.of("queryid", "query").stream()
                        .map(column -> List.of(
                                entry.path("userid"), entry.path("dbid"), entry.path("toplevel"), entry.path(column)))
                        .toList()
                : List.of();
    }

    private static void add(ObjectNode sum, ObjectNode part) {
        COUNTS.forEach((step, count) -> addTimes(sum, part, step, count));
        for (Map.Entry<String, JsonNode> field : part.properties()) {
            String column = field.getKey();
            JsonNode value = field.getValue();
            if (value.isNumber() && !column.matches("queryid|(min|max|mean|stddev)_.*")) {
                sum.put(column, sum.path(column).decimalValue().add(value.decimalValue()));
            } else if (column.endsWith("_since") && time(value).isBefore(time(sum.path(column)))) {
                sum.set(column, value);
            }
        }
    }

    /** Combines the least, greatest and mean time and the deviation, before the counts are added up. */
    private static void addTimes(ObjectNode sum, ObjectNode part, String step, String count) {
        double before = sum.path(count).asDouble();
        double added = part.path(count).asDouble();
        if (added == 0) {
            return;
        }
        String min = "min_" + step + "_time";
        String max = "max_" + step + "_time";
        String mean = "mean_" + step + "_time";
        String deviation = "stddev_" + step + "_time";
        double all = before + added;
        double shift = part.path(mean).asDouble() - sum.path(mean).asDouble();
        double squares = before * Math.pow(sum.path(deviation).asDouble(), 2)
                + added * Math.pow(part.path(deviation).asDouble(), 2)
                + shift * shift * before * added / all;
        double least = part.path(min).asDouble();
        sum.put(min, before == 0 ? least : Math.min(least, sum.path(min).asDouble()));
        sum.put(max, Math.max(part.path(max).asDouble(), sum.path(max).asDouble()));
        sum.put(mean, sum.path(mean).asDouble() + shift * added / all);
        sum.put(deviation, Math.sqrt(squares / all));
    }

    private static OffsetDateTime time(JsonNode value) {
        return OffsetDateTime.parse(value.asText());
    }
}
