package dev.neki.planner.rewrite;

import dev.neki.eval.operator.BatchedApply.Kind;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.cost.Estimates;
import dev.neki.planner.cost.IndexProbes;
import dev.neki.planner.plan.PlanOptions.JoinAlgorithm;
import dev.neki.planner.route.ShardOids;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a correlated subquery, a lateral join or a join without an equality once for each batch of outer rows. {@link PushBatch}
 * restates the inner query for that.
 *
 * <pre>
 * Project((SELECT slug FROM posts WHERE author = a.id ORDER BY at LIMIT 1))        Project(slug)
 *   authors                                                                  =&gt;      BatchedApply(a.id)
 *                                                                                      authors, the subquery for a batch
 * </pre>
 *
 * Not valid for a volatile query, which runs only once for equal arguments, nor if a part that reads no outer column could
 * give other rows for another batch.
 */
record BatchCorrelated(Workspace workspace, UnaryOperator<Rel> distribute) {
    /** Up to so many outer rows, asking for each costs less than reading all that they match. */
    private static final double FEW_OUTER_ROWS = 1000;

    private static final double MANY_MATCHES = 10;

    /** What adds a subquery's result to the outer rows, and the expression over them that then gives its value. */
    record Lookup(UnaryOperator<Rel> attach, Scalar value) {}

    /** A query for a batch, and what a {@link RouterRel.BatchedApply} needs to run it. */
    private record Prepared(BatchedQuery query, List<Column> arguments, List<Integer> readers) {}

    /** Whether batches are better than the join with an uncorrelated query that {@link Decorrelate} offers. */
    boolean beatsJoin(Rel outer, Rel query) {
        JoinAlgorithm forced = workspace.options().forcedJoin();
        if (forced != null) {
            return forced == JoinAlgorithm.APPLY;
        }
        boolean stopsEarly =
                Trees.nodes(query).stream().anyMatch(node -> node instanceof Rel.Limit limit && !limit.isBarrier());
        return probes().serve(query)
                && (stopsEarly
                        || (workspace.estimates().rows(outer) <= FEW_OUTER_ROWS
                                && probes().rowsFound(query) > MANY_MATCHES));
    }

    /**
     * Prepares a join of any kind but FULL, lateral or not, whose right side is not distributed yet.
     *
     * @return what joins the distributed left side, keeping its order
     */
    Optional<UnaryOperator<Rel>> join(Rel.Join join) {
        Rel query = correlated(join, workspace);
        return switch (join.kind()) {
            case INNER -> prepare(join.left(), query).map(right -> left -> attach(Kind.INNER, left, right, null));
            case LEFT -> prepare(join.left(), query).map(right -> left -> attach(Kind.LEFT, left, right, null));
            case SEMI ->
                prepare(join.left(), anyRow(query)).map(right -> left -> attach(Kind.INNER, left, right, null));
            case ANTI ->
                value(join.left(), new Subquery.Exists(query), List.of())
                        .map(found ->
                                left -> new Rel.Filter(found.attach().apply(left), new Scalar.Not(found.value())));
            case RIGHT, FULL -> Optional.empty();
        };
    }

    /** Prepares a left join whose condition has a correlated subquery, which no other join of the router's can test. */
    Optional<UnaryOperator<Rel>> leftJoinOnSubquery(Rel.Join join) {
        return join.kind() == Rel.Join.Kind.LEFT
                        && Scalars.any(
                                join.condition(),
                                part -> part instanceof Subquery subquery && !Trees.isClosed(subquery.query()))
                        && (isForced() || probes().isCheap(correlated(join, workspace)))
                ? join(join)
                : Optional.empty();
    }

    /** Returns the rows that one left row is joined with. */
    static Rel correlated(Rel.Join join, Workspace workspace) {
        return new PushFilters(workspace).apply(Conditions.filter(join.right(), Scalars.conjuncts(join.condition())));
    }

    /** Returns a join of distributed sides as it is, unless the router would test every pair, or cannot test any, and the shards can do better. */
    Rel unlessHashable(Rel.Join join) {
        if (!workspace.sideQueries().allowsBatches()
                || join.isLateral()
                || workspace.localities().isRoutable(join)
                || (!isForced() && hasHashableEquality(join, workspace) && canTestPairs(join))) {
            return join;
        }
        Rel.Join swapped =
                new Rel.Join(join.kind(), /* left= */ join.right(), /* right= */ join.left(), join.condition());
        return (join.kind() == Rel.Join.Kind.INNER ? Stream.of(join, swapped) : Stream.of(join))
                .filter(each -> workspace.localities().isRoutable(each.right()) && beatsNestedLoop(each))
                .sorted(Comparator.comparingDouble(each -> workspace.estimates().rows(each.left())))
                .flatMap(each -> join(each).map(attach -> (Supplier<Rel>) () -> attach.apply(each.left())).stream())
                .findFirst()
                .map(Supplier::get)
                .orElse(join);
    }

