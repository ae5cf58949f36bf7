package dev.neki.planner.bind;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import java.util.Collections;

/** The copies of the subquery in {@code SET (a, b) = (SELECT …)}, of which each column has its own. */
final class SubqueryCopies {
    private SubqueryCopies() {}

    /** Returns the copy of a subquery that gives one output. Only the copy for a volatile output computes that. */
    static Rel forOutput(BoundQuery query, Column output) {
        if (Trees.volatility(query.rel()) != Volatility.VOLATILE) {
            return query.rel();
        }
        for (Column column : query.columns()) {
            Rel rest = withoutValue(query.rel(), column);
            if (Trees.volatility(rest) != Volatility.VOLATILE && Collections.frequency(query.columns(), column) == 1) {
                return column.equals(output) ? query.rel() : rest;
            }
        }
        throw BindException.refusal(
                "a subquery that sets several columns cannot be volatile in more than one of them, or in its choice of row",
                "Move the subquery to the FROM clause.");
    }

    /** Makes an output null, if nothing but the select list uses it. */
    private static Rel withoutValue(Rel rel, Column output) {
        if (rel instanceof Rel.Limit limit && limit.ties().isEmpty()) {
            return limit.mapInputs(input -> withoutValue(input, output));
        }
        if (!(rel instanceof Rel.Project project)) {
            return rel;
        }
        Scalar value = project.values().getOrDefault(output, output);
        if (value.equals(output)) {
            boolean isRead = project.assignments().stream()
                    .anyMatch(each -> !each.isIdentity()
                            && Trees.freeColumns(each.value()).contains(output));
            return isRead ? rel : project.mapInputs(input -> withoutValue(input, output));
        }
        return Scalars.returnsSet(value)
                ? rel
                : new Rel.Project(
                        project.input(),
                        project.assignments().stream()
                                .map(each -> each.column().equals(output)
                                        ? new Assignment(output, Scalar.Constant.of(null, output.type()))
                                        : each)
                                .toList());
    }
}
