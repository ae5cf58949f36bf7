package dev.neki.planner.bind;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Window;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** What one query level collects while its expressions are bound. Aggregate and window calls become columns at once. */
final class Level {
    private final Set<Column> inputs = new HashSet<>();
    private final List<Assignment> aggregates = new ArrayList<>();
    private final List<Assignment> windows = new ArrayList<>();
    private final Map<Scalar, Column> calls = new HashMap<>();
    private final Map<String, Window> namedWindows = new HashMap<>();
    private final Map<Expression, Scalar> subqueries = new HashMap<>();
    private Clause clause = Clause.OTHER;
    private boolean matchesSubqueries;

    /** What the clause being bound may contain. */
    enum Clause {
        OTHER,
        HAVING,
        OUTPUT
    }

    /** Returns the columns of this level's FROM clause that have been referred to. */
    Set<Column> inputs() {
        return inputs;
    }

    List<Assignment> aggregates() {
        return aggregates;
    }

    List<Assignment> windows() {
        return windows;
    }

    Map<String, Window> namedWindows() {
        return namedWindows;
    }

    void enter(Clause next) {
        clause = next;
    }

    /** Makes subqueries of the same text equal, as GROUP BY needs; they would differ in their ids. */
    void matchSubqueries(boolean match) {
        matchesSubqueries = match;
    }

    Scalar subquery(Expression syntax, Supplier<Scalar> bind) {
        if (!matchesSubqueries) {
            return bind.get();
        }
        Scalar known = subqueries.get(syntax);
        Scalar bound = known == null ? bind.get() : known;
        subqueries.put(syntax, bound);
        return bound;
    }

    Scalar aggregate(Ids ids, String name, Scalar call) {
        if (clause == Clause.OTHER) {
            throw new BindException(BindException.GROUPING_ERROR, "aggregate functions are not allowed here");
        }
        if (uses(call, aggregates) || uses(call, windows)) {
            throw new BindException(BindException.GROUPING_ERROR, "aggregate function calls cannot be nested");
        }
        return register(aggregates, ids, name, call);
    }

    Scalar window(Ids ids, String name, Scalar call) {
        if (clause != Clause.OUTPUT || uses(call, windows)) {
            throw new BindException(BindException.WINDOWING_ERROR, "window functions are not allowed here");
        }
        return register(windows, ids, name, call);
    }

    static boolean uses(Scalar value, List<Assignment> assignments) {
        return !assignments.isEmpty()
                && Trees.freeColumns(value).stream().anyMatch(Assignment.columns(assignments)::contains);
    }

    /** Returns a column that stands for {@code value}, with the same say in the choice of a collation. */
    static Scalar placeholder(Column column, Scalar value) {
        return Scalars.hasExplicitCollation(value) ? new Scalar.Collate(column, column.type()) : column;
    }

    private Scalar register(List<Assignment> list, Ids ids, String name, Scalar call) {
        Column column = Scalars.isVolatile(call) ? null : calls.get(call);
        if (column == null) {
            list.add(ids.assign(name, call));
            column = list.getLast().column();
            calls.put(call, column);
        }
        return placeholder(column, call);
    }
}
