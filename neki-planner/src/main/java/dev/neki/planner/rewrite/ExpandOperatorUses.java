package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import java.util.List;
import java.util.function.BinaryOperator;

/**
 * Turns the syntax that applies an operator into plain uses of it, if the router runs its function. {@link ExtractRoutineCalls} can
 * then take those out.
 *
 * <pre>
 * a op ANY (SELECT b FROM t)    =&gt;    true = ANY (SELECT a op b FROM t)
 * a op ALL (array)              =&gt;    CASE WHEN array IS NOT NULL THEN true = ALL (SELECT a op unnest(array)) END
 * NULLIF(a, b)                  =&gt;    CASE WHEN num_nulls(a, b) = 0 AND a = b THEN NULL ELSE a END
 * a IS DISTINCT FROM b          =&gt;    CASE WHEN num_nulls(a, b) = 0 THEN NOT a = b ELSE num_nulls(a, b) = 1 END
 * </pre>
 *
 * Not valid for a volatile operator or operand, which would run more or less often than in Postgres.
 */
public record ExpandOperatorUses(Workspace workspace) {
    public Rel apply(Rel query) {
        return Trees.any(query, this::needsExpanding)
                ? Trees.rewrite(query, node -> needsExpanding(node) ? expanded(node) : node)
                : query;
    }

    private boolean needsExpanding(Scalar node) {
        List<Scalar> uses = switch (node) {
            case Scalar.DistinctFrom test -> List.of(use(test.equality(), test.left(), test.right()));
            case Scalar.NullIf choice -> List.of(use(choice.equality(), choice.left(), choice.right()));
            case Scalar.ArrayComparison test -> List.of(use(test.operator(), test.value(), test.array()));
            case Subquery.Quantified test
            when test.operators().size() == 1
                    || test.operators().stream()
                            .allMatch(operator -> operator.symbol().equals("=")) -> test.comparisons();
            default -> List.of();
        };
        return uses.stream()
                        .anyMatch(use ->
                                workspace.localities().interpreted().of(use).isPresent())
                && uses.stream().noneMatch(Scalars::isVolatile);
    }

    private Scalar expanded(Scalar node) {
        return switch (node) {
            case Scalar.DistinctFrom test ->
                overOperands(
                        test,
                        (left, right) -> choice(
                                hasNulls(0, left, right),
                                new Scalar.Not(use(test.equality(), left, right)),
                                hasNulls(1, left, right)));
            case Scalar.NullIf test ->
                overOperands(
                        test,
                        (left, right) -> choice(
                                choice(hasNulls(0, left, right), use(test.equality(), left, right), Scalar.FALSE),
                                Scalar.Constant.of(null, left.type()),
                                left));
            case Scalar.ArrayComparison test -> overOperands(test, (value, array) -> overElements(test, value, array));
            case Subquery.Quantified test -> quantified(test.all(), test.query(), Scalars.and(test.comparisons()));
            default -> node;
        };
    }

    private Scalar overElements(Scalar.ArrayComparison test, Scalar value, Scalar array) {
        Assignment element =
                workspace.ids().assign("element", workspace.expressions().call("unnest", array));
        Rel elements = new Rel.Project(Rel.Values.ONE_ROW, List.of(element));
        return choice(
                new Scalar.Is(array, Scalar.Is.Test.NOT_NULL),
                quantified(test.all(), elements, use(test.operator(), value, element.column())),
                Scalar.Constant.of(null, SqlType.BOOLEAN));
    }

    private Scalar quantified(boolean all, Rel rows, Scalar comparison) {
        Assignment holds = workspace.ids().assign("holds", comparison);
        OperatorRef equality =
                workspace.expressions().operator("=", Scalar.TRUE, Scalar.TRUE).operator();
        return new Subquery.Quantified(
                List.of(Scalar.TRUE),
                List.of(equality),
                all,
                new Rel.Project(rows, List.of(holds)),
                List.of(holds.column()));
    }

    /** Builds an expression that may name each of a node's two operands several times. A subquery must stand only once in a tree. */
    private Scalar overOperands(Scalar node, BinaryOperator<Scalar> expression) {
        List<Scalar> operands = node.children();
        if (!Scalars.hasSubquery(node)) {
            return expression.apply(operands.getFirst(), operands.getLast());
        }
        List<Assignment> computed =
                Lists.of(operands, operand -> workspace.ids().assign("operand", operand));
        List<Column> columns = Assignment.columns(computed);
        Assignment result = workspace.ids().assign("value", expression.apply(columns.getFirst(), columns.getLast()));
        return new Subquery.Single(
                new Rel.Project(new Rel.Project(Rel.Values.ONE_ROW, computed), List.of(result)), result.column());
    }

    /** IS NULL would look into the fields of a row. */
    private Scalar hasNulls(int count, Scalar left, Scalar right) {
        return workspace
                .expressions()
                .operator(
                        "=",
                        workspace.expressions().call("num_nulls", left, right),
                        Scalar.Constant.of(Integer.toString(count), SqlType.INTEGER));
    }

    private static Scalar use(OperatorRef operator, Scalar left, Scalar right) {
        return new Scalar.Operation(operator, List.of(left, right), SqlType.BOOLEAN);
    }

    private static Scalar choice(Scalar condition, Scalar result, Scalar otherwise) {
        return new Scalar.Case(List.of(new Scalar.Case.When(condition, result)), otherwise, result.type());
    }
}
