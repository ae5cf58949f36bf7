package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.bound.WindowFrame;
import dev.neki.planner.bound.WindowSpec;
import dev.neki.planner.cost.IndexProbes;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.route.Localities;
import dev.neki.planner.route.Locality;
import dev.neki.planner.route.Partitioning;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Restates a correlated query for a batch of outer rows. The batch is joined laterally with the largest part that the shards
 * can run, so that Postgres uses its indexes and stops at its limits. Each operator above that part is then applied to the
 * rows of each outer row separately.
 *
 * <pre>
 * Limit(3)                            GroupLimit(3 for each n)
 *   Sort(at)                   =&gt;       Sort(n, at)
 *     Filter(author = a.id)               each shard: batch(n, id), LATERAL Limit(3), Sort(at), Filter(author = id), posts
 *       posts
 * </pre>
 *
 * The batch goes down the first input of each operator. Other inputs and subqueries then read its columns in place of outer
 * ones, and are distributed as any others are, so queries nest to any depth. Nothing is computed for rows that no outer row
 * asks for, so unlike {@link LiftCorrelations} this takes expressions that may fail.
 */
final class PushBatch {
    private final Workspace workspace;
    private final Localities localities;
    private final Rel outerRows;
    private final List<Column> arguments;
    private final List<Integer> readers = new ArrayList<>();

    /** Starts on one query, which reads these columns of the outer rows. */
    PushBatch(Workspace workspace, Rel outerRows, List<Column> arguments) {
        this.workspace = workspace;
        this.localities = workspace.localities();
        this.outerRows = outerRows;
        this.arguments = arguments;
    }

    /** Returns the ids of the inputs that stand for the batch. */
    List<Integer> readers() {
        return List.copyOf(readers);
    }

    /** Returns nothing for a query that it cannot restate. The result is not distributed yet. */
    Optional<BatchedQuery> apply(Rel rel) {
        Optional<BatchedQuery> onShards = onShards(rel);
        if (onShards.isPresent()) {
            return onShards;
        }
        return switch (rel) {
            case Rel.Filter filter ->
                new DriveBySubquery(workspace, arguments)
                        .apply(filter)
                        .flatMap(this::apply)
                        .or(() -> filter(filter));
            case Rel.Project project -> below(project).flatMap(input -> project(project, input));
            case Rel.Sort sort -> below(sort).map(input -> input.orderedBy(((Rel.Sort) input.local(sort)).keys()));
            case Rel.Limit limit -> limit(limit);
            case Rel.Aggregate aggregate -> aggregate(aggregate);
            case Rel.Distinct distinct -> below(distinct).map(input -> distinct(distinct, input));
            case Rel.Window window -> below(window).flatMap(input -> window(window, input));
            case Rel.Join join -> join(join);
            case Rel.SetOperation operation -> setOperation(operation);
            default -> Optional.empty();
        };
    }

    /** Has the shards run a query for each row of the batch: all of them, or only the one that the row's key names. */
    private Optional<BatchedQuery> onShards(Rel query) {
        Locality locality = localities.of(query);
        boolean mixesBranches = locality.isScattered() && locality.pin() == null && Orders.isUnionAll(query);
        if ((!locality.isRoutable() && locality.pin() == null) || mixesBranches) {
            return Optional.empty();
        }
        BatchedQuery batch = batch();
        Rel right = Trees.substitute(query, batch.outer());
        Partitioning pin = localities.of(right).pin();
        if (pin != null && locality.wholeOn().isEmpty()) {
            localities.markDivided((Rel.Input) batch.rows(), pin);
        }
        List<SortKey> order = List.of();
        if (Orders.isOrdered(query) && !Uniqueness.hasOneRowByShape(query)) {
            Assignment place =
                    workspace.ids().assign("place", workspace.expressions().rowNumber(List.of(), List.of()));
            right = new Rel.Window(right, List.of(place));
            order = List.of(SortKey.ascending(place.column()));
        }
        boolean total =
                query instanceof Rel.Aggregate aggregate && aggregate.keys().isEmpty();
        return lateral(batch, right, order, total);
    }