    /** What the router lacks of an inner join's condition is tested after the join. That of any other would take both sides to level 3. */
    private boolean canTestPairs(Rel.Join join) {
        return join.kind() == Rel.Join.Kind.INNER
                || workspace.translator().canEvaluate(overBothSides(join.condition(), join));
    }

    /** Puts a column in place of each part that {@link PushExpressions} can have one side's shards compute. */
    private Scalar overBothSides(Scalar part, Rel.Join join) {
        return Harmless.isHarmless(part)
                        && !Trees.freeColumns(part).isEmpty()
                        && join.inputs().stream().anyMatch(side -> Conditions.readsOnly(part, side.outputs()))
                ? workspace.ids().column("value", part.type())
                : part.map(child -> overBothSides(child, join));
    }

    private boolean isForced() {
        return workspace.options().forcedJoin() == JoinAlgorithm.APPLY;
    }

    private boolean beatsNestedLoop(Rel.Join join) {
        if (workspace.options().forcedJoin() != null) {
            return isForced();
        }
        Estimates estimates = workspace.estimates();
        double moved = estimates.rows(join.left()) * estimates.shardCount(join.right()) + estimates.rows(join);
        return moved < estimates.rows(join.right()) || probes().serve(correlated(join, workspace));
    }

    static boolean hasHashableEquality(Rel.Join join, Workspace workspace) {
        for (Scalar conjunct : Scalars.conjuncts(join.condition())) {
            List<Scalar> operands = switch (conjunct) {
                case Scalar.Operation test when test.operator().is("=") -> test.operands();
                case Scalar.Is(Scalar.Operation test, Scalar.Is.Test outcome)
                when test.operator().is("=") -> test.operands();
                case Scalar.Not(Scalar.DistinctFrom test) -> test.children();
                default -> List.of();
            };
            if (!operands.isEmpty()
                    && operands.stream()
                            .map(Scalar::type)
                            .allMatch(workspace.translator().types()::canEquate)
                    && join.inputs().stream()
                            .allMatch(side -> operands.stream()
                                    .anyMatch(operand -> Conditions.readsOnly(operand, side.outputs())))) {
                return true;
            }
        }
        return false;
    }

    /**
     * Prepares a correlated subquery of an expression over the outer rows.
     *
     * @param guards the conditions under which Postgres evaluates it
     */
    Optional<Lookup> value(Rel outer, Subquery subquery, List<Scalar> guards) {
        List<Scalar> usable = guards.stream()
                .takeWhile(guard -> Bounds.isRepeatable(guard) && !Scalars.returnsSet(guard))
                .toList();
        if (usable.size() < guards.size() && !Harmless.isHarmless(subquery)) {
            return Optional.empty();
        }
        return switch (subquery) {
            case Subquery.Exists exists -> {
                Assignment found = workspace.ids().assign("found", Scalar.TRUE);
                Rel query = new Rel.Project(anyRow(exists.query()), List.of(found));
                yield lookup(Kind.LEFT, outer, query, usable, new Scalar.Is(found.column(), Scalar.Is.Test.NOT_NULL));
            }
            case Subquery.Single single -> {
                boolean oneRow = new Uniqueness(workspace.catalog()).hasOneRowAtMost(single.query());
                Rel query = oneRow ? single.query() : new Rel.Limit(single.query(), Bounds.of(2), null, List.of());
                yield lookup(Kind.SINGLE, outer, query, usable, single.column());
            }
            case Subquery.Collect collect
            when collect.column().type().isInferred()
                    && workspace.catalog().type(collect.column().type().oid()).array()
                            == collect.type().oid() -> {
                Assignment all =
                        workspace.ids().assign("array", workspace.expressions().call("array_agg", collect.column()));
                Scalar array = Decorrelate.orElse(
                        all.column(), Scalar.Constant.of("{}", all.column().type()));
                yield lookup(Kind.SINGLE, outer, aggregated(collect.query(), List.of(all)), usable, array);
            }
            case Subquery.Quantified test
            when test.values().stream().allMatch(Bounds::isRepeatable)
                    && test.values().stream().noneMatch(Scalars::returnsSet)
                    && (test.values().size() == 1
                            || test.operators().stream().allMatch(operator -> operator.is("="))) ->
                quantified(outer, test, usable);
            default -> Optional.empty();
        };
    }

