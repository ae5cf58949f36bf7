package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.cost.Costs;
import dev.neki.planner.cost.Estimates;
import dev.neki.planner.cost.IndexProbes;
import dev.neki.planner.plan.PlanOptions.JoinAlgorithm;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * Lets a limit stop the joins beneath it. The side that has the sort keys comes sorted from the shards. All other sides are
 * looked up for batches of its rows, which keeps its order, and nothing more is read once the limit has its rows.
 *
 * <pre>
 * Limit(20)                      Limit(20)
 *   Sort(p.at)                     BatchedApply(p.author)
 *     Join               =&gt;          Sort(p.at), posts
 *       posts, authors               authors WHERE id = p.author, for a batch
 * </pre>
 *
 * If that side has only the first of the sort keys, the stream is cut after the ties of the last row, and sorted again. A grouping
 * or a window by those keys runs on a few groups of the stream at a time. At worst all of the driving side is read, with one index lookup
 * for each row, as in the nested loop that Postgres would choose. A plain read gets a second plan against that.
 */
final class StreamJoins {
    /** What a row costs in each lookup, where 1 is moving it once: its arguments go out, and its matches come back. */
    private static final double LOOKED_UP_ROW = 3;

    private static final double FEW_ROWS = 10_000;

    /** A stream that is only tried may cost about this much for each row that the limit wants. */
    private static final double TRIED_ROWS = 100;

    private final Workspace workspace;
    private final UnaryOperator<Rel> distribute;
    private final BatchCorrelated batches;
    private final IndexProbes probes;
    private final boolean forced;

    /** What stands on the driving side, from the lowest. Each keeps the order of the rows that it is applied to. */
    private final List<UnaryOperator<Rel>> stages = new ArrayList<>();

    private final List<Rel> lookedUp = new ArrayList<>();

    /** How many rows the limit is thought to need. */
    private double wanted;

    /** The rows that drive the joins, and the first sort keys as expressions over them. */
    private record Driver(Rel rows, List<SortKey> order) {}

    /** Makes the rewrite for one limit. */
    StreamJoins(Workspace workspace, UnaryOperator<Rel> distribute) {
        this.workspace = workspace;
        this.distribute = distribute;
        this.batches = new BatchCorrelated(workspace, distribute);
        this.probes = new IndexProbes(workspace.catalog(), workspace.estimates());
        this.forced = workspace.options().forcedJoin() == JoinAlgorithm.APPLY;
    }

    /** Returns the limit with all that is below it distributed, or nothing if its input should not stream. */
    Optional<Rel> apply(Rel.Limit limit) {
        Scalar count = limit.count();
        if (count == null
                || !workspace.sideQueries().allowsBatches()
                || workspace.streams().choice() == Streams.Choice.NONE
                || (workspace.options().forcedJoin() != null && !forced)
                || !Bounds.areKnownToRouter(limit, workspace)
                || !new PushLimits(workspace).canBeCut(limit)) {
            return Optional.empty();
        }
        Scalar total = Bounds.total(workspace.expressions(), count, limit.offset());
        wanted = Estimates.count(total);
        if (!(limit.input() instanceof Rel.Sort) && (Orders.isOrdered(limit.input()) || isGrouped(limit.input()))) {
            return limit.ties().isEmpty()
                    ? beneathSelectLists(limit.input()).map(input -> limit.withInputs(List.of(input)))
                    : Optional.empty();
        }
        Rel rows = limit.input() instanceof Rel.Sort sort ? sort.input() : limit.input();
        List<SortKey> keys = limit.input() instanceof Rel.Sort sort ? sort.keys() : List.of();
        double share = wanted / workspace.estimates().rows(rows);
        if (isGrouped(rows)) {
            return grouped((Rel.Sort) limit.input()).map(input -> limit.withInputs(List.of(input)));
        }
        return find(rows, keys)
                .filter(driver ->
                        (driver.order().size() == keys.size() && limit.ties().isEmpty())
                                || canTellTies(keys.subList(0, driver.order().size())))
                .filter(driver -> pays(driver, rows, share, driver.order().size() < keys.size()))
                .map(driver -> {
                    List<SortKey> first = keys.subList(0, driver.order().size());
                    return first.equals(keys)
                            ? limit.withInputs(List.of(stream(driver)))
                            : over(limit, new Rel.Limit(stream(driver), total, null, first));
                });
    }

