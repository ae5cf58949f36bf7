package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Bool.TRUE;
import static dev.neki.planner.schema.Value.Null.NULL;
import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.ResultClauses;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SortKey;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Values;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a query over the {@link SystemTables} by nested loops. One that needs more than joins, filters and a count has an unknown result. */
record QueryEvaluator(SystemTables tables, ExpressionEvaluator expressions) {
    /**
     * The rows of a query.
     *
     * @param rows those that it is sure to give
     * @param complete whether it gives no others
     * @param ordered whether they are in the order that the query asks for
     */
    record Result(List<String> names, List<List<Value>> rows, boolean complete, boolean ordered) {
        static final Result UNDECIDED = new Result(List.of(), List.of(), false, false);

        boolean isKnown() {
            return complete && ordered;
        }

        Value exists() {
            return rows.isEmpty() && !complete ? UNKNOWN : Value.of(!rows.isEmpty());
        }
    }

    /** An item of FROM, with the condition that joins it to those before it. */
    private record Source(
            RowScope.Item item,
            List<TableRow> rows,
            @Nullable Expression on,
            boolean outer) {}

    Result run(Query query, RowScope outer) {
        return switch (query) {
            case Values values
            when values.with() == null ->
                limited(
                        new Result(
                                IntStream.rangeClosed(
                                                1, values.rows().getFirst().size())
                                        .mapToObj(number -> "column" + number)
                                        .toList(),
                                values.rows().stream()
                                        .map(row -> row.stream()
                                                .map(item -> expressions.value(item, outer))
                                                .toList())
                                        .toList(),
                                true,
                                values.clauses().orderBy().isEmpty()),
                        values.clauses());
            case Select select
            when select.with() == null
                    && select.groupBy().isEmpty()
                    && select.having() == null
                    && select.distinctOn().isEmpty() ->
                matches(select, outer)
                        .map(matches -> limited(project(select, matches), select.clauses()))
                        .orElse(Result.UNDECIDED);
            default -> Result.UNDECIDED;
        };
    }

    private Optional<List<RowScope>> matches(Select select, RowScope outer) {
        List<Source> sources = new ArrayList<>();
        if (!select.from().stream().allMatch(item -> add(item, outer, sources))) {
            return Optional.empty();
        }
        // The items yet to be joined have unknown rows, so WHERE can already reject a part of a combination.
        List<RowScope> matches =
                List.of(new RowScope(outer, sources.stream().map(Source::item).toList(), true));
        for (int place = 0; place < sources.size(); place++) {
            List<RowScope> joined = new ArrayList<>();
            for (RowScope left : matches) {
                if (!test(select.where(), left).fails()) {
                    joined.addAll(join(left, place, sources.get(place)));
                }
            }
            matches = joined;
        }
        return Optional.of(
                matches.stream().flatMap(row -> filter(select.where(), row)).toList());
    }

    private List<RowScope> join(RowScope left, int place, Source source) {
        List<RowScope> matches = new ArrayList<>(source.rows().stream()
                .flatMap(row -> filter(source.on(), left.with(place, row)))
                .toList());
        if (source.outer() && matches.stream().noneMatch(RowScope::certain)) {
            matches.add(left.with(place, new TableRow(column -> NULL, matches.isEmpty())));
        }
        return matches;
    }

    private Stream<RowScope> filter(@Nullable Expression condition, RowScope row) {
        Value passes = test(condition, row);
        return passes.fails() ? Stream.empty() : Stream.of(row.given(passes));
    }

    private Value test(@Nullable Expression condition, RowScope row) {
        return condition == null ? TRUE : expressions.value(condition, row);
    }

    /** Returns false for an item that cannot be evaluated. */
    private boolean add(FromItem item, RowScope outer, List<Source> sources) {
        if (!(item instanceof Join join)) {
            return source(item, outer).map(sources::add).orElse(false);
        }
        return !join.natural()
                && join.using().isEmpty()
                && join.alias() == null
                && join.kind() != Join.Kind.RIGHT
                && join.kind() != Join.Kind.FULL
                && add(join.left(), outer, sources)
                && source(join.right(), outer)
                        .map(right -> sources.add(
                                new Source(right.item(), right.rows(), join.on(), join.kind() == Join.Kind.LEFT)))
                        .orElse(false);
    }