    private Optional<BatchedQuery> lateral(BatchedQuery batch, Rel right, List<SortKey> order, boolean total) {
        Rel joined = new Rel.Join(Rel.Join.Kind.INNER, batch.rows(), right, Scalar.TRUE);
        if (!localities.isRoutable(joined)) {
            return Optional.empty();
        }
        if (localities.of(right).pin() == null && localities.of(right).reach() instanceof ShardSelector.Fixed) {
            localities.markLocated((Rel.Input) batch.rows(), right);
        }
        return Optional.of(new BatchedQuery(joined, batch.number(), batch.outer(), order, total));
    }

    /** Returns the batch itself, with columns of its own. */
    private BatchedQuery batch() {
        Column number = workspace.ids().column("n", SqlType.INTEGER);
        Map<Column, Column> copies = new LinkedHashMap<>();
        arguments.forEach(argument -> copies.put(argument, workspace.ids().column(argument.name(), argument.type())));
        Rel.Input input =
                new Rel.Input(workspace.ids().next(), Lists.concat(List.of(number), List.copyOf(copies.values())));
        readers.add(input.id());
        workspace.estimates().expectBatch(input, outerRows);
        return new BatchedQuery(input, number, copies, List.of(), true);
    }

    /** Restates the only input of a node, with the outer columns that the node reads. */
    private Optional<BatchedQuery> below(Rel node) {
        return apply(node.inputs().getFirst())
                .map(input -> withOuter(input, node.scalars().stream().anyMatch(this::readsOuter)));
    }

    private boolean readsOuter(Scalar scalar) {
        return Conditions.reads(scalar, arguments);
    }

    private BatchedQuery withOuter(BatchedQuery query, boolean needed) {
        if (!needed || !query.outer().isEmpty()) {
            return query;
        }
        BatchedQuery batch = batch();
        Rel joined = new Rel.Join(Rel.Join.Kind.INNER, query.rows(), batch.rows(), sameNumber(query, batch));
        return new BatchedQuery(joined, query.number(), batch.outer(), query.order(), query.total());
    }

    private Scalar sameNumber(BatchedQuery first, BatchedQuery second) {
        return workspace.expressions().operator("=", first.number(), second.number());
    }

    /** The conditions without subqueries may still go to the shards. */
    private Optional<BatchedQuery> filter(Rel.Filter filter) {
        List<Scalar> plain = Scalars.conjuncts(filter.condition());
        List<Scalar> nested = Conditions.take(plain, Scalars::hasSubquery);
        Rel top = nested.isEmpty()
                ? filter
                : new Rel.Filter(Conditions.filter(filter.input(), plain), Scalars.and(nested));
        return below(top).map(input -> input.with(input.local(top).withInputs(List.of(input.rows()))));
    }

    private Optional<BatchedQuery> project(Rel.Project project, BatchedQuery input) {
        if (project.returnsSet()) {
            // Nothing would tell the order of a set's members.
            return Optional.empty();
        }
        List<Assignment> computed = ((Rel.Project) input.local(project))
                .assignments().stream().filter(each -> !each.isIdentity()).toList();
        return Optional.of(new BatchedQuery(
                Rel.Project.adding(input.rows(), computed),
                input.number(),
                input.outer(),
                input.order(),
                input.total()));
    }

    private Optional<BatchedQuery> limit(Rel.Limit limit) {
        if (limit.isBarrier()) {
            return below(limit).map(input -> input.with(Rel.Limit.barrier(input.rows())));
        }
        if (!limit.ties().isEmpty() || !Bounds.areKnownToRouter(limit, workspace)) {
            return Optional.empty();
        }
        return trimmedOnShards(limit)
                .or(() -> apply(limit.input()))
                .map(input -> input.with(new RouterRel.GroupLimit(
                        input.sorted(input.order()), List.of(input.number()), limit.count(), limit.offset())));
    }

