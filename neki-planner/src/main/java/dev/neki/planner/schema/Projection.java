package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Null.NULL;
import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.naming.ExpressionNames;
import dev.neki.planner.schema.QueryEvaluator.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Computes a select list from the rows that {@link QueryEvaluator} has found. */
record Projection(ExpressionEvaluator expressions) {
    Result of(Select select, List<RowScope> matches, boolean ordered) {
        List<Expression> items =
                select.items().stream().map(SelectItem::expression).toList();
        boolean complete = matches.stream().allMatch(RowScope::certain);
        if (items.size() == 1 && items.getFirst() instanceof FunctionCall call && changesRows(call)) {
            String name = name(select.items().getFirst());
            if (call.name().name().equals("count") && call.filter() == null && call.over() == null) {
                return new Result(
                        List.of(name), List.of(List.of(complete ? count(call, matches) : UNKNOWN)), true, true);
            }
            return complete
                            && matches.size() == 1
                            && !select.distinct()
                            && select.clauses().orderBy().isEmpty()
                    ? unnest(call, name, matches.getFirst())
                    : Result.UNDECIDED;
        }
        if (items.stream().anyMatch(this::changesRows)) {
            return Result.UNDECIDED;
        }
        List<String> names = new ArrayList<>();
        List<List<Value>> rows = new ArrayList<>();
        for (RowScope match : matches) {
            if (match.certain()) {
                names.clear();
                rows.add(row(select, match, names));
            }
        }
        if (rows.isEmpty()) {
            select.items().forEach(item -> names.add(name(item)));
        }
        boolean mayMerge =
                select.distinct() && rows.stream().flatMap(List::stream).anyMatch(Value.Unknown.class::isInstance);
        return new Result(
                names, select.distinct() ? rows.stream().distinct().toList() : rows, complete && !mayMerge, ordered);
    }

    Result unnest(Expression expression, String name, RowScope row) {
        return expression instanceof FunctionCall call
                        && call.name().name().equals("unnest")
                        && call.arguments().size() == 1
                        && expressions.value(call.arguments().getFirst(), row) instanceof Value.Array array
                ? new Result(
                        List.of(name), array.elements().stream().map(List::of).toList(), true, true)
                : Result.UNDECIDED;
    }

    /** Returns one row, and adds the names of its columns to a list. */
    private List<Value> row(Select select, RowScope match, List<String> names) {
        List<Value> row = new ArrayList<>();
        for (SelectItem item : select.items()) {
            if (item.expression() instanceof ColumnRef star && star.star()) {
                for (RowScope.Item source : match.items()) {
                    if (star.names().isEmpty() || star.names().getLast().equals(source.alias())) {
                        names.addAll(source.columns());
                        source.columns().forEach(column -> row.add(source.row().get(column)));
                    }
                }
            } else {
                names.add(name(item));
                row.add(expressions.value(item.expression(), match));
            }
        }
        return row;
    }

    private static String name(SelectItem item) {
        return Objects.requireNonNullElseGet(item.alias(), () -> ExpressionNames.of(item.expression()));
    }

    private Value count(FunctionCall call, List<RowScope> matches) {
        if (call.form() == FunctionCall.Form.STAR) {
            return Value.of(matches.size());
        }
        List<Value> values = matches.stream()
                .flatMap(row -> call.arguments().stream().map(argument -> expressions.value(argument, row)))
                .filter(value -> !value.equals(NULL))
                .toList();
        return call.form() != FunctionCall.Form.PLAIN || values.stream().anyMatch(Value.Unknown.class::isInstance)
                ? UNKNOWN
                : Value.of(values.size());
    }

    /** Whether an item has an aggregate or a function that returns a set. */
    private boolean changesRows(Expression item) {
        return Trees.findAll(item, FunctionCall.class).stream()
                .flatMap(call -> expressions
                        .tables()
                        .database()
                        .catalog()
                        .functions(call.name().name())
                        .stream())
                .anyMatch(function -> function.returnsSet() || function.kind() != PgFunction.Kind.FUNCTION);
    }
}
