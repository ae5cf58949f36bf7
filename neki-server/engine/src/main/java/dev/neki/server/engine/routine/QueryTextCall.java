package dev.neki.server.engine.routine;

import dev.neki.eval.type.ArrayText;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.plan.Routine;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a function that takes the text of a query, such as {@code query_to_xml} or {@code crosstab}. The router runs the
 * query, and the authoritative shard then applies the function to a query that only lists those rows.
 *
 * <pre>
 * ts_stat('SELECT words FROM pages')    =&gt;    ts_stat('SELECT c1::tsvector AS words FROM unnest(''{...}''::text[]) ...')
 * </pre>
 */
public record QueryTextCall(Routine routine, RoutineHost host) {
    /** Returns the function's one value, or any number if it returns a set. All such functions are strict. */
    public List<@Nullable String> run(List<@Nullable String> arguments) {
        PgFunction function = routine.function();
        if (arguments.stream().anyMatch(Objects::isNull)) {
            return function.returnsSet() ? List.of() : Collections.singletonList(null);
        }
        List<Bindings.Parameter> parameters = new ArrayList<>();
        for (int index = 0; index < arguments.size(); index++) {
            String value = Objects.requireNonNull(arguments.get(index));
            parameters.add(Bindings.Parameter.text(
                    function.argumentTypes().get(index),
                    Routine.queryArguments(function).contains(index) ? gathered(value) : value));
        }
        ExecutionContext context = host.context();
        ShardCall call = ShardCall.read(
                context.schema().topology().authoritativeShard(),
                callSql(arguments.size()),
                new Bindings(parameters, List.of()));
        List<@Nullable String> values = new ArrayList<>();
        context.shards().run(call.with(ShardCall.Trait.DRAINED)).text().forEach(row -> values.add(row.getFirst()));
        return values;
    }

    private String gathered(String sql) {
        return parse(sql).stream().map(this::gathered).collect(Collectors.joining("; "));
    }

    /** Runs a query, and returns one that gives the same rows in the same order and reads no table. */
    private String gathered(Statement query) {
        Commands.requireRead(query);
        RoutineHost.Result result =
                host.withStatementSnapshot(() -> host.execute(query, query.toSql(), Bindings.NONE, Long.MAX_VALUE));
        List<ColumnDescription> columns = Objects.requireNonNull(result.columns());
        if (columns.isEmpty()) {
            return "SELECT FROM pg_catalog.generate_series(1, " + result.rows().size() + ")";
        }
        TypeNames types = new TypeNames(host.names().schema().catalog());
        StringJoiner items = new StringJoiner(", ");
        StringJoiner arrays = new StringJoiner(", ");
        StringJoiner names = new StringJoiner(", ");
        for (int index = 0; index < columns.size(); index++) {
            ColumnDescription column = columns.get(index);
            StringJoiner array = new StringJoiner(",", "{", "}");
            for (List<@Nullable String> row : result.rows()) {
                String value = row.get(index);
                array.add(value == null ? "NULL" : ArrayText.inQuotes(value));
            }
            items.add("CAST(r.c%d AS %s) AS %s"
                    .formatted(
                            index,
                            types.name(column.typeOid(), column.typeModifier()),
                            Quoting.identifier(column.name())));
            arrays.add("pg_catalog.unnest(" + Quoting.string(array.toString()) + "::pg_catalog.text[])");
            names.add("c" + index);
        }
        return "SELECT %s FROM ROWS FROM (%s) AS r (%s)".formatted(items, arrays, names);
    }

    private static List<Statement> parse(String sql) {
        try {
            return Parser.parse(sql);
        } catch (SqlSyntaxException invalid) {
            throw new PostgresException(invalid.sqlState(), invalid.getMessage());
        }
    }

    private String callSql(int count) {
        String call = TypeNames.qualified(
                        routine.function().schema(), routine.function().name())
                + IntStream.rangeClosed(1, count)
                        .mapToObj(number -> "$" + number)
                        .collect(Collectors.joining(", ", "(", ")"));
        if (routine.declaredColumns().isEmpty()) {
            return "SELECT " + call;
        }
        TypeNames types = new TypeNames(host.names().schema().catalog());
        return "SELECT ROW(r.*) FROM " + call
                + routine.declaredColumns().stream()
                        .map(column ->
                                Quoting.identifier(column.name()) + " " + types.name(column.type(), column.modifier()))
                        .collect(Collectors.joining(", ", " AS r (", ")"));
    }
}