    /** One row that passes settles ANY, and one that fails settles ALL. Otherwise a NULL makes the result unknown. */
    private Optional<Lookup> quantified(Rel outer, Subquery.Quantified test, List<Scalar> guards) {
        Scalar comparison = Scalars.and(test.comparisons());
        Assignment settled = workspace
                .ids()
                .assign(
                        "settled",
                        workspace.expressions().call("bool_or", test.all() ? new Scalar.Not(comparison) : comparison));
        Assignment unknown = workspace
                .ids()
                .assign(
                        "unknown",
                        workspace.expressions().call("bool_or", new Scalar.Is(comparison, Scalar.Is.Test.NULL)));
        Scalar value = new Scalar.Case(
                List.of(
                        new Scalar.Case.When(settled.column(), test.all() ? Scalar.FALSE : Scalar.TRUE),
                        new Scalar.Case.When(unknown.column(), Scalar.Constant.of(null, SqlType.BOOLEAN))),
                test.all() ? Scalar.TRUE : Scalar.FALSE,
                SqlType.BOOLEAN);
        return lookup(Kind.SINGLE, outer, aggregated(test.query(), List.of(settled, unknown)), guards, value);
    }

    private static Rel aggregated(Rel rows, List<Assignment> calls) {
        return new Rel.Aggregate(rows, List.of(), List.of(), calls);
    }

    /** Without an index, a LIMIT would have a shard read its table once for each outer row. It can hash for a DISTINCT. */
    private Rel anyRow(Rel query) {
        Rel rows = Rel.Project.keeping(Decorrelate.rowsOf(query), List.of());
        return probes().isCheap(rows) || !Harmless.isHarmless(rows)
                ? new Rel.Limit(rows, Bounds.of(1), null, List.of())
                : new Rel.Distinct(rows, List.of(), List.of());
    }

    private Optional<Lookup> lookup(Kind kind, Rel outer, Rel query, List<Scalar> guards, Scalar value) {
        return prepare(outer, query)
                .map(right -> new Lookup(
                        left -> {
                            if (guards.isEmpty()) {
                                return attach(kind, left, right, null);
                            }
                            Assignment reached = workspace.ids().assign("reached", Guards.inOrder(guards));
                            return attach(kind, Rel.Project.adding(left, List.of(reached)), right, reached.column());
                        },
                        value));
    }

    private Optional<Prepared> prepare(Rel outer, Rel query) {
        List<Column> arguments = List.copyOf(Trees.freeColumns(query));
        if (!workspace.sideQueries().allowsBatches()
                || arguments.isEmpty()
                || !Trees.isClosed(new Rel.Join(Rel.Join.Kind.INNER, outer, query, Scalar.TRUE))
                || !Collections.disjoint(arguments, query.outputs())
                || arguments.stream().anyMatch(ShardOids::isTableOid)
                || Trees.volatility(query) == Volatility.VOLATILE
                || !canTravel(outer, workspace)
                || !canTravel(query, workspace)
                || !Trees.nodes(query).stream()
                        .allMatch(node -> (canTravel(node, workspace) || onlyComputes(node)) && canRunAgain(node))) {
            return Optional.empty();
        }
        PushBatch batch = new PushBatch(workspace, outer, arguments);
        return batch.apply(query).map(restated -> new Prepared(restated, arguments, batch.readers()));
    }

    /** Whether the rows could go to level 3, which cannot do a {@link RouterRel.BatchedApply} in their place. */
    static boolean canTravel(Rel rel, Workspace workspace) {
        return rel.outputs().stream()
                .map(Column::type)
                .allMatch(workspace.translator().types()::canSend);
    }

    /** A subquery such as {@code (SELECT e FROM (SELECT a, b) e)} reads no rows, and so stays inside its expression. */
    private static boolean onlyComputes(Rel rel) {
        return rel instanceof Rel.Project project
                && (project.input().equals(Rel.Values.ONE_ROW) || onlyComputes(project.input()));
    }

    /** Which rows a limit keeps and how a window numbers ties may differ between runs, and Postgres may settle them once. */
    private static boolean canRunAgain(Rel node) {
        boolean chooses = (node instanceof Rel.Limit limit && !limit.isBarrier())
                || node instanceof Rel.Window
                || (node instanceof Rel.Distinct distinct && !distinct.keys().containsAll(distinct.outputs()));
        return !(node instanceof Rel.Lock
                        || node instanceof RouterRel
                        || (node instanceof Rel.Scan scan && scan.isForeign()))
                && !(chooses && Trees.isClosed(node));
    }

    private Rel attach(Kind kind, Rel left, Prepared right, @Nullable Column condition) {
        workspace.sideQueries().runBatches();
        BatchedQuery query = right.query();
        boolean keepsOrder = kind != Kind.SINGLE && workspace.translator().canOrder(query.order());
        Rel sorted = query.with(distribute.apply(query.rows())).sorted(keepsOrder ? query.order() : List.of());
        return new RouterRel.BatchedApply(
                kind, left, sorted, right.arguments(), right.readers(), query.number(), condition);
    }

    private IndexProbes probes() {
        return new IndexProbes(workspace.catalog(), workspace.estimates());
    }
}
