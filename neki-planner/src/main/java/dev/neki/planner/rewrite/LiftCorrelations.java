package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.translate.Literals;
import dev.neki.planner.typing.KeyEqualities;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Moves a query's conditions on outer columns to its top. To pass a grouping or a limit they must all be equalities,
 * whose inner columns then become its keys.
 *
 * <pre>
 * Limit(2)                        Filter(n &lt;= 2), lifted: t.k = outer.k
 *   Sort(x)                 =&gt;      Window(n = row_number() OVER (PARTITION BY t.k ORDER BY x))
 *     Filter(t.k = outer.k), t        t
 * </pre>
 *
 * The result has rows that no outer row asks for, so what it computes must be {@link Harmless}.
 */
final class LiftCorrelations {
    private final Workspace workspace;
    private final Set<Column> outer;

    private LiftCorrelations(Workspace workspace, Set<Column> outer) {
        this.workspace = workspace;
        this.outer = outer;
    }

    /** Lifts a query, if what is left then reads no outer column. */
    static Optional<Lifted> lift(Workspace workspace, Rel query) {
        return lift(workspace, query, Trees.freeColumns(query)).filter(lifted -> Trees.isClosed(lifted.query()));
    }

    /** Lifts only the conditions on some of the outer columns, if what is left then reads none of those. */
    static Optional<Lifted> lift(Workspace workspace, Rel query, Set<Column> outer) {
        if (Trees.volatility(query) == Volatility.VOLATILE) {
            return Optional.empty();
        }
        return new LiftCorrelations(workspace, outer)
                .lift(query)
                .filter(lifted -> Collections.disjoint(Trees.freeColumns(lifted.query()), outer)
                        && lifted.conditions().stream().noneMatch(Scalars::hasSubquery));
    }

    /** Returns the inner columns that the conditions equate with outer ones, if they do nothing else. */
    static Optional<List<Column>> keys(Workspace workspace, Lifted lifted) {
        KeyEqualities equalities = new KeyEqualities(workspace.catalog());
        List<Column> inner = lifted.query().outputs();
        List<Column> keys = new ArrayList<>();
        for (Scalar condition : lifted.conditions()) {
            Optional<Column> key = equalities.pairs(condition).stream()
                    .filter(pair -> inner.contains(pair.first()) && !inner.contains(pair.second()))
                    .map(KeyEqualities.Pair::first)
                    .findFirst();
            if (key.isEmpty()) {
                return Optional.empty();
            }
            keys.add(key.get());
        }
        return keys.isEmpty()
                ? Optional.empty()
                : Optional.of(keys.stream().distinct().toList());
    }

    /** Groups a lifted input by its keys too. For a key without rows there is no group, even if the original has one. */
    static Optional<Lifted> group(Workspace workspace, Rel.Aggregate aggregate, Lifted input) {
        boolean harmless = aggregate.groupingSets().isEmpty()
                && aggregate.keys().stream().map(Assignment::value).allMatch(Harmless::isHarmless)
                && aggregate.aggregates().stream().map(Assignment::value).allMatch(Harmless::isHarmlessAggregate);
        return keys(workspace, input).filter(keys -> harmless).map(keys -> {
            List<Assignment> allKeys = new ArrayList<>(aggregate.keys());
            keys.stream()
                    .map(Assignment::identity)
                    .filter(key -> !allKeys.contains(key))
                    .forEach(allKeys::add);
            List<Assignment> calls = aggregate.aggregates().stream()
                    .map(call -> new Assignment(call.column(), ordered(workspace, call.value(), input.order())))
                    .toList();
            return new Lifted(
                    new Rel.Aggregate(input.query(), allKeys, List.of(), calls), input.conditions(), List.of());
        });
    }

    /** An aggregate such as {@code json_agg} sees its input's order, which it must now ask for. */
    static Scalar ordered(Workspace workspace, Scalar value, List<SortKey> order) {
        Scalar.AggregateCall call = (Scalar.AggregateCall) value;
        if (call.distinct()
                || !call.order().isEmpty()
                || workspace.aggregates().function(call).isPresent()) {
            return call;
        }
        return new Scalar.AggregateCall(
                call.function(), call.arguments(), call.notation(), false, order, false, call.filter(), call.type());
    }