    private Optional<Source> source(FromItem item, RowScope outer) {
        return switch (item) {
            case TableRef table
            when table.sample() == null
                    && (table.alias() == null || table.alias().columns().isEmpty()) ->
                tables.database()
                        .catalog()
                        .relation(
                                tables.database().schemasFor(table.name()),
                                table.name().name())
                        .map(relation -> source(table, relation));
            case DerivedTable(boolean lateral, Query query, Alias alias)
            when !lateral && alias != null -> source(alias, run(query, outer));
            case FunctionTable function
            when function.calls().size() == 1 && !function.ordinality() -> {
                Alias alias = Objects.requireNonNullElse(function.alias(), new Alias("unnest", List.of()));
                yield source(
                        alias,
                        new Projection(expressions)
                                .unnest(function.calls().getFirst().function(), alias.name(), outer));
            }
            default -> Optional.empty();
        };
    }

    private Source source(TableRef table, Relation relation) {
        return source(
                table.alias() == null ? relation.name() : table.alias().name(),
                relation.columns().stream().map(Attribute::name).toList(),
                tables.rows(relation).toList());
    }

    private static Optional<Source> source(Alias alias, Result result) {
        List<String> names = Stream.concat(
                        alias.columns().stream(),
                        result.names().stream().skip(alias.columns().size()))
                .toList();
        return Optional.of(result)
                .filter(known -> known.isKnown() && known.names().size() == names.size())
                .map(known -> source(
                        alias.name(),
                        names,
                        known.rows().stream()
                                .map(row -> TableRow.of(column -> row.get(names.indexOf(column))))
                                .toList()));
    }

    private static Source source(String alias, List<String> columns, List<TableRow> rows) {
        return new Source(new RowScope.Item(alias, columns, TableRow.UNKNOWN), rows, null, false);
    }

    /** Only the catalogs' names are sorted, since the order of other text depends on the server's locale. */
    private Result project(Select select, List<RowScope> matches) {
        List<RowScope> sorted = new ArrayList<>(matches);
        boolean ordered = true;
        for (SortKey key : select.clauses().orderBy().reversed()) {
            ordered &= key.expression() instanceof ColumnRef column
                    && key.using() == null
                    && Trees.findAll(select, DerivedTable.class).isEmpty()
                    && Trees.findAll(select, FunctionTable.class).isEmpty()
                    && select.items().stream()
                            .noneMatch(item -> column.names()
                                    .equals(Stream.ofNullable(item.alias()).toList()))
                    && matches.stream().allMatch(row -> expressions.value(column, row) instanceof Value.Text);
            if (ordered) {
                Comparator<RowScope> ascending =
                        Comparator.comparing(row -> ((Value.Text) expressions.value(key.expression(), row)).value());
                sorted.sort(key.direction() == SortKey.Direction.DESC ? ascending.reversed() : ascending);
            }
        }
        return new Projection(expressions).of(select, sorted, ordered);
    }

    private Result limited(Result all, ResultClauses clauses) {
        Value limit =
                clauses.limit() == null ? Value.of(Long.MAX_VALUE) : expressions.value(clauses.limit(), RowScope.NONE);
        if (clauses.offset() != null || !(limit instanceof Value.Int(long most)) || most < 1) {
            return Result.UNDECIDED;
        }
        boolean alike = all.rows().stream().distinct().count() <= 1;
        boolean cut = all.rows().size() > most;
        return new Result(
                all.names(),
                all.rows().stream().limit(most).toList(),
                all.complete()
                        && (alike
                                || !cut
                                || (all.ordered() && !clauses.orderBy().isEmpty())),
                all.ordered() || alike);
    }
}
