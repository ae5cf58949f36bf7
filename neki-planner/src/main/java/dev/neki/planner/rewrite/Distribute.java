package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.route.RouterCalls;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Applies the rewrites, in order, to a query that no single route can run. It makes one small rewrite itself, which is
 * always valid, because the router has no operator for UNION:
 *
 * <pre>
 * Union(a, b)    =&gt;    Distinct(UnionAll(a, b))
 * </pre>
 */
public record Distribute(Workspace workspace) {
    /** Makes the first rewrites to a query whose filters are pushed down: those that settle how often each call runs. */
    Rel prepare(Rel query, List<Column> outputs) {
        Rel filtered = workspace.sideQueries().isPlainRead()
                        && Trees.nodes(query).stream().anyMatch(Rel.With.class::isInstance)
                ? new FilterCommonTables(workspace).apply(query)
                : query;
        Rel joined = new JoinSetOperations(workspace).apply(ExpandTraversals.apply(workspace, filtered));
        Rel tree = PruneColumns.apply(
                PlaceSequenceCalls.apply(workspace, new HoistJoinSubqueries(workspace).apply(joined)), outputs);
        return new PostponeProjections(workspace).apply(new SinkCommonTables(workspace).apply(tree));
    }

    /** Rewrites what {@link ExtractRoutineCalls} has left. Values that it cuts out are left in the side queries. */
    public Rel apply(Rel tree) {
        return restructure(
                Trees.any(tree, RouterCalls::usesSequence) ? new ExtractSequenceCalls(workspace).apply(tree) : tree);
    }

    /** Makes the last rewrites, to the query or to one of its side queries. Nothing may rebuild the result. */
    public Rel complete(Rel query, List<Column> outputs) {
        if (workspace.options().forceFinish()) {
            return PruneColumns.apply(query, outputs);
        }
        Rel tree = new SplitAggregates(workspace).apply(PruneColumns.apply(query, outputs));
        tree = new DropRepeats(workspace).apply(new ExpandGroupingSets(workspace).apply(tree));
        tree = PruneColumns.apply(new PushExpressions(workspace).apply(tree), outputs);
        return new TrimOnShards(workspace).apply(tree);
    }

    private Rel restructure(Rel rel) {
        boolean closed = Trees.isClosed(rel);
        if (workspace.localities().isRoutable(rel) && closed) {
            return rel;
        }
        if (rel instanceof Rel.Lock lock && !lock.input().inputs().isEmpty()) {
            Rel pushed = new PushLocks(workspace).apply(lock);
            if (!(pushed instanceof Rel.Lock)) {
                return restructure(pushed);
            }
        }
        if (closed
                && rel instanceof Rel.Join join
                && join.isLateral()
                && !workspace.options().forceFinish()) {
            Optional<Rel> plain = new Decorrelate(workspace).lateral(join);
            Optional<UnaryOperator<Rel>> batched = plain.isEmpty() || batches().beatsJoin(join.left(), join.right())
                    ? batches().join(join)
                    : Optional.empty();
            if (batched.isPresent()) {
                return batched.get().apply(restructure(join.left()));
            }
            if (plain.isPresent()) {
                return restructure(plain.get());
            }
            Rel left = restructure(join.left());
            Rel right = new NarrowCorrelated(workspace)
                    .apply(left, restructure(join.right()), join.right().outputs());
            return new DetachSubqueries(workspace, this::restructure).apply(join.withInputs(List.of(left, right)));
        }
        if (closed && rel instanceof Rel.Join join && !workspace.options().forceFinish()) {
            Optional<UnaryOperator<Rel>> batched = batches().leftJoinOnSubquery(join);
            if (batched.isPresent()) {
                return batched.get().apply(restructure(join.left()));
            }
        }
        if (!closed && rel instanceof Rel.Filter filter && Trees.isClosed(filter.input())) {
            return aroundClosedPart(filter);
        }
        if (closed && OrderJoins.accepts(rel)) {
            return new OrderJoins(workspace, this::restructure)
                    .apply(rel instanceof Rel.Filter filter ? new PushLimits(workspace).apply(filter) : rel);
        }
        if (closed && rel instanceof Rel.Limit limit) {
            Optional<Rel> stopping = new PushLimits(workspace)
                    .apply(limit)
                    .map(pushed -> pushed.mapInputs(this::restructure))
                    .or(() -> new StreamJoins(workspace, this::restructure).apply(limit));
            if (stopping.isPresent()) {
                return stopping.get();
            }
        }
        if (closed && rel instanceof Rel.Aggregate aggregate) {
            Optional<Rel> stopping = new StreamExtremes(workspace, this::restructure).apply(aggregate);
            if (stopping.isPresent()) {
                return stopping.get();
            }
        }
        Rel node = closed && rel instanceof Rel.Limit limit ? new LimitBranches(workspace).apply(limit) : rel;
        Rel distributed = new DetachSubqueries(workspace, this::restructure)
                .apply(unionAsDistinct(node.mapInputs(this::restructure), closed));
        return closed && distributed instanceof Rel.Join join && !Scalars.hasSubquery(join.condition())
                ? batches().unlessHashable(join)
                : distributed;
    }

    private BatchCorrelated batches() {
        return new BatchCorrelated(workspace, this::restructure);
    }

    /** Gives the conjuncts that read no outer column a filter of their own, which can run before the correlated rest. */
    private Rel aroundClosedPart(Rel.Filter filter) {
        List<Scalar> correlated = Scalars.conjuncts(filter.condition());
        List<Scalar> own = Conditions.takeUncorrelated(correlated, filter.input());
        Rel input = restructure(Conditions.filter(filter.input(), own));
        return new DetachSubqueries(workspace, this::restructure).apply(Conditions.filter(input, correlated));
    }

    private static Rel unionAsDistinct(Rel rel, boolean closed) {
        if (closed
                && rel instanceof Rel.SetOperation union
                && union.kind() == Rel.SetOperation.Kind.UNION
                && !union.all()) {
            Rel all = new Rel.SetOperation(union.kind(), true, union.branches(), union.outputs());
            return new Rel.Distinct(all, List.copyOf(union.outputs()), List.of());
        }
        return rel;
    }
}
