package dev.neki.planner.check;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Set;

/** Checks a query or a write whose names and types are right: its literals, its WITH clauses, and where it has sets of rows. */
public record StatementRules(Binder binder) {
    /** The built-in types that have neither an order nor an equality by which rows could be grouped. */
    private static final Set<String> INCOMPARABLE =
            Set.of("json", "jsonpath", "xml", "point", "line", "lseg", "box", "path", "polygon", "circle");

    /** Throws {@link BindException} with Postgres's SQLSTATE. */
    public void check(Statement syntax, BoundStatement bound) {
        CommonTableRules.check(syntax);
        Trees.walk(bound.root(), this::checkNode, this::checkNode);
    }

    /** Checks an expression that stands by itself. */
    void check(Scalar value) {
        Trees.walk(value, this::checkNode, this::checkNode);
    }

    private void checkNode(Rel rel) {
        if (rel instanceof Modification write) {
            new WriteRules(binder.catalog(), write).check();
        }
        switch (rel) {
            case Rel.Lock lock -> new LockRules(lock).check();
            case Rel.With with -> with.ctes().stream().filter(Cte::recursive).forEach(StatementRules::checkRecursion);
            case Rel.Distinct distinct -> distinct.keys().forEach(key -> requireComparable(key, "equality"));
            case Rel.Aggregate groups -> groups.keys().forEach(key -> requireComparable(key.value(), "equality"));
            case Rel.Sort sort ->
                sort.keys().stream()
                        .filter(key -> key.using() == null)
                        .forEach(key -> requireComparable(key.value(), "ordering"));
            // A walk leaves out the plain constants of VALUES.
            case Rel.Values values -> values.cells().forEach(this::checkNode);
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
                checkOrder(call);
            }
            case Scalar.WindowCall call -> forbidSets(call.arguments(), "the arguments of a window function");
            default -> {}
        }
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

    private void requireComparable(Scalar value, String operator) {
        Catalog catalog = binder.catalog();
        int oid = value.type().oid();
        catalog.findType(oid)
                .filter(type -> type.isBuiltIn() && INCOMPARABLE.contains(type.name()))
                .filter(type -> catalog.userObjects().operators().stream().noneMatch(own -> own.left() == oid))
                .ifPresent(type -> {
                    throw new BindException(
                            BindException.UNDEFINED_FUNCTION,
                            "could not identify an " + operator + " operator for type " + type.name());
                });
    }

    private static void checkOrder(Scalar.AggregateCall call) {
        List<Set<Column>> arguments =
                call.arguments().stream().map(Trees::freeColumns).toList();
        if (call.distinct()
                && call.order().stream()
                        .map(key -> Trees.freeColumns(key.value()))
                        .anyMatch(read -> !arguments.contains(read))) {
            throw new BindException(
                    BindException.INVALID_COLUMN_REFERENCE,
                    "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list");
        }
    }

    static void forbidSets(List<Scalar> values, String place) {
        if (values.stream().anyMatch(Scalars::returnsSet)) {
            throw new BindException(BindException.NOT_SUPPORTED, "set-returning functions are not allowed in " + place);
        }
    }
}