    /** Streams the sort beneath a select list that returns sets, or groups that may come in any order by one of their keys. */
    private Optional<Rel> beneathSelectLists(Rel rel) {
        double share = wanted / workspace.estimates().rows(rel);
        return switch (rel) {
            case Rel.Project project
            when project.scalars().stream().noneMatch(Scalars::hasSubquery) ->
                beneathSelectLists(project.input()).map(input -> rel.withInputs(List.of(input)));
            case Rel.Sort(Rel rows, List<SortKey> keys) ->
                find(rows, keys)
                        .filter(driver -> driver.order().size() == keys.size() && pays(driver, rows, share, false))
                        .map(this::stream);
            case Rel.Distinct distinct when distinct.order().isEmpty() -> byIndexedKey(rel, distinct.keys());
            case Rel.Aggregate aggregate -> byIndexedKey(rel, Assignment.columns(aggregate.keys()));
            default -> Optional.empty();
        };
    }

    private Optional<Rel> byIndexedKey(Rel groups, List<? extends Scalar> keys) {
        return keys.stream()
                .filter(workspace.estimates()::isIndexed)
                .findFirst()
                .map(key -> new Rel.Sort(groups, List.of(SortKey.ascending(key))))
                .flatMap(this::grouped);
    }

    private boolean canTellTies(List<SortKey> keys) {
        return keys.stream().map(SortKey::value).allMatch(workspace.translator()::canEquate);
    }

    /** Returns the limit and its sort over other rows. */
    private static Rel over(Rel.Limit limit, Rel rows) {
        return limit.mapInputs(sort -> sort.withInputs(List.of(rows)));
    }

    /** Whether there is a grouping or a window at the top, perhaps beneath filters and projections. */
    private static boolean isGrouped(Rel rel) {
        return (rel instanceof Rel.Project || rel instanceof Rel.Filter)
                ? isGrouped(rel.inputs().getFirst())
                : rel instanceof Rel.Aggregate || rel instanceof Rel.Distinct || rel instanceof Rel.Window;
    }

    /** Where each grouping and window is by the first sort keys, rows that differ in those never meet. */
    private Optional<Rel> grouped(Rel.Sort sort) {
        List<Rel> above = new ArrayList<>(List.of(sort));
        List<SortKey> keys = sort.keys();
        Rel rows = sort.input();
        for (; isGrouped(rows); rows = rows.inputs().getFirst()) {
            above.add(rows);
            keys = below(rows, keys);
        }
        Rel joined = rows;
        List<SortKey> order = keys;
        Set<Column> used = new HashSet<>();
        above.forEach(node -> node.scalars().forEach(scalar -> used.addAll(Trees.freeColumns(scalar))));
        List<Column> columns = joined.outputs().stream()
                .filter(column -> used.contains(column) || sort.outputs().contains(column))
                .toList();
        // An aggregate such as array_agg shows the order of a sorted subquery.
        if (order.isEmpty()
                || Orders.source(joined) instanceof Rel.Sort
                || above.stream().flatMap(node -> node.scalars().stream()).anyMatch(Scalars::hasSubquery)
                || !Lists.concat(columns, sort.outputs()).stream()
                        .map(Column::type)
                        .allMatch(workspace.translator().types()::canSend)) {
            return Optional.empty();
        }
        return find(joined, order)
                .filter(driver -> canTellTies(order.subList(0, driver.order().size())))
                .filter(driver -> {
                    double share = wanted
                            / Math.min(groups(driver), workspace.estimates().rows(sort));
                    return lookedUp.isEmpty()
                            ? paysWithoutJoins(driver, above, share)
                            : pays(driver, joined, share, false);
                })
                .map(driver -> {
                    Rel.Input piece = workspace
                            .localities()
                            .markInRouter(new Rel.Input(workspace.ids().next(), columns));
                    Rel query = piece;
                    for (Rel node : above.reversed()) {
                        query = node.withInputs(List.of(query));
                    }
                    return new RouterRel.GroupByGroup(
                            stream(driver),
                            Lists.of(order.subList(0, driver.order().size()), SortKey::value),
                            piece,
                            query);
                });
    }

    /** Returns the first sort keys by which a node keeps rows apart, as expressions over its input. */
    private static List<SortKey> below(Rel node, List<SortKey> keys) {
        return switch (node) {
            case Rel.Filter filter -> keys;
            case Rel.Project project when !project.returnsSet() -> Orders.substituted(keys, project.values());
            case Rel.Aggregate aggregate
            when aggregate.groupingSets().isEmpty() ->
                Orders.substituted(
                        among(keys, Assignment.columns(aggregate.keys())), Assignment.byColumn(aggregate.keys()));
            case Rel.Distinct distinct -> among(keys, distinct.keys());
            case Rel.Window window -> {
                List<SortKey> shared = keys;
                for (Scalar call : window.scalars()) {
                    shared = among(shared, ((Scalar.WindowCall) call).window().partition());
                }
                yield shared;
            }
            default -> List.of();
        };
    }

