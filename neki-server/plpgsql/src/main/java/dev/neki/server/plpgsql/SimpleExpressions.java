package dev.neki.server.plpgsql;

import dev.neki.eval.Collation;
import dev.neki.eval.EvalContext;
import dev.neki.eval.EvalException;
import dev.neki.eval.Settings;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.function.Functions;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.parser.ast.And;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.InList;
import dev.neki.parser.ast.IsTest;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Not;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.Or;
import dev.neki.planner.catalog.Catalog;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Computes an expression in the router, if it is made of variables, constants and built-in operators over the types in
 * {@link Casts#PLAIN}. That saves a round trip for most counters and conditions.
 */
record SimpleExpressions(Scope scope, Catalog catalog) {
    private static final int MAX_DEPTH = 32;

    /** Longer values are left to a shard, so that a loop which doubles one cannot fill the router's heap. */
    private static final int MAX_LENGTH = 1 << 16;

    private static final Set<Integer> INTEGERS = Set.of(Oid.INT2, Oid.INT4, Oid.INT8);

    /** Returns the value, or nothing if a shard must compute it. */
    Optional<Value> evaluate(Expression expression) {
        return compile(expression, 0).map(SimpleExpressions::valueOf);
    }

    static Expr constant(Value value) {
        int type = value.type().oid();
        String text = value.text();
        return new Expr.Constant(
                text == null
                        ? null
                        : Types.get(type).parse(text, Settings.DEFAULT).orElseThrow(),
                type);
    }

    static Value valueOf(Expr expr) {
        return valueOf(Evaluator.valueOf(expr, EvalContext.CONSTANT), expr.type());
    }

    static Value valueOf(@Nullable Object value, int type) {
        return Value.of(SqlType.of(type), value == null ? null : Types.get(type).print(value, Settings.DEFAULT));
    }

    private Optional<Expr> compile(Expression expression, int depth) {
        if (depth > MAX_DEPTH) {
            return Optional.empty();
        }
        return switch (expression) {
            case Literal literal -> literal(literal);
            case OperatorCall call
            when call.left() != null && call.operator().parts().size() == 1 ->
                compile(call.left(), depth + 1)
                        .flatMap(
                                left -> compile(call.right(), depth + 1).flatMap(right -> operator(call, left, right)));
            case And and -> conditions(and.operands(), depth).map(Expr.And::new);
            case Or or -> conditions(or.operands(), depth).map(Expr.Or::new);
            case Not not -> conditions(List.of(not.operand()), depth).map(operand -> new Expr.Not(operand.getFirst()));
            case IsTest test
            when test.kind() == IsTest.Kind.NULL ->
                compile(test.operand(), depth + 1)
                        .map(operand ->
                                test.negated() ? new Expr.Not(new Expr.IsNull(operand)) : new Expr.IsNull(operand));
            case InList list
            when list.items().size() == 1 && !list.negated() ->
                compile(OperatorCall.of(list.operand(), "=", list.items().getFirst()), depth + 1);
            default ->
                Substitution.valueOf(expression, scope, catalog)
                        .filter(value -> Casts.PLAIN.contains(value.type().oid())
                                && value.type().collation() == 0
                                && String.valueOf(value.text()).length() < MAX_LENGTH)
                        .map(SimpleExpressions::constant);
        };
    }

    private static Optional<Expr> literal(Literal literal) {
        Optional<SqlType> type = switch (literal.kind()) {
            case INTEGER -> Optional.of(SqlType.INTEGER);
            case BIGINT -> Optional.of(SqlType.BIGINT);
            case NUMERIC -> Optional.of(SqlType.of(Oid.NUMERIC));
            case BOOLEAN -> Optional.of(SqlType.BOOLEAN);
            case STRING -> Optional.of(SqlType.TEXT);
            case BIT_STRING, NULL -> Optional.empty();
        };
        return type.map(known -> constant(Value.of(known, literal.value())));
    }

    private Optional<List<Expr>> conditions(List<Expression> operands, int depth) {
        List<Expr> compiled = operands.stream()
                .flatMap(operand -> compile(operand, depth + 1).stream())
                .filter(operand -> operand.type() == Oid.BOOL)
                .toList();
        return compiled.size() == operands.size() ? Optional.of(compiled) : Optional.empty();
    }

    /** Takes only the cases in which Postgres's choice of an operator is beyond doubt. */
    private Optional<Expr> operator(OperatorCall call, Expr left, Expr right) {
        String symbol = call.operator().name();
        if (catalog.operators(symbol).stream()
                .anyMatch(each -> !Catalog.isBuiltInOid(each.oid())
                        && Catalog.isBuiltInOid(each.left())
                        && Catalog.isBuiltInOid(each.right()))) {
            return Optional.empty();
        }
        boolean strings = isString(left) && isString(right);
        if (strings || (symbol.equals("||") && (isString(left) || isString(right)))) {
            return apply(symbol, as(Oid.TEXT, left), as(Oid.TEXT, right), call);
        }
        if (isString(left) || isString(right)) {
            return Optional.empty();
        }
        boolean numeric = left.type() == Oid.NUMERIC || right.type() == Oid.NUMERIC;
        return apply(
                symbol,
                numeric && INTEGERS.contains(left.type()) ? as(Oid.NUMERIC, left) : left,
                numeric && INTEGERS.contains(right.type()) ? as(Oid.NUMERIC, right) : right,
                call);
    }

    private static Optional<Expr> apply(String symbol, Expr left, Expr right, OperatorCall call) {
        return Functions.operator(
                        symbol, left.type(), right.type(), isString(left) ? Collation.DETERMINISTIC : Collation.NONE)
                .filter(function -> function.immutable() && Casts.PLAIN.contains(function.resultType()))
                .<Expr>map(function -> new Expr.Call(function, left, right))
                .filter(compiled -> !failsWhenPlanned(call, compiled));
    }

    /** Postgres folds constants before it runs anything, so that such an error comes even in a branch that is not taken. */
    private static boolean failsWhenPlanned(OperatorCall call, Expr compiled) {
        if (Expressions.hasVariables(call)) {
            return false;
        }
        try {
            valueOf(compiled);
            return false;
        } catch (EvalException leftToPostgres) {
            return true;
        }
    }

    private static boolean isString(Expr operand) {
        return operand.type() == Oid.TEXT || operand.type() == Oid.VARCHAR;
    }

    private static Expr as(int type, Expr operand) {
        return operand.type() == type
                ? operand
                : new Expr.Call(Functions.cast(operand.type(), type).orElseThrow(), operand);
    }
}