    private Optional<Lifted> lift(Rel rel) {
        if (Trees.freeColumns(rel).stream().noneMatch(outer::contains)) {
            return Optional.of(new Lifted(rel, List.of(), List.of()));
        }
        return switch (rel) {
            case Rel.Filter filter
            when !isOrdered(filter.input()) -> lift(filter.input()).map(input -> filtered(input, filter.condition()));
            case Rel.Join join
            when join.kind() == Rel.Join.Kind.INNER ->
                lift(join.left()).flatMap(left -> lift(join.right()).map(right -> joined(join, left, right)));
            case Rel.Join join
            when keepsOnlyLeft(join) ->
                lift(join.left()).map(left -> left.with(join.withInputs(List.of(left.query(), join.right()))));
            case Rel.Project project
            when project.scalars().stream().allMatch(Harmless::isHarmless) ->
                lift(project.input())
                        .map(input -> input.with(Rel.Project.adding(
                                input.query(),
                                project.assignments().stream()
                                        .filter(each -> !each.isIdentity())
                                        .toList())));
            case Rel.Sort sort ->
                lift(sort.input()).map(input -> new Lifted(input.query(), input.conditions(), sort.keys()));
            case Rel.Limit limit -> lift(limit.input()).flatMap(input -> limited(limit, input));
            case Rel.Aggregate aggregate
            when !aggregate.keys().isEmpty() ->
                lift(aggregate.input()).flatMap(input -> group(workspace, aggregate, input));
            default -> Optional.empty();
        };
    }

    /** Whether the join adds to each left row what no outer column affects, and cannot fail on rows that none asks for. */
    private boolean keepsOnlyLeft(Rel.Join join) {
        return join.kind() == Rel.Join.Kind.LEFT
                && !Conditions.reads(join.condition(), outer)
                && Collections.disjoint(Trees.freeColumns(join.right()), outer)
                && Harmless.isHarmless(join.condition())
                && Harmless.isHarmless(join.right());
    }

    private Lifted filtered(Lifted input, Scalar condition) {
        List<Scalar> local = Scalars.conjuncts(condition);
        List<Scalar> lifted = new ArrayList<>(input.conditions());
        lifted.addAll(Conditions.take(local, conjunct -> Conditions.reads(conjunct, outer)));
        return new Lifted(Conditions.filter(input.query(), local), lifted, input.order());
    }

    private Lifted joined(Rel.Join join, Lifted left, Lifted right) {
        List<Scalar> local = Scalars.conjuncts(join.condition());
        List<Scalar> lifted = new ArrayList<>(left.conditions());
        lifted.addAll(right.conditions());
        lifted.addAll(Conditions.take(local, conjunct -> Conditions.reads(conjunct, outer)));
        return new Lifted(
                new Rel.Join(join.kind(), left.query(), right.query(), Scalars.and(local)), lifted, List.of());
    }

    private Optional<Lifted> limited(Rel.Limit limit, Lifted input) {
        Long count = Literals.integer(limit.count());
        if (count == null
                || count < 0
                || limit.offset() != null
                || !limit.ties().isEmpty()) {
            return Optional.empty();
        }
        return keys(workspace, input).map(keys -> {
            Scalar call = workspace.expressions().rowNumber(List.copyOf(keys), input.order());
            Assignment number = workspace.ids().assign("row_number", call);
            Scalar first = workspace.expressions().operator("<=", number.column(), Bounds.of(count));
            return new Lifted(
                    new Rel.Filter(new Rel.Window(input.query(), List.of(number)), first),
                    input.conditions(),
                    count > 1 && !input.order().isEmpty() ? List.of(SortKey.ascending(number.column())) : List.of());
        });
    }

    /** A sort that a filter could not pass lies beneath a limit, and its order would be lost. */
    private static boolean isOrdered(Rel rel) {
        return rel instanceof Rel.Sort
                || ((rel instanceof Rel.Project || rel instanceof Rel.Limit)
                        && isOrdered(rel.inputs().getFirst()));
    }
}