    private static List<SortKey> among(List<SortKey> keys, List<? extends Scalar> values) {
        return keys.stream().takeWhile(key -> values.contains(key.value())).toList();
    }

    /** Finds the side that can drive a subtree in this order, and adds the stages above it. */
    private Optional<Driver> find(Rel rel, List<SortKey> keys) {
        if (workspace.localities().isRoutable(rel)) {
            List<SortKey> own =
                    keys.stream().takeWhile(key -> canSortBy(key, rel)).toList();
            return own.isEmpty() && !keys.isEmpty() ? Optional.empty() : Optional.of(new Driver(rel, own));
        }
        return switch (rel) {
            case Rel.Project project
            when !project.returnsSet() ->
                find(project.input(), Orders.substituted(keys, project.values()))
                        .filter(driver -> addStage(project));
            // The order of a subquery or a view counts for nothing beneath another.
            case Rel.Sort sort when !keys.isEmpty() -> find(sort.input(), keys);
            case Rel.Filter filter
            when filter.input() instanceof Rel.Join join
                    && OrderJoins.accepts(join)
                    && !workspace.localities().isRoutable(join) -> amongJoined(filter, keys);
            case Rel.Filter filter -> {
                List<Scalar> rest = Scalars.conjuncts(filter.condition());
                Rel input = Conditions.filter(
                        filter.input(),
                        Conditions.take(
                                rest, each -> workspace.localities().isRoutable(new Rel.Filter(filter.input(), each))));
                yield input.equals(filter)
                        ? Optional.empty()
                        : find(input, keys).filter(driver -> addStage(new Rel.Filter(input, Scalars.and(rest))));
            }
            case Rel.Join join when OrderJoins.accepts(join) -> amongJoined(join, keys);
            case Rel.Join join -> find(join.left(), keys).filter(driver -> addStage(join));
            default -> Optional.empty();
        };
    }

    /** Finds the driver of a tree of inner joins and filters. */
    private Optional<Driver> amongJoined(Rel tree, List<SortKey> keys) {
        return OrderJoins.leftDeep(
                        workspace,
                        tree,
                        part -> keys.isEmpty()
                                || Conditions.readsOnly(keys.getFirst().value(), part.outputs()))
                .flatMap(spine -> find(spine.getFirst(), keys)
                        .filter(driver -> spine.stream().skip(1).allMatch(this::addStage)));
    }

    /** A key is computed for rows that the joins then drop, so it must not fail on any. */
    private boolean canSortBy(SortKey key, Rel rows) {
        Scalar value = key.value();
        return Conditions.readsOnly(value, rows.outputs())
                && !Scalars.hasSubquery(value)
                && (Harmless.isHarmless(value) || probes.isIndexedDistance(value, rows))
                && key.using() == null
                && workspace.translator().types().canSend(value.type())
                && workspace
                        .localities()
                        .isRoutable(
                                new Rel.Project(rows, List.of(workspace.ids().assign("key", value))));
    }

    /** Adds a node over the stages so far, and tells whether it can keep their order at a low cost. */
    private boolean addStage(Rel node) {
        if (node instanceof Rel.Join join) {
            Optional<UnaryOperator<Rel>> lookup = forced || probes.isCheap(BatchCorrelated.correlated(join, workspace))
                    ? batches.join(join)
                    : Optional.empty();
            lookup.ifPresent(stages::add);
            lookedUp.add(join.right());
            return lookup.isPresent();
        }
        if (!(node instanceof Rel.Filter filter)) {
            stages.add(rows -> detached(node, rows));
            return true;
        }
        List<Scalar> plain = Scalars.conjuncts(filter.condition());
        List<Scalar> nested = Conditions.take(plain, Scalars::hasSubquery);
        stages.add(rows -> Conditions.filter(rows, plain));
        return nested.stream().allMatch(conjunct -> addTest(filter.input(), conjunct));
    }

