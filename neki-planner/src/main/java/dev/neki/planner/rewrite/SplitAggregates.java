package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.route.Partitioning;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lets each shard aggregate its own rows.
 *
 * <pre>
 * Aggregate(c.name; avg(o.total))          Aggregate(c.name; merge avg(s, n))
 *   Join(c.id = o.customer_id)       =>      Join(c.id = o.customer_id)
 *     c, o                                     c, each shard: Aggregate(o.customer_id; s = sum(total), n = count(total))
 * </pre>
 *
 * Below a join, all arguments must come from one route, whose other columns that are still needed become its keys. The
 * argument of a DISTINCT aggregate becomes a key too, unless it is the shard key and so on one shard alone.
 */
record SplitAggregates(Workspace workspace) {
    /** Below a join, grouping on the shards pays only if it leaves at most this share of the rows. */
    private static final double WORTHWHILE_SHARE = 0.5;

    Rel apply(Rel rel) {
        boolean closed = Trees.isClosed(rel);
        if (closed && workspace.localities().isRoutable(rel)) {
            return rel;
        }
        Rel mapped = rel.remap(this::apply, scalar -> Conditions.mapSubqueries(scalar, this::apply));
        if (closed
                && mapped instanceof Rel.Aggregate aggregate
                && !workspace.aggregates().merges(aggregate)
                && aggregate.scalars().stream().noneMatch(Scalars::isVolatile)) {
            Rel split = workspace.localities().of(aggregate.input()).isScattered()
                    ? split(aggregate)
                    : belowJoin(aggregate);
            return split == null ? mapped : split;
        }
        return mapped;
    }

    /** Splits an aggregate of scattered rows, or returns null if it cannot be split. */
    @Nullable
    Rel split(Rel.Aggregate aggregate) {
        Map<Scalar, Assignment> keys = new LinkedHashMap<>();
        List<Assignment> finalKeys = new ArrayList<>();
        for (Assignment key : aggregate.keys()) {
            finalKeys.add(new Assignment(key.column(), key(key.value(), keys)));
        }
        List<Assignment> splittable = new ArrayList<>(aggregate.aggregates());
        List<Assignment> kept = new ArrayList<>();
        // A value is counted once for each partial group that has it, so those must be no finer than the final groups.
        boolean sameGroups = aggregate.groupingSets().isEmpty()
                && splittable.stream()
                        .allMatch(each -> isPlain(each.value()) || countsKeys(each.value(), aggregate.input()));
        for (Assignment whole : Conditions.take(splittable, each -> !sameGroups && !isPlain(each.value()))) {
            boolean dependsOnValuesAlone = whole.value() instanceof Scalar.Grouping
                    || (whole.value() instanceof Scalar.AggregateCall call && call.distinct() && call.filter() == null);
            if (!dependsOnValuesAlone) {
                return null;
            }
            kept.add(new Assignment(whole.column(), whole.value().map(child -> key(child, keys))));
        }
        List<Assignment> operands = new ArrayList<>(keys.values());
        splittable.forEach(call -> call.value()
                .children()
                .forEach(operand -> operands.add(workspace.ids().assign("operand", operand))));
        if (!workspace.localities().isRoutable(new Rel.Project(aggregate.input(), operands))) {
            return null;
        }
        PartialAggregates partials = new PartialAggregates(workspace, aggregate.input());
        Rel.Aggregate top = new Rel.Aggregate(aggregate.input(), finalKeys, aggregate.groupingSets(), kept);
        Rel result = combine(top, splittable, partials);
        Rel partial =
                new Rel.Aggregate(aggregate.input(), List.copyOf(keys.values()), List.of(), partials.assignments());
        return result == null ? null : over(result, partial);
    }

    private Column key(Scalar value, Map<Scalar, Assignment> keys) {
        return keys.computeIfAbsent(
                        value,
                        each -> each instanceof Column column
                                ? Assignment.identity(column)
                                : workspace.ids().assign("key", each))
                .column();
    }

    private static boolean isPlain(Scalar value) {
        return value instanceof Scalar.AggregateCall call && !call.distinct();
    }

    /** Whether this counts the distinct values of the shard key, none of which is on two shards. */
    private boolean countsKeys(Scalar value, Rel input) {
        Partitioning rows = workspace.localities().of(input).spread();
        return value instanceof Scalar.AggregateCall call
                && call.function().is("count")
                && rows != null
                && call.arguments().getFirst() instanceof Column column
                && rows.isDeterminedBy(List.of(column));
    }

