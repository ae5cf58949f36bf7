package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Turns correlated subqueries and lateral joins into joins with queries that read no outer column, and so run once.
 *
 * <pre>
 * Filter(EXISTS (o WHERE o.customer_id = c.id))          SemiJoin(o.customer_id = c.id)
 *   c                                               =&gt;     c, o
 * </pre>
 *
 * Valid if {@link LiftCorrelations} can move all conditions on outer columns to the subquery's top. A subquery that
 * gives a value must also be known to have at most one row, since a join would not raise Postgres's error for a second.
 */
record Decorrelate(Workspace workspace) {
    /** The right side of a join, and its condition. */
    record Joined(Rel.Join.Kind kind, Rel right, Scalar condition) {}

    /** A left join, and for each output of the original query the expression over the join that gives it. */
    record Lookup(Joined join, List<Scalar> values) {}

    /**
     * Turns EXISTS, IN and their negations, as a whole conjunct, into a semi or anti join.
     *
     * <pre>
     * x NOT IN (SELECT y ...)   =&gt;   ANTI JOIN ON (x = y) IS NOT FALSE, or ON x = y if neither is ever NULL
     * </pre>
     */
    Optional<Joined> filter(Rel outer, Scalar conjunct) {
        return asLateral(outer, conjunct)
                .flatMap(lateral -> lift(lateral.right()).map(body -> join(lateral.kind(), body, lateral.condition())));
    }

    /** Returns that semi or anti join with the subquery as it is, which is lateral if the subquery is correlated. */
    Optional<Rel.Join> asLateral(Rel outer, Scalar conjunct) {
        boolean negated = conjunct instanceof Scalar.Not;
        Scalar test = conjunct instanceof Scalar.Not not ? not.value() : conjunct;
        Rel.Join.Kind kind = negated ? Rel.Join.Kind.ANTI : Rel.Join.Kind.SEMI;
        if (test instanceof Subquery.Exists exists && !Trees.isClosed(exists.query())) {
            return Optional.of(new Rel.Join(kind, outer, rowsOf(exists.query()), Scalar.TRUE));
        }
        if (!(test instanceof Subquery.Quantified in)
                || in.all()
                || !in.operators().stream().allMatch(operator -> operator.is("="))
                || in.values().stream().anyMatch(value -> Scalars.hasSubquery(value) || Scalars.isVolatile(value))
                || (negated && in.values().size() > 1)) {
            return Optional.empty();
        }
        Scalar match = Scalars.and(in.comparisons());
        NotNull notNull = new NotNull(workspace.catalog());
        boolean mayBeUnknown = negated
                && !(notNull.holds(in.values().getFirst(), outer)
                        && notNull.holds(in.columns().getFirst(), in.query()));
        return Optional.of(new Rel.Join(
                kind, outer, in.query(), mayBeUnknown ? new Scalar.Is(match, Scalar.Is.Test.NOT_FALSE) : match));
    }

    /** Turns a subquery into a left join with at most one row for each outer row, and one value. */
    Optional<Lookup> value(Subquery subquery) {
        return switch (subquery) {
            case Subquery.Exists exists -> {
                Assignment count =
                        workspace.ids().assign("count", workspace.expressions().call("count"));
                yield aggregated(
                        rowsOf(exists.query()),
                        count,
                        workspace.expressions().operator(">", count.column(), Bounds.of(0)));
            }
            case Subquery.Collect collect
            when collect.column().type().isInferred()
                    && workspace.catalog().type(collect.column().type().oid()).array()
                            == collect.type().oid() -> {
                Assignment all =
                        workspace.ids().assign("array", workspace.expressions().call("array_agg", collect.column()));
                yield aggregated(
                        collect.query(),
                        all,
                        orElse(
                                all.column(),
                                Scalar.Constant.of("{}", all.column().type())));
            }
            case Subquery.Single single ->
                oneRow(single.query(), List.of(single.column()))
                        .or(() -> lift(single.query())
                                .filter(body -> new Uniqueness(workspace.catalog()).hasOneRowAtMost(single.query()))
                                .map(body -> new Lookup(
                                        join(Rel.Join.Kind.LEFT, body, Scalar.TRUE), List.of(single.column()))));
            default -> Optional.empty();
        };
    }