    /** Postgres may turn EXISTS or ANY into a join that loses the order, so such a condition must not be left to level 3. */
    private boolean addTest(Rel input, Scalar conjunct) {
        Scalar test = conjunct instanceof Scalar.Not not ? not.value() : conjunct;
        Optional<Rel.Join> join = new Decorrelate(workspace).asLateral(input, conjunct);
        if (join.isPresent()) {
            return addStage(join.get());
        }
        if (test instanceof Subquery subquery && !Trees.isClosed(subquery.query())) {
            Optional<BatchCorrelated.Lookup> lookup = forced || probes.isCheap(subquery.query())
                    ? batches.value(input, subquery, List.of())
                    : Optional.empty();
            lookup.ifPresent(found -> stages.add(rows -> detached(
                    new Rel.Filter(
                            rows, conjunct instanceof Scalar.Not ? new Scalar.Not(found.value()) : found.value()),
                    found.attach().apply(rows))));
            lookedUp.add(subquery.query());
            return lookup.isPresent();
        }
        stages.add(rows -> detached(new Rel.Filter(input, conjunct), rows));
        Trees.walk(conjunct, rel -> {}, part -> {
            if (part instanceof Subquery subquery && !Trees.isClosed(subquery.query())) {
                lookedUp.add(subquery.query());
            }
        });
        return !Scalars.any(
                conjunct,
                part -> part instanceof Subquery subquery
                        && (Trees.isClosed(subquery.query())
                                ? subquery instanceof Subquery.Quantified
                                : !forced && !probes.isCheap(subquery.query())));
    }

    private Rel detached(Rel node, Rel input) {
        return new DetachSubqueries(workspace, distribute).apply(node.withInputs(List.of(input)));
    }

    /**
     * Compares the stream with making all of the joined rows, which at best starts from the cheapest side.
     *
     * @param share the part of the rows that the limit needs
     * @param ties whether it needs all rows that tie on the driver's keys
     */
    private boolean pays(Driver driver, Rel joined, double share, boolean ties) {
        if (lookedUp.isEmpty() || forced) {
            return !lookedUp.isEmpty();
        }
        Estimates estimates = workspace.estimates();
        Costs costs = new Costs(estimates, workspace.localities());
        double part = Math.min(1, ties ? share + 1 / groups(driver) : share);
        double read = part * estimates.rows(driver.rows());
        double otherStart = lookedUp.stream()
                .mapToDouble(side -> Trees.isClosed(side)
                        ? costs.fetch(side)
                        : LiftCorrelations.lift(workspace, side)
                                .map(lifted -> costs.fetch(lifted.query()))
                                .orElse(Double.POSITIVE_INFINITY))
                .min()
                .orElseThrow();
        double streamed = read * (1 + LOOKED_UP_ROW * lookedUp.size()) + part * estimates.rows(joined);
        double whole = Math.min(otherStart, costs.fetch(driver.rows())) + estimates.rows(joined);
        // A driver that any plan would start from may have more rows than its estimate, and then only a stream stays
        // cheap.
        return !new Uniqueness(workspace.catalog()).hasOneRowAtMost(driver.rows())
                && (streamed < whole
                        || (read <= FEW_ROWS && costs.fetch(driver.rows()) <= otherStart)
                        || (whole > Math.max(FEW_ROWS, TRIED_ROWS * wanted)
                                && startsFast(driver)
                                && workspace.streams().tries()));
    }

    private boolean startsFast(Driver driver) {
        return driver.order().isEmpty()
                || workspace.estimates().isIndexed(driver.order().getFirst().value());
    }

    /** {@link TrimOnShards} takes the first groups of one route, unless a filter may drop some, or they are the partitions of a window. */
    private boolean paysWithoutJoins(Driver driver, List<Rel> above, double share) {
        Estimates estimates = workspace.estimates();
        boolean indexServes =
                estimates.rows(driver.rows()) * (1 - share * LOOKED_UP_ROW) > FEW_ROWS && startsFast(driver);
        return (forced || indexServes)
                && !workspace.localities().isRoutable(above.get(1))
                && above.stream().anyMatch(node -> node instanceof Rel.Window || node instanceof Rel.Filter);
    }

    private double groups(Driver driver) {
        return workspace.estimates().groups(driver.rows(), Lists.of(driver.order(), SortKey::value));
    }

    private Rel stream(Driver driver) {
        Rel rows = driver.rows();
        Trees.scans(rows)
                .forEach(scan ->
                        workspace.streams().drivenBy(workspace.estimates().rows(scan)));
        if (!driver.order().isEmpty()) {
            Rel.Sort sort = Orders.sort(rows, driver.order(), workspace.ids());
            Rel onShards = Rel.Limit.fastStart(sort);
            rows = workspace.localities().of(onShards).isScattered() ? new Rel.Sort(onShards, sort.keys()) : onShards;
        }
        for (UnaryOperator<Rel> stage : stages) {
            rows = stage.apply(rows);
        }
        return rows;
    }
}