    /** Adds to {@code top} what combines the calls' partial results. Returns null if neither the router nor SQL can. */
    private @Nullable Rel combine(Rel.Aggregate top, List<Assignment> calls, PartialAggregates partials) {
        List<Assignment> finals = new ArrayList<>(top.aggregates());
        boolean inRouter = top.groupingSets().isEmpty()
                && top.keys().stream().allMatch(key -> workspace.translator().canEquate(key.value()))
                && finals.stream().allMatch(workspace.aggregates()::canEvaluate)
                && calls.stream()
                        .allMatch(each ->
                                workspace.aggregates().function(call(each)).isPresent());
        if (inRouter) {
            calls.forEach(each -> finals.add(partials.mergeInRouter(each.column(), call(each))));
            return new Rel.Aggregate(top.input(), top.keys(), List.of(), finals);
        }
        if (!calls.stream().allMatch(each -> PartialAggregates.combinesInSql(call(each)))
                || !top.outputs().stream()
                        .allMatch(column -> workspace.translator().types().canSend(column.type()))) {
            return null;
        }
        List<Assignment> results =
                new ArrayList<>(top.outputs().stream().map(Assignment::identity).toList());
        calls.forEach(each -> results.add(new Assignment(each.column(), partials.combineInSql(call(each), finals))));
        return new Rel.Project(new Rel.Aggregate(top.input(), top.keys(), top.groupingSets(), finals), results);
    }

    private static Scalar.AggregateCall call(Assignment aggregate) {
        return (Scalar.AggregateCall) aggregate.value();
    }

    /** Gives the result of {@link #combine} its input. */
    private static Rel over(Rel combined, Rel input) {
        return combined.mapInputs(old -> combined instanceof Rel.Aggregate ? input : over(old, input));
    }

    private @Nullable Rel belowJoin(Rel.Aggregate aggregate) {
        Set<Column> arguments = new HashSet<>();
        for (Assignment each : aggregate.aggregates()) {
            if (!(each.value() instanceof Scalar.AggregateCall call)
                    || call.distinct()
                    || Scalars.hasSubquery(call)
                    || !call.children().stream().allMatch(Harmless::isHarmless)) {
                return null;
            }
            arguments.addAll(Trees.freeColumns(call));
        }
        Set<Column> needed = new HashSet<>();
        aggregate.keys().forEach(key -> needed.addAll(Trees.freeColumns(key.value())));
        Site site = site(aggregate.input(), aggregate, arguments, needed);
        if (site == null || !aggregate.groupingSets().isEmpty()) {
            return null;
        }
        PartialAggregates partials = new PartialAggregates(workspace, site.route());
        Rel.Aggregate top = new Rel.Aggregate(aggregate.input(), aggregate.keys(), List.of(), List.of());
        Rel result = combine(top, aggregate.aggregates(), partials);
        Rel partial = new Rel.Aggregate(
                site.route(),
                site.keys().stream().map(Assignment::identity).toList(),
                List.of(),
                partials.assignments());
        return result == null ? null : over(result, replace(aggregate.input(), site.route(), partial));
    }

    /** A route to aggregate, and the keys to do it by. */
    private record Site(Rel route, List<Column> keys) {}

    private @Nullable Site site(Rel rel, Rel.Aggregate aggregate, Set<Column> arguments, Set<Column> needed) {
        if (workspace.localities().isRoutable(rel)) {
            List<Column> keys = rel.outputs().stream().filter(needed::contains).toList();
            boolean pays = workspace.estimates().groupsOnShards(rel, keys)
                    <= WORTHWHILE_SHARE * workspace.estimates().rows(rel);
            return pays
                            && !keys.isEmpty()
                            && keys.stream()
                                    .map(Column::type)
                                    .allMatch(workspace.translator().types()::isIdenticalIfEqual)
                    ? new Site(rel, keys)
                    : null;
        }
        if (!(rel instanceof Rel.Join join) || join.isLateral() || Scalars.isVolatile(join.condition())) {
            return null;
        }
        Set<Column> below = PruneColumns.neededBelow(join, needed);
        Site left = join.kind() != Rel.Join.Kind.FULL && join.left().outputs().containsAll(arguments)
                ? site(join.left(), aggregate, arguments, below)
                : null;
        boolean rightCounts = join.kind() == Rel.Join.Kind.INNER
                || (join.kind() == Rel.Join.Kind.LEFT
                        && ignoresPadding(aggregate, join.right().outputs()));
        return left == null && rightCounts && join.right().outputs().containsAll(arguments)
                ? site(join.right(), aggregate, arguments, below)
                : left;
    }

    /** A padded row has no partial result, so it must not count: {@code count(*)} and {@code count(1)} would count it. */
    private static boolean ignoresPadding(Rel.Aggregate aggregate, Collection<Column> padded) {
        return aggregate.aggregates().stream()
                .allMatch(each ->
                        call(each).arguments().stream().anyMatch(value -> Conditions.isNullWith(value, padded)));
    }

    private static Rel replace(Rel rel, Rel old, Rel replacement) {
        return rel.equals(old) ? replacement : rel.mapInputs(input -> replace(input, old, replacement));
    }
}
