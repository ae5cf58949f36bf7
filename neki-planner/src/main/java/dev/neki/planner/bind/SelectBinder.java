package dev.neki.planner.bind;

import dev.neki.parser.ast.NamedWindow;
import dev.neki.parser.ast.ResultClauses;
import dev.neki.parser.ast.Select;
import dev.neki.planner.bind.Source.Field;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.plan.BindException;
import java.util.List;

/** Binds one SELECT as far as its select list, and leaves the rest to {@link ResultBinder}. */
record SelectBinder(Scope start, Select select, boolean leaveUntyped) {
    /** Applies ORDER BY, LIMIT and locking to VALUES or to a set operation. */
    static BoundQuery finish(Scope scope, BoundQuery query, ResultClauses clauses) {
        if (clauses.isEmpty()) {
            return query;
        }
        List<Field> fields = Field.list("", query.columns(), query.names(), List.of());
        FromClause from = new ComputedSource(scope.binding().ids(), fields, SqlType.RECORD)
                .clause(query::rel, "*VALUES*", List.of(), List.of());
        Scope inner = scope.withSources(from.sources());
        SelectList outputs = new SelectList(new ExpressionBinder(inner));
        new Scope.Found(inner, from.sources().getFirst()).fields().forEach(outputs::add);
        return new ResultBinder(inner, outputs, clauses, false, List.of()).build(query.rel(), from, false);
    }

    /** Takes what precedes the items of its FROM clause, which is nothing but in the action of a rule. */
    BoundQuery bind(FromClause first) {
        if (select.into() != null) {
            throw new BindException(BindException.SYNTAX_ERROR, "SELECT ... INTO is not allowed here");
        }
        FromClause from = new FromBinder(start).list(first, select.from());
        Scope scope = start.withSources(from.sources());
        Level level = scope.level();
        ExpressionBinder expressions = new ExpressionBinder(scope);
        for (NamedWindow window : select.windows()) {
            level.namedWindows().put(window.name(), WindowBinder.resolve(level, window.window()));
        }
        level.matchSubqueries(!select.groupBy().isEmpty());
        level.enter(Level.Clause.OUTPUT);
        SelectList outputs = new SelectList(expressions);
        select.items().forEach(outputs::add);

        level.matchSubqueries(false);
        level.enter(Level.Clause.OTHER);
        Scalar where = expressions.condition(select.where(), "WHERE");
        level.matchSubqueries(!select.groupBy().isEmpty());
        level.enter(Level.Clause.HAVING);
        Scalar having = expressions.condition(select.having(), "HAVING");
        level.enter(Level.Clause.OUTPUT);
        ResultBinder result =
                new ResultBinder(scope, outputs, select.clauses(), select.distinct(), select.distinctOn());
        UnusedWindows.values(select, expressions).stream()
                .filter(value -> !outputs.values().contains(value))
                .forEach(outputs.values()::add);
        level.enter(Level.Clause.OTHER);
        List<Assignment> windows = List.copyOf(level.windows());
        if (select.groupBy().isEmpty()
                && select.having() == null
                && level.aggregates().isEmpty()) {
            return result.build(windowed(filtered(from.rows().get(), where), windows), from, leaveUntyped);
        }
        GroupBinder groups = new GroupBinder(scope, outputs, select.groupBy(), select.groupDistinct());
        outputs.values().replaceAll(groups::overGroups);
        Scalar condition = groups.overGroups(having);
        List<Assignment> calls = windows.stream()
                .map(call -> new Assignment(call.column(), groups.overGroups(call.value())))
                .toList();
        Rel grouped = filtered(groups.build(filtered(from.rows().get(), where)), condition);
        return result.build(windowed(grouped, calls), from, leaveUntyped);
    }

    private static Rel filtered(Rel input, Scalar condition) {
        return condition.equals(Scalar.TRUE) ? input : new Rel.Filter(input, condition);
    }

    private static Rel windowed(Rel input, List<Assignment> calls) {
        return calls.isEmpty() ? input : new Rel.Window(input, calls);
    }
}