    /** Has each shard give no more rows for an outer row than the limit can use. */
    private Optional<BatchedQuery> trimmedOnShards(Rel.Limit limit) {
        Scalar count = limit.count();
        Rel rows = limit.input() instanceof Rel.Sort sort ? sort.input() : limit.input();
        if (count == null || !localities.of(rows).isScattered() || Orders.isUnionAll(limit.input())) {
            return Optional.empty();
        }
        BatchedQuery batch = batch();
        Rel input = Trees.substitute(limit.input(), batch.outer());
        Scalar most =
                Bounds.total(workspace.expressions(), count, Objects.requireNonNullElse(limit.offset(), Bounds.of(0)));
        localities.markPerShard(most);
        return lateral(
                batch,
                new Rel.Limit(input, most, null, List.of()),
                input instanceof Rel.Sort sort ? sort.keys() : List.of(),
                false);
    }

    private Optional<BatchedQuery> aggregate(Rel.Aggregate aggregate) {
        boolean directArgumentReadsOuter = aggregate.scalars().stream()
                .anyMatch(value -> value instanceof Scalar.AggregateCall call
                        && call.withinGroup()
                        && call.arguments().stream().anyMatch(this::readsOuter));
        if (!aggregate.groupingSets().isEmpty() || directArgumentReadsOuter) {
            return Optional.empty();
        }
        Rel split = aggregate.keys().isEmpty()
                        && !isOverPartials(aggregate)
                        && localities.of(aggregate.input()).isScattered()
                ? new SplitAggregates(workspace).split(aggregate)
                : null;
        return split != null ? apply(split) : below(aggregate).map(input -> grouped(aggregate, input));
    }

    private boolean isOverPartials(Rel.Aggregate aggregate) {
        return aggregate.input() instanceof Rel.Aggregate below
                && below.outputs().stream().anyMatch(localities::isPartial);
    }

    /** Without GROUP BY, an outer row that has no rows still has a group. It gets a padded row, which each call passes over. */
    private BatchedQuery grouped(Rel.Aggregate aggregate, BatchedQuery input) {
        Rel.Aggregate local = (Rel.Aggregate) input.local(aggregate);
        boolean pads = aggregate.keys().isEmpty() && !input.total();
        BatchedQuery groups = pads ? batch() : input;
        Rel rows = pads
                ? new Rel.Join(Rel.Join.Kind.LEFT, groups.rows(), input.rows(), sameNumber(groups, input))
                : input.rows();
        List<Assignment> calls = new ArrayList<>();
        for (Assignment each : local.aggregates()) {
            Scalar call = isOverPartials(aggregate)
                    ? each.value()
                    : LiftCorrelations.ordered(workspace, each.value(), input.order());
            calls.add(new Assignment(
                    each.column(), pads ? withoutPadding((Scalar.AggregateCall) call, input.number()) : call));
        }
        List<Assignment> keys = Lists.concat(List.of(Assignment.identity(groups.number())), local.keys());
        return new BatchedQuery(
                new Rel.Aggregate(rows, keys, List.of(), calls),
                groups.number(),
                Map.of(),
                List.of(),
                aggregate.keys().isEmpty());
    }

    private static Scalar withoutPadding(Scalar.AggregateCall call, Column number) {
        return Guards.filtered(call, new Scalar.Is(number, Scalar.Is.Test.NOT_NULL));
    }

    private static BatchedQuery distinct(Rel.Distinct distinct, BatchedQuery input) {
        Rel.Distinct local = (Rel.Distinct) input.local(distinct);
        // DISTINCT ON keeps the first row in the order of its input, unless it has an order of its own.
        List<SortKey> order = local.order().isEmpty() && !input.order().isEmpty()
                ? Lists.concat(Lists.of(local.keys(), SortKey::ascending), input.order())
                : local.order();
        return input.orderedBy(List.of())
                .with(new Rel.Distinct(
                        input.rows(),
                        Lists.concat(List.of(input.number()), local.keys()),
                        order.isEmpty() ? order : Lists.concat(List.of(SortKey.ascending(input.number())), order)));
    }

