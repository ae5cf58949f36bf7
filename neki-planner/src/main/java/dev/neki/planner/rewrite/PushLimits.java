package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Repeats a limit and its sort further down, where the first rows of an input are sure to give the first rows of the result.
 * The joins above then have few rows to look up.
 *
 * <pre>
 * Limit(n, offset k)              Limit(n, offset k)
 *   Sort(p.at)                      Sort(p.at)
 *     LeftJoin             =&gt;         LeftJoin
 *       posts, authors                  Limit(n + k, Sort(p.at), posts), authors
 * </pre>
 *
 * That holds for the left side of a left join, for each branch of a UNION, below a grouping by a unique key of such a left
 * side, and below a window in that order, with as many more rows as that looks ahead. If the input has only the first of the sort keys, it must give its
 * ties too. It does not hold below an inner join or a filter, which may drop those rows; see {@link StreamJoins}.
 */
record PushLimits(Workspace workspace) {

    /**
     * The rows that are wanted of a subtree.
     *
     * @param ties whether those that tie with the last are wanted too
     */
    private record Leading(List<SortKey> order, Scalar count, boolean ties) {
        Leading over(Map<Column, Scalar> values) {
            return new Leading(Orders.substituted(order, values), count, ties);
        }

        /** Returns the same by another order, if that starts with this one or this one with that. */
        Optional<Leading> by(List<SortKey> other) {
            int shared = Math.min(order.size(), other.size());
            boolean agrees = shared > 0
                    && order.subList(0, shared).equals(other.subList(0, shared))
                    && !(ties && other.size() > shared);
            return agrees ? Optional.of(new Leading(other, count, ties || order.size() > shared)) : Optional.empty();
        }

