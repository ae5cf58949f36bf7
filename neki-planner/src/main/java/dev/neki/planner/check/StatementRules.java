package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.BindException;
import java.util.List;

/** Checks a query or a write whose names and types are right: its literals, its WITH clauses, and where it has sets of rows. */
public record StatementRules(Binder binder) {

    /** Throws {@link BindException} with Postgres's SQLSTATE. */
    public void check(Statement syntax, BoundStatement bound) {
        CommonTableRules.check(syntax);
        new TypeNameRules(new CatalogNames(binder.catalog(), binder.searchPath())).check(syntax);
        ClauseRules.check(syntax);
        Trees.walk(bound.root(), this::checkNode, this::checkNode);
    }

    /** Checks an expression that stands by itself. */
    void check(Scalar value) {
        Trees.walk(value, this::checkNode, this::checkNode);
    }

    private void checkNode(Rel rel) {
        if (rel instanceof Modification write) {
            new WriteRules(binder.catalog(), write).check();
            rewriting(write).check();
        }
        switch (rel) {
            case Rel.Lock lock -> new LockRules(lock).check();
            case Rel.With with -> with.ctes().forEach(this::check);
            case Rel.Distinct distinct -> ordering().requireEquality(distinct.keys());
            case Rel.Aggregate groups ->
                ordering()
                        .requireEquality(
                                groups.keys().stream().map(Assignment::value).toList());
            case Rel.Sort sort -> ordering().requireOrder(sort.keys());
            case Rel.SetOperation sets
            when !sets.all() || sets.kind() != Rel.SetOperation.Kind.UNION ->
                ordering().requireEquality(sets.outputs());
            // A walk leaves out the constants of VALUES, with any casts to their columns' types.
            case Rel.Values values -> {
                values.cells().map(StatementRules::beneathCasts).forEach(this::checkNode);
                forbidSets(values.rows().size() > 1 ? values.scalars() : List.of(), "VALUES");
            }
            case Rel.Filter filter -> forbidSets(List.of(filter.condition()), "WHERE or HAVING");
            case Rel.Limit limit -> forbidSets(limit.scalars(), "LIMIT");
            case Rel.FunctionScan scan ->
                scan.items().forEach(item -> forbidSets(item.call().children(), "the arguments of a function in FROM"));
            case Rel.Join join -> {
                forbidSets(List.of(join.condition()), "JOIN conditions");
                if ((join.kind() == Rel.Join.Kind.RIGHT || join.kind() == Rel.Join.Kind.FULL)
                        && Trees.freeColumns(join.right()).stream()
                                .anyMatch(join.left().outputs()::contains)) {
                    throw new BindException(
                            BindException.INVALID_COLUMN_REFERENCE,
                            "the combining JOIN type must be INNER or LEFT for a LATERAL reference");
                }
            }
            case Modification.Update update -> forbidSets(update.scalars(), "UPDATE");
            case Modification write ->
                forbidSets(
                        write.returning().values().stream()
                                .map(Assignment::value)
                                .toList(),
                        "RETURNING");
            default -> {}
        }
    }

    private void checkNode(Scalar scalar) {
        switch (scalar) {
            case Scalar.Constant constant
            when constant.text() != null ->
                new LiteralRules(binder.catalog(), binder.searchPath())
                        .check(constant.type().oid(), constant.text());
            case Scalar.Case choice -> forbidSets(choice.children(), "CASE");
            case Scalar.Choice choice
            when choice.kind() == Scalar.Choice.Kind.COALESCE -> forbidSets(choice.values(), "COALESCE");
            case Scalar.AggregateCall call -> {
                forbidSets(call.arguments(), "the arguments of an aggregate");
                OrderingRules.checkDistinct(call);
                ordering().requireOrder(call.order());
                ordering().requireEquality(call.distinct() ? call.arguments() : List.of());
            }
            case Scalar.WindowCall call -> {
                forbidSets(call.arguments(), "the arguments of a window function");
                ordering().check(call.window());
            }
            case Scalar.Operation operation -> checkCollations(operation.operands());
            default -> {}
        }
    }

    private static Scalar beneathCasts(Scalar value) {
        return value instanceof Scalar.Cast cast ? beneathCasts(cast.value()) : value;
    }

    /** The references of a recursive query to itself have the types of its first term. */
    private static void checkRecursion(Cte cte) {
        for (Rel node : Trees.nodes(cte.query())) {
            if (node instanceof Rel.Aggregate groups && !groups.aggregates().isEmpty() && reads(groups.input(), cte)) {
                throw new BindException(
                        "42P19", "aggregate functions are not allowed in a recursive query's recursive term");
            }
            for (int index = 0; isScanOf(node, cte) && index < cte.columns().size(); index++) {
                SqlType first = node.outputs().get(index).type();
                SqlType overall = cte.columns().get(index).type();
                if (first.isInferred()
                        && overall.isInferred()
                        && (first.oid() != overall.oid() || first.modifier() != overall.modifier())) {
                    throw new BindException(
                            BindException.DATATYPE_MISMATCH,
                            "recursive query \"" + cte.name() + "\" column " + (index + 1)
                                    + " has another type in its non-recursive term than overall");
                }
            }
        }
    }

    /** Whether the query is one of these FROM items, and not only inside one. */
    private static boolean reads(Rel from, Cte cte) {
        return isScanOf(from, cte)
                || ((from instanceof Rel.Join || from instanceof Rel.Filter)
                        && from.inputs().stream().anyMatch(input -> reads(input, cte)));
    }

    private static boolean isScanOf(Rel node, Cte cte) {
        return node instanceof Rel.CteScan scan && scan.cte() == cte.id();
    }

    private OrderingRules ordering() {
        return new OrderingRules(binder.catalog());
    }

    private RewriteRules rewriting(Modification write) {
        return new RewriteRules(binder.catalog().relation(write.target().table().oid()), write);
    }

    private void check(Cte cte) {
        if (cte.recursive()) {
            checkRecursion(cte);
        }
        if (cte.query() instanceof Modification write) {
            rewriting(write).checkInWith();
        }
    }

    private static void checkCollations(List<Scalar> operands) {
        rejectIf(
                operands.size() > 1
                        && operands.stream()
                                        .filter(Scalar.Collate.class::isInstance)
                                        .map(operand -> operand.type().collation())
                                        .distinct()
                                        .count()
                                > 1,
                "42P21",
                "collation mismatch between explicit collations");
    }

    static void forbidSets(List<Scalar> values, String place) {
        if (values.stream().anyMatch(Scalars::returnsSet)) {
            throw new BindException(BindException.NOT_SUPPORTED, "set-returning functions are not allowed in " + place);
        }
    }
}
