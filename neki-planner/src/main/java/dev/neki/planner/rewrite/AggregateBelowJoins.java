package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets the shards aggregate one side of a join before the router joins it.
 *
 * <pre>
 * Aggregate(c.name; avg(o.total))          Aggregate(c.name; merge avg(s, n))
 *   Join(c.id = o.customer_id)       =&gt;      Join(c.id = o.customer_id)
 *     c, o                                     c, each shard: Aggregate(o.customer_id; s = sum(total), n = count(total))
 * </pre>
 *
 * The other columns of that route which are still needed become its keys. The arguments of all calls must come from it, except for those
 * calls to which it makes no difference how often they see a row, such as {@code max} or any with DISTINCT.
 */
final class AggregateBelowJoins {
    private static final List<String> IGNORE_REPEATS = List.of("min", "max", "bool_and", "bool_or", "every");

    private final Workspace workspace;
    private final Rel.Aggregate aggregate;

    /** A route to aggregate, the keys to do it by, and how many rows fewer it then gives. */
    private record Site(Rel route, List<Column> keys, double saving) {}

    AggregateBelowJoins(Workspace workspace, Rel.Aggregate aggregate) {
        this.workspace = workspace;
        this.aggregate = withoutProjections(aggregate);
    }

    /** Computes in the aggregate what the select lists beneath it do, so that it stands on the joins themselves. */
    private Rel.Aggregate withoutProjections(Rel.Aggregate top) {
        boolean merges = top.input() instanceof Rel.Project project
                && !workspace.localities().isRoutable(project)
                && !project.returnsSet()
                && project.scalars().stream()
                        .allMatch(value -> Bounds.isRepeatable(value) && !Scalars.hasExplicitCollation(value));
        if (!merges) {
            return top;
        }
        Rel.Project project = (Rel.Project) top.input();
        return withoutProjections(
                (Rel.Aggregate) top.map(input -> project.input(), value -> Trees.substitute(value, project.values())));
    }

    /** Returns the rewritten aggregate, or null if no route can take a part of it at a gain. */
    @Nullable
    Rel apply() {
        if (!aggregate.groupingSets().isEmpty()
                || aggregate.scalars().stream()
                        .anyMatch(value -> value instanceof Scalar.Grouping || Scalars.hasSubquery(value))) {
            return null;
        }
        Rel all = keeping(aggregate.aggregates().stream()
                .filter(each -> call(each).distinct())
                .toList());
        return all != null
                ? all
                : keeping(aggregate.aggregates().stream()
                        .filter(each -> ignoresRepeats(call(each)))
                        .toList());
    }

    private static boolean ignoresRepeats(Scalar.AggregateCall call) {
        return call.distinct()
                || (call.order().isEmpty() && IGNORE_REPEATS.stream().anyMatch(call.function()::is));
    }

    /** Splits all calls but those that are to stay above the joins. */
    private @Nullable Rel keeping(List<Assignment> kept) {
        List<Assignment> split = new ArrayList<>(aggregate.aggregates());
        split.removeAll(kept);
        if (!split.stream().flatMap(each -> each.value().children().stream()).allMatch(Harmless::isHarmless)) {
            return null;
        }
        Site site = site(aggregate.input(), split, columnsOf(Stream.concat(aggregate.keys().stream(), kept.stream())));
        if (site == null) {
            return null;
        }
        PartialAggregates partials = new PartialAggregates(workspace, site.route());
        Rel result = partials.combine(new Rel.Aggregate(aggregate.input(), aggregate.keys(), List.of(), kept), split);
        Rel partial = partials.groupedBy(Lists.of(site.keys(), Assignment::identity));
        return result == null
                ? null
                : PartialAggregates.over(result, replace(aggregate.input(), site.route(), partial));
    }

    private static Set<Column> columnsOf(Stream<Assignment> values) {
        Set<Column> columns = new HashSet<>();
        values.forEach(each -> columns.addAll(Trees.freeColumns(each.value())));
        return columns;
    }

    private @Nullable Site site(Rel rel, List<Assignment> calls, Set<Column> needed) {
        if (!rel.outputs().containsAll(columnsOf(calls.stream()))) {
            return null;
        }
        if (workspace.localities().isRoutable(rel)) {
            List<Column> keys = rel.outputs().stream().filter(needed::contains).toList();
            double saving = new PartialAggregates(workspace, rel).saving(keys);
            return saving > 0 ? new Site(rel, keys, saving) : null;
        }
        if (rel.scalars().stream().anyMatch(Scalars::isVolatile)) {
            return null;
        }
        Set<Column> below = PruneColumns.neededBelow(rel, needed);
        if (rel instanceof Rel.Filter filter) {
            return site(filter.input(), calls, below);
        }
        if (!(rel instanceof Rel.Join join) || join.isLateral() || join.kind() == Rel.Join.Kind.FULL) {
            return null;
        }
        Site left = site(join.left(), calls, below);
        boolean rightCounts = join.kind() == Rel.Join.Kind.INNER
                || (join.kind() == Rel.Join.Kind.LEFT
                        && ignoresPadding(calls, join.right().outputs()));
        Site right = rightCounts ? site(join.right(), calls, below) : null;
        return left == null || (right != null && right.saving() > left.saving()) ? right : left;
    }

    /** A padded row has no partial result, so it must not count: {@code count(*)} and {@code count(1)} would count it. */
    private static boolean ignoresPadding(List<Assignment> calls, Collection<Column> padded) {
        return calls.stream()
                .allMatch(each -> call(each).function().isBuiltIn()
                        && call(each).arguments().stream().anyMatch(value -> Conditions.isNullWith(value, padded)));
    }

    private static Scalar.AggregateCall call(Assignment aggregate) {
        return (Scalar.AggregateCall) aggregate.value();
    }

    private static Rel replace(Rel rel, Rel old, Rel replacement) {
        return rel.equals(old) ? replacement : rel.mapInputs(input -> replace(input, old, replacement));
    }
}