    /** Returns a lateral join as a plain one. The order of the rows that one left row brings is not kept. */
    Optional<Rel> lateral(Rel.Join join) {
        List<Column> columns = join.right().outputs();
        if (join.kind() == Rel.Join.Kind.INNER || join.condition().equals(Scalar.TRUE)) {
            Optional<Lookup> lookup = oneRow(join.right(), columns);
            if (lookup.isPresent()) {
                Joined groups = lookup.get().join();
                List<Assignment> assignments = new ArrayList<>(
                        Rel.Project.keeping(join.left(), join.left().outputs()).assignments());
                for (int index = 0; index < columns.size(); index++) {
                    assignments.add(new Assignment(
                            columns.get(index), lookup.get().values().get(index)));
                }
                Rel joined = new Rel.Join(groups.kind(), join.left(), groups.right(), groups.condition());
                return Optional.of(
                        Conditions.filter(new Rel.Project(joined, assignments), Scalars.conjuncts(join.condition())));
            }
        }
        return lift(join.right())
                .map(body -> join(join.kind(), body, join.condition()))
                .map(plain -> new Rel.Join(plain.kind(), join.left(), plain.right(), plain.condition()));
    }

    private Optional<Lookup> aggregated(Rel input, Assignment call, Scalar value) {
        Assignment result = workspace.ids().assign("value", value);
        Rel query = new Rel.Project(new Rel.Aggregate(input, List.of(), List.of(), List.of(call)), List.of(result));
        return oneRow(query, List.of(result.column()));
    }

    /**
     * Looks up an aggregate without GROUP BY, which has a row even where the join finds none.
     *
     * <pre>
     * (SELECT f(count(*)) FROM t WHERE t.k = o.k)   =&gt;   f(COALESCE(n, 0)) over
     *                                                    LEFT JOIN (SELECT k, count(*) n FROM t GROUP BY k) USING (k)
     * </pre>
     */
    private Optional<Lookup> oneRow(Rel query, List<Column> outputs) {
        Scalar row = new Scalar.Row(List.copyOf(outputs), List.of(), SqlType.RECORD);
        Rel body = query;
        while (body instanceof Rel.Project project && !project.returnsSet()) {
            row = Trees.substitute(row, project.values());
            body = project.input();
        }
        if (!(body instanceof Rel.Aggregate aggregate)
                || !aggregate.keys().isEmpty()
                || Scalars.hasSubquery(row)
                || Scalars.isVolatile(row)) {
            return Optional.empty();
        }
        List<Assignment> calls = new ArrayList<>();
        Map<Column, Scalar> results = new HashMap<>();
        for (Assignment call : aggregate.aggregates()) {
            Assignment renamed = workspace.ids().assign(call.column().name(), call.value());
            // The other aggregates of Postgres give NULL for no rows, as the join does.
            boolean counts = Scalars.functions(call.value()).stream()
                    .anyMatch(function -> function.name().endsWith("count"));
            results.put(call.column(), counts ? orElse(renamed.column(), Bounds.of(0)) : renamed.column());
            calls.add(renamed);
        }
        List<Scalar> values = Trees.substitute(row, results).children();
        Rel.Aggregate renamed = new Rel.Aggregate(aggregate.input(), List.of(), aggregate.groupingSets(), calls);
        return lift(aggregate.input())
                .flatMap(input -> LiftCorrelations.group(workspace, renamed, input))
                .filter(groups -> Trees.isClosed(groups.query()))
                .map(groups -> new Lookup(join(Rel.Join.Kind.LEFT, groups, Scalar.TRUE), values));
    }

    static Scalar orElse(Column column, Scalar otherwise) {
        return new Scalar.Choice(Scalar.Choice.Kind.COALESCE, List.of(column, otherwise), column.type());
    }

    private static Joined join(Rel.Join.Kind kind, Lifted body, Scalar condition) {
        List<Scalar> conditions = new ArrayList<>(body.conditions());
        conditions.add(condition);
        return new Joined(kind, body.query(), Scalars.and(conditions));
    }

    /** Strips what does not change whether there is a row. */
    static Rel rowsOf(Rel query) {
        return switch (query) {
            case Rel.Project project when !project.returnsSet() -> rowsOf(project.input());
            case Rel.Sort sort -> rowsOf(sort.input());
            case Rel.Distinct distinct -> rowsOf(distinct.input());
            case Rel.Limit limit when limit.offset() == null && Bounds.isOne(limit.count()) -> rowsOf(limit.input());
            default -> query;
        };
    }

    private Optional<Lifted> lift(Rel query) {
        return LiftCorrelations.lift(workspace, query);
    }
}