        /** Returns the same by the first keys, as far as they pass the test; nothing if that leaves no order. */
        Optional<Leading> by(Predicate<Scalar> test) {
            List<SortKey> first =
                    order.stream().takeWhile(key -> test.test(key.value())).toList();
            return first.isEmpty() && !order.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new Leading(first, count, ties || first.size() < order.size()));
        }
    }

    /** Returns the query with the limit or a copy of it further down, if there is a place for one. */
    Optional<Rel> apply(Rel.Limit limit) {
        Scalar count = limit.count();
        if (count == null || !Bounds.areKnownToRouter(limit, workspace) || !canBeCut(limit)) {
            return Optional.empty();
        }
        Scalar total = Bounds.total(workspace.expressions(), count, limit.offset());
        if (limit.input() instanceof Rel.Sort sort) {
            Optional<Rel> moved = limit.offset() != null && limit.ties().isEmpty()
                    ? moved(sort.input(), sort.keys(), limit)
                    : Optional.empty();
            return moved.map(input -> sort.withInputs(List.of(input)))
                    .or(() -> below(
                                    sort.input(),
                                    new Leading(
                                            sort.keys(), total, !limit.ties().isEmpty()))
                            .map(input -> limit.withInputs(List.of(sort.withInputs(List.of(input))))));
        }
        return Orders.isOrdered(limit.input())
                ? Optional.empty()
                : below(limit.input(), new Leading(List.of(), total, false))
                        .map(input -> limit.withInputs(List.of(input)));
    }

    /** Gives a window only the rows that can pass a filter such as {@code row_number() OVER (ORDER BY at) <= 20}. */
    Rel apply(Rel.Filter filter) {
        if (!(filter.input() instanceof Rel.Window window) || !canBeCut(window)) {
            return filter;
        }
        Windows.Lookahead ahead = Windows.lookahead(window, workspace.catalog()).orElse(null);
        if (ahead == null) {
            return filter;
        }
        for (Assignment call : window.calls()) {
            FunctionRef function = ((Scalar.WindowCall) call.value()).function();
            Optional<Scalar> most = function.is("row_number") || function.is("rank")
                    ? Bounds.upper(filter.condition(), call.column(), workspace)
                    : Optional.empty();
            Optional<Rel> rows = most.flatMap(count -> firstOfWindow(window, ahead, count, function.is("rank")));
            if (rows.isPresent()) {
                return filter.withInputs(List.of(rows.get()));
            }
        }
        return filter;
    }

    /** Whether computing fewer rows of a subtree leaves no trace, and the rows that are left can go to level 3. */
    boolean canBeCut(Rel rel) {
        return !workspace.options().forceFinish()
                && Trees.volatility(rel) != Volatility.VOLATILE
                && Trees.nodes(rel).stream().noneMatch(node -> node instanceof Rel.Lock || node instanceof RouterRel);
    }

    /** Returns the subtree with a limit beneath its top, or nothing if none can pass that. */
    private Optional<Rel> below(Rel rel, Leading wanted) {
        if (workspace.localities().isRoutable(rel)) {
            return Optional.empty();
        }
        return switch (rel) {
            case Rel.Project project
            when !project.returnsSet() -> {
                Leading own = wanted.over(project.values());
                boolean savesSubqueries = project.scalars().stream().anyMatch(Scalars::hasSubquery)
                        && workspace.localities().isRoutable(project.input())
                        && own.order().stream()
                                .allMatch(
                                        key -> key.value() instanceof Column && isKeyOf(key.value(), project.input()));
                yield (savesSubqueries ? Optional.of(first(project.input(), own)) : below(project.input(), own))
                        .map(input -> rel.withInputs(List.of(input)));
            }
            case Rel.Join join
            when join.kind() == Rel.Join.Kind.LEFT && !hasOneRowAtMost(join.left()) ->
                wanted.by(key -> isKeyOf(key, join.left()))
                        .map(own -> join.withInputs(List.of(cut(join.left(), own), join.right())));
            case Rel.SetOperation union
            when union.kind() == Rel.SetOperation.Kind.UNION && !wanted.order().isEmpty() -> branches(union, wanted);
            case Rel.Aggregate aggregate
            when aggregate.groupingSets().isEmpty() ->
                wanted.by(key -> Conditions.readsOnly(key, Assignment.columns(aggregate.keys())))
                        .flatMap(own -> groups(
                                aggregate.input(),
                                Lists.of(aggregate.keys(), Assignment::value),
                                own.over(Assignment.byColumn(aggregate.keys()))))
                        .map(input -> rel.withInputs(List.of(input)));
            case Rel.Distinct distinct ->
                wanted.by(distinct.keys()::contains)
                        .flatMap(own -> groups(distinct.input(), distinct.keys(), own))
                        .map(input -> rel.withInputs(List.of(input)));
            case Rel.Window window
            when Windows.countsAllRows(window) && NarrowCorrelated.isDetermined(window.input()) ->
                wanted.by(key -> isKeyOf(key, window.input())).map(own -> countedApart(window, own));
            case Rel.Window window ->
                Windows.lookahead(window, workspace.catalog())
                        .flatMap(ahead -> wanted.by(ahead.order())
                                .flatMap(own -> firstOfWindow(window, ahead, own.count(), own.ties())));
            default -> Optional.empty();
        };
    }

    /** Moves the limit itself below left joins that give one row for each left row, so that skipped rows are not joined. */
    private Optional<Rel> moved(Rel rel, List<SortKey> order, Rel.Limit limit) {
        if (workspace.localities().isRoutable(rel)) {
            return Optional.empty();
        }
        return switch (rel) {
            case Rel.Project project
            when !project.returnsSet() ->
                moved(project.input(), Orders.substituted(order, project.values()), limit)
                        .map(input -> rel.withInputs(List.of(input)));
            case Rel.Join join
            when join.kind() == Rel.Join.Kind.LEFT
                    && order.stream().allMatch(key -> isKeyOf(key.value(), join.left()))
                    && hasOneRowAtMost(BatchCorrelated.correlated(join, workspace)) -> {
                Rel left = moved(join.left(), order, limit)
                        .orElseGet(() -> limit.withInputs(List.of(Orders.sort(join.left(), order, workspace.ids()))));
                yield Optional.of(join.withInputs(List.of(left, join.right())));
            }
            default -> Optional.empty();
        };
    }

    private Rel cut(Rel rel, Leading wanted) {
        return below(rel, wanted).orElseGet(() -> first(rel, wanted));
    }

    private boolean hasOneRowAtMost(Rel rel) {
        return new Uniqueness(workspace.catalog()).hasOneRowAtMost(rel);
    }

    private boolean isKeyOf(Scalar key, Rel rows) {
        return Conditions.readsOnly(key, rows.outputs())
                && !Scalars.hasSubquery(key)
                && workspace.translator().types().canSend(key.type());
    }

    /** Each row of a table makes groups of its own, and at least one, if the keys include a unique key of that table. */
    private Optional<Rel> groups(Rel rel, List<Scalar> keys, Leading wanted) {
        return switch (rel) {
            case Rel.Project project
            when !project.returnsSet() ->
                groups(
                                project.input(),
                                Lists.of(keys, key -> Trees.substitute(key, project.values())),
                                wanted.over(project.values()))
                        .map(input -> rel.withInputs(List.of(input)));
            case Rel.Join join
            when join.kind() == Rel.Join.Kind.LEFT -> {
                Optional<Rel> left = new Uniqueness(workspace.catalog()).isKey(keys, join.left())
                        ? wanted.by(key -> isKeyOf(key, join.left())).map(own -> first(join.left(), own))
                        : groups(join.left(), keys, wanted);
                yield left.map(input -> join.withInputs(List.of(input, join.right())));
            }
            default -> Optional.empty();
        };
    }

    private Optional<Rel> branches(Rel.SetOperation union, Leading wanted) {
        List<Rel> inputs = new ArrayList<>();
        for (Rel.SetOperation.Branch branch : union.branches()) {
            Map<Column, Scalar> values = new HashMap<>();
            for (int index = 0; index < union.outputs().size(); index++) {
                Column output = union.outputs().get(index);
                if (output.type().collation()
                        == branch.columns().get(index).type().collation()) {
                    values.put(output, branch.columns().get(index));
                }
            }
            wanted.by(key -> Conditions.readsOnly(key, values.keySet()))
                    .flatMap(own -> own.over(values).by(key -> isKeyOf(key, branch.input())))
                    .filter(own ->
                            union.all() || values.size() == union.outputs().size())
                    .ifPresent(own -> inputs.add(first(union.all() ? branch.input() : branch.distinctRows(), own)));
        }
        return inputs.size() == union.branches().size() ? Optional.of(union.withInputs(inputs)) : Optional.empty();
    }

    /** The rows that are read only to be looked at lack their own successors, so a second limit drops them. */
    private Optional<Rel> firstOfWindow(Rel.Window window, Windows.Lookahead ahead, Scalar count, boolean ties) {
        if (ahead.rows() > 0 && ties) {
            return Optional.empty();
        }
        Scalar read = ahead.rows() == 0 ? count : Bounds.total(workspace.expressions(), count, Bounds.of(ahead.rows()));
        Rel rows = window.withInputs(
                List.of(first(window.input(), new Leading(ahead.order(), read, ties || ahead.ties()))));
        return Optional.of(ahead.rows() == 0 ? rows : new Rel.Limit(rows, count, null, List.of()));
    }

    /** The rows are read twice, once only to be counted, so both reads must be sure to find the same. */
    private Rel countedApart(Rel.Window window, Leading wanted) {
        Assignment count =
                workspace.ids().assign("count", workspace.expressions().call("count"));
        Scalar total = new Subquery.Single(
                new Rel.Aggregate(window.input(), List.of(), List.of(), List.of(count)), count.column());
        return Rel.Project.adding(
                cut(window.input(), wanted), Lists.of(window.calls(), call -> new Assignment(call.column(), total)));
    }

    private Rel first(Rel rel, Leading wanted) {
        if (wanted.order().isEmpty()) {
            return new Rel.Limit(rel, wanted.count(), null, List.of());
        }
        Rel.Sort sort = Orders.sort(rel, wanted.order(), workspace.ids());
        return new Rel.Limit(sort, wanted.count(), null, wanted.ties() ? sort.keys() : List.of());
    }
}
