package dev.neki.planner.check;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.translate.Literals;
import java.util.List;

/** Checks a query or a write whose names and types are right: its literals, its WITH clauses, and where it has sets of rows. */
public final class StatementRules {
    private StatementRules() {}

    /** Throws {@link BindException} with Postgres's SQLSTATE. */
    public static void check(Statement syntax, BoundStatement bound) {
        CommonTableRules.check(syntax);
        Trees.walk(bound.root(), StatementRules::check, StatementRules::check);
    }

    private static void check(Rel rel) {
        switch (rel) {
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

    private static void check(Scalar scalar) {
        switch (scalar) {
            case Scalar.Constant constant
            when constant.text() != null ->
                Literals.error(constant.type().oid(), constant.text()).ifPresent(error -> {
                    throw new BindException(error.sqlState(), String.valueOf(error.getMessage()));
                });
            case Scalar.Case choice -> forbidSets(choice.children(), "CASE");
            case Scalar.Choice choice
            when choice.kind() == Scalar.Choice.Kind.COALESCE -> forbidSets(choice.values(), "COALESCE");
            case Scalar.AggregateCall call -> forbidSets(call.arguments(), "the arguments of an aggregate");
            case Scalar.WindowCall call -> forbidSets(call.arguments(), "the arguments of a window function");
            default -> {}
        }
    }

    private static void forbidSets(List<Scalar> values, String place) {
        if (values.stream().anyMatch(Scalars::returnsSet)) {
            throw new BindException(BindException.NOT_SUPPORTED, "set-returning functions are not allowed in " + place);
        }
    }
}
