package dev.neki.server.engine.virtualcatalog;

import dev.neki.parser.ast.And;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.InList;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the part of {@code pg_stats} that a statement can see. The whole has some kilobytes for each column and shard. */
record WantedStatistics(Statement statement) {
    private static final Set<QualifiedName> EQUALS = Set.of(QualifiedName.of("="), QualifiedName.of("pg_catalog", "="));
    private static final Set<String> LISTS = Set.of("most_common_vals", "most_common_freqs", "histogram_bounds");

    /** Returns the names in {@code FROM pg_stats WHERE tablename = 'orders'}, or null if it may see any table. */
    @Nullable
    List<String> tables() {
        List<TableRef> views = views();
        if (views.size() != 1 || renamesColumns(views.getFirst())) {
            return null;
        }
        return Trees.findAll(statement, Select.class).stream()
                .filter(select -> select.from().equals(views))
                .flatMap(select -> Stream.ofNullable(select.where()))
                .flatMap(where -> where instanceof And and ? and.operands().stream() : Stream.of(where))
                .map(WantedStatistics::tablesIn)
                .filter(names -> !names.isEmpty())
                .findFirst()
                .orElse(null);
    }

    /** Whether it may read the lists of values: by name, with a whole row, or to join on them. */
    boolean needsLists() {
        Set<String> names = new HashSet<>(LISTS);
        views().forEach(view -> names.add(
                view.alias() == null ? ColumnStatisticsView.NAME : view.alias().name()));
        return views().stream().anyMatch(WantedStatistics::renamesColumns)
                || Trees.findAll(statement, ColumnRef.class).stream()
                        .anyMatch(column ->
                                column.star() || names.contains(column.names().getLast()))
                || Trees.findAll(statement, Join.class).stream()
                        .anyMatch(join -> join.natural()
                                || join.alias() != null
                                || join.using().stream().anyMatch(LISTS::contains));
    }

    private List<TableRef> views() {
        return Trees.findAll(statement, TableRef.class).stream()
                .filter(table -> table.name().name().equals(ColumnStatisticsView.NAME))
                .toList();
    }

    private static boolean renamesColumns(TableRef view) {
        return view.alias() != null && !view.alias().columns().isEmpty();
    }

    private static List<String> tablesIn(Expression condition) {
        List<Expression> values = switch (condition) {
            case OperatorCall call
            when EQUALS.contains(call.operator()) && isTableName(call.left()) -> List.of(call.right());
            case InList list when !list.negated() && isTableName(list.operand()) -> list.items();
            default -> List.of();
        };
        return values.stream()
                        .allMatch(value -> value instanceof Literal literal && literal.kind() == Literal.Kind.STRING)
                ? values.stream().map(value -> ((Literal) value).value()).toList()
                : List.of();
    }

    /** A qualified name could be that of an outer query's column. */
    private static boolean isTableName(@Nullable Expression expression) {
        return ColumnRef.of("tablename").equals(expression);
    }
}
