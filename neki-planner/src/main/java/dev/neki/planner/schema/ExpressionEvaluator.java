package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Bool.FALSE;
import static dev.neki.planner.schema.Value.Bool.TRUE;
import static dev.neki.planner.schema.Value.Null.NULL;
import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.parser.ast.And;
import dev.neki.parser.ast.ArrayComparison;
import dev.neki.parser.ast.ArrayConstructor;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.InList;
import dev.neki.parser.ast.InSubquery;
import dev.neki.parser.ast.IsTest;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Like;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Not;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.Or;
import dev.neki.parser.ast.Quantifier;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Subquery;
import dev.neki.parser.ast.ValueFunction;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Evaluates the conditions and the strings of a script's code. Whatever it does not know how to evaluate is {@link Value.Unknown}.
 *
 * @param variables gives the value of a name that is no column
 */
record ExpressionEvaluator(SystemTables tables, Function<List<String>, Value> variables) {
    Value value(Expression expression) {
        return value(expression, RowScope.NONE);
    }

    QueryEvaluator.Result rows(Query query) {
        return rows(query, RowScope.NONE);
    }

    Value value(Expression expression, RowScope row) {
        return switch (expression) {
            case Literal literal -> literal(literal);
            case ColumnRef column
            when !column.star() -> row.find(column.names()).orElseGet(() -> variables.apply(column.names()));
            case And and -> Value.all(values(and.operands(), row));
            case Or or -> Value.any(values(or.operands(), row));
            case Not not -> value(not.operand(), row).not();
            case IsTest test -> negatedIf(test.negated(), is(value(test.operand(), row), test.kind()));
            case OperatorCall call
            when call.left() != null ->
                functions().operator(call.operator().name(), value(call.left(), row), value(call.right(), row));
            case Like like
            when like.escape() == null && like.kind() != Like.Kind.SIMILAR_TO ->
                negatedIf(
                        like.negated(),
                        functions()
                                .operator(
                                        like.kind() == Like.Kind.LIKE ? "~~" : "~~*",
                                        value(like.operand(), row),
                                        value(like.pattern(), row)));
            case InList in ->
                negatedIf(in.negated(), Value.any(values(in.items(), row).map(value(in.operand(), row)::equalTo)));
            case InSubquery in ->
                negatedIf(in.negated(), compare(value(in.operand(), row), "=", false, column(in.query(), row)));
            case ArrayComparison comparison ->
                compare(
                        value(comparison.left(), row),
                        comparison.operator().name(),
                        comparison.quantifier() == Quantifier.ALL,
                        value(comparison.array(), row));
            case ArrayConstructor array -> {
                List<Value> elements = values(array.elements(), row).toList();
                yield elements.stream().anyMatch(Value.Array.class::isInstance) ? UNKNOWN : new Value.Array(elements);
            }
            case Subquery subquery -> subquery(subquery, row);
            case Cast cast -> functions().cast(value(cast.operand(), row), cast.type());
            case KeywordCall call
            when call.kind() == KeywordCall.Kind.COALESCE ->
                values(call.arguments(), row)
                        .filter(value -> !value.equals(NULL))
                        .findFirst()
                        .orElse(NULL);
            case ValueFunction function
            when function.kind() == ValueFunction.Kind.CURRENT_SCHEMA ->
                functions().call("current_schema", List.of());
            case FunctionCall call
            when call.form() == FunctionCall.Form.PLAIN && isPostgresOwn(call) ->
                functions()
                        .call(call.name().name(), values(call.arguments(), row).toList());
            default -> UNKNOWN;
        };
    }

    private ValueFunctions functions() {
        return new ValueFunctions(tables);
    }

    private QueryEvaluator.Result rows(Query query, RowScope row) {
        return new QueryEvaluator(tables, this).run(query, row);
    }

    private boolean isPostgresOwn(FunctionCall call) {
        return tables.database().catalog().functions(call.name().name()).stream()
                .allMatch(function -> function.isBuiltIn());
    }

    private Stream<Value> values(List<Expression> expressions, RowScope row) {
        return expressions.stream().map(expression -> value(expression, row));
    }

    private static Value literal(Literal literal) {
        return switch (literal.kind()) {
            case STRING -> Value.of(literal.value());
            case INTEGER, BIGINT -> Value.of(Long.parseLong(literal.value()));
            case BOOLEAN -> Value.of(Boolean.parseBoolean(literal.value()));
            case NULL -> NULL;
            case NUMERIC, BIT_STRING -> UNKNOWN;
        };
    }

    private static Value is(Value value, IsTest.Kind kind) {
        if (value instanceof Value.Unknown || value instanceof Value.Fields) {
            return UNKNOWN;
        }
        return switch (kind) {
            case NULL, UNKNOWN -> Value.of(value.equals(NULL));
            case TRUE -> value.equals(NULL) ? FALSE : value.equalTo(TRUE);
            case FALSE -> value.equals(NULL) ? FALSE : value.equalTo(FALSE);
            case DOCUMENT -> UNKNOWN;
        };
    }

    private static Value negatedIf(boolean negated, Value value) {
        return negated ? value.not() : value;
    }

    private Value compare(Value left, String operator, boolean withAll, Value right) {
        if (!(right instanceof Value.Array array)) {
            return right.nullOrUnknown();
        }
        Stream<Value> results =
                array.elements().stream().map(element -> functions().operator(operator, left, element));
        return withAll ? Value.all(results) : Value.any(results);
    }

    private Value subquery(Subquery subquery, RowScope row) {
        return switch (subquery.kind()) {
            case EXISTS -> rows(subquery.query(), row).exists();
            case ARRAY -> column(subquery.query(), row);
            case SCALAR ->
                column(subquery.query(), row) instanceof Value.Array(List<Value> values) && values.size() <= 1
                        ? values.stream().findFirst().orElse(NULL)
                        : UNKNOWN;
        };
    }

    /** Returns the rows of a query with one column, as an array. */
    private Value column(Query query, RowScope row) {
        QueryEvaluator.Result result = rows(query, row);
        return result.isKnown() && result.names().size() == 1
                ? new Value.Array(result.rows().stream().map(List::getFirst).toList())
                : UNKNOWN;
    }
}