    /** A window sees the order of its input, and the offsets of its frame must be the same for all rows. */
    private Optional<BatchedQuery> window(Rel.Window window, BatchedQuery input) {
        List<Assignment> calls = new ArrayList<>();
        for (Assignment each : ((Rel.Window) input.local(window)).calls()) {
            Scalar.WindowCall call = (Scalar.WindowCall) each.value();
            WindowSpec over = call.window();
            WindowFrame frame = over.frame();
            if (!input.order().isEmpty()
                    || (frame != null
                            && !frame.offsets().stream()
                                    .allMatch(
                                            offset -> Trees.freeColumns(offset).isEmpty()))) {
                return Optional.empty();
            }
            WindowSpec apart =
                    new WindowSpec(Lists.concat(List.of(input.number()), over.partition()), over.order(), frame);
            calls.add(new Assignment(
                    each.column(),
                    new Scalar.WindowCall(
                            call.function(), call.arguments(), call.notation(), call.filter(), apart, call.type())));
        }
        return Optional.of(input.with(new Rel.Window(input.rows(), calls)));
    }

    private Optional<BatchedQuery> join(Rel.Join join) {
        if (join.kind() == Rel.Join.Kind.FULL || join.kind() == Rel.Join.Kind.RIGHT) {
            return Optional.empty();
        }
        boolean swaps = join.kind() == Rel.Join.Kind.INNER
                && !join.isLateral()
                && narrowing(join.right()) > narrowing(join.left());
        Rel second = swaps ? join.left() : join.right();
        return apply(swaps ? join.right() : join.left())
                .map(first -> withOuter(first, readsOuter(second) || readsOuter(join.condition())))
                .map(first -> first.with(new Rel.Join(
                        join.kind(),
                        first.rows(),
                        Trees.substitute(second, first.outer()),
                        Trees.substitute(join.condition(), first.outer()))));
    }

    /** Ranks a side by how few of its rows an outer row leaves: all, those that a scan finds, or those that an index does. */
    private int narrowing(Rel side) {
        if (!readsOuter(side)) {
            return 0;
        }
        return new IndexProbes(workspace.catalog(), workspace.estimates()).serveSome(side) ? 2 : 1;
    }

    private boolean readsOuter(Rel rel) {
        return !Collections.disjoint(Trees.freeColumns(rel), arguments);
    }

    private Optional<BatchedQuery> setOperation(Rel.SetOperation operation) {
        List<Rel.SetOperation.Branch> branches = new ArrayList<>();
        for (Rel.SetOperation.Branch branch : operation.branches()) {
            BatchedQuery rows = apply(branch.input()).orElse(null);
            if (rows == null
                    || (operation.isUnionAll()
                            && Orders.isOrdered(branch.input())
                            && !Uniqueness.hasOneRowByShape(branch.input()))) {
                return Optional.empty();
            }
            // Postgres gives the branches of a UNION ALL in turn.
            Assignment place =
                    workspace.ids().assign("branch", Bounds.of(operation.isUnionAll() ? branches.size() : 0));
            branches.add(new Rel.SetOperation.Branch(
                    Rel.Project.adding(rows.rows(), List.of(place)),
                    Lists.concat(List.of(rows.number(), place.column()), branch.columns())));
        }
        Column number = workspace.ids().column("n", SqlType.INTEGER);
        Column place = workspace.ids().column("branch", SqlType.BIGINT);
        Rel rows = new Rel.SetOperation(
                operation.kind(), operation.all(), branches, Lists.concat(List.of(number, place), operation.outputs()));
        return Optional.of(new BatchedQuery(
                rows, number, Map.of(), operation.isUnionAll() ? List.of(SortKey.ascending(place)) : List.of(), false));
    }
}
