package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.route.Partitioning;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Lets each shard aggregate its own rows.
 *
 * <pre>
 * Aggregate(status; avg(total))          Aggregate(status; merge avg(s, n))
 *   orders                         =&gt;      each shard: Aggregate(status; s = sum(total), n = count(total))
 * </pre>
 *
 * The argument of a DISTINCT aggregate becomes a key too, unless it is the shard key and so on one shard alone. Grouping sets over other
 * rows are split in the same way, so that only their finest groups go to level 3. So is an aggregate over a UNION ALL, whose branches
 * each take the lower half.
 */
record SplitAggregates(Workspace workspace) {
    /** Fewer rows are as well grouped in one step. */
    private static final double MANY_ROWS = 5000;

    Rel apply(Rel rel) {
        return workspace.rewriteAboveRoutes(rel, this::rewrite);
    }

    private Rel rewrite(Rel rel) {
        if (rel instanceof Rel.Aggregate aggregate
                && !workspace.aggregates().merges(aggregate)
                && aggregate.scalars().stream().noneMatch(Scalars::isVolatile)) {
            return lowered(aggregate);
        }
        return rel;
    }

    /** Moves as much of an aggregate to the shards as can go there. */
    private Rel lowered(Rel.Aggregate aggregate) {
        Rel input = aggregate.input();
        Rel split;
        if (workspace.localities().isRoutable(aggregate)) {
            split = aggregate;
        } else if (workspace.localities().of(input).isScattered()) {
            split = split(aggregate);
        } else if (!aggregate.groupingSets().isEmpty() && isWorthTwoSteps(aggregate)) {
            split = split(aggregate, this::lowered);
        } else if (input instanceof Rel.SetOperation union && union.isUnionAll() && isWorthTwoSteps(aggregate)) {
            split = split(aggregate, partial -> inBranches(partial, union));
        } else {
            split = new AggregateBelowJoins(workspace, aggregate).apply();
        }
        return split == null ? aggregate : split;
    }

    private boolean isWorthTwoSteps(Rel.Aggregate aggregate) {
        return (workspace.options().forceSpill() || workspace.estimates().rows(aggregate.input()) > MANY_ROWS)
                && aggregate.scalars().stream().noneMatch(Scalars::hasSubquery);
    }

    private Rel inBranches(Rel.Aggregate partial, Rel.SetOperation union) {
        List<Rel.SetOperation.Branch> branches = new ArrayList<>();
        for (Rel.SetOperation.Branch branch : union.branches()) {
            Map<Column, Scalar> values = new HashMap<>();
            for (int index = 0; index < union.outputs().size(); index++) {
                if (union.outputs().get(index).type().collation()
                        != branch.columns().get(index).type().collation()) {
                    return partial;
                }
                values.put(union.outputs().get(index), branch.columns().get(index));
            }
            UnaryOperator<Assignment> own =
                    each -> workspace.ids().assign(each.column().name(), Trees.substitute(each.value(), values));
            Rel.Aggregate groups = new Rel.Aggregate(
                    branch.input(), Lists.map(partial.keys(), own), List.of(), Lists.map(partial.aggregates(), own));
            groups.aggregates().forEach(call -> workspace.localities().markPartial(call.column()));
            branches.add(new Rel.SetOperation.Branch(lowered(groups), groups.outputs()));
        }
        return new Rel.SetOperation(union.kind(), true, branches, partial.outputs());
    }

    /** Splits an aggregate of scattered rows, or returns null if it cannot be split. */
    @Nullable
    Rel split(Rel.Aggregate aggregate) {
        return split(aggregate, partial -> partial);
    }

    /** Takes what to make of the lower half. */
    private @Nullable Rel split(Rel.Aggregate aggregate, Function<Rel.Aggregate, Rel> below) {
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
        if (workspace.localities().isRoutable(aggregate.input())
                && !workspace.localities().isRoutable(new Rel.Project(aggregate.input(), operands))) {
            return null;
        }
        PartialAggregates partials = new PartialAggregates(workspace, aggregate.input());
        Rel.Aggregate top = new Rel.Aggregate(aggregate.input(), finalKeys, aggregate.groupingSets(), kept);
        Rel result = partials.combine(top, splittable);
        Rel groups = partials.groupedBy(List.copyOf(keys.values()));
        if (!(groups instanceof Rel.Aggregate partial)) {
            // A group with collected inputs is cut into runs, and a key that is in two of them would be counted twice.
            return result == null || !splittable.stream().allMatch(each -> isPlain(each.value()))
                    ? null
                    : PartialAggregates.over(result, groups);
        }
        // The router has some aggregates without having their parts, and must not lose those to level 3.
        boolean losesRouter = !workspace.localities().isRoutable(aggregate.input())
                && aggregate.groupingSets().isEmpty()
                && !partial.aggregates().stream()
                        .allMatch(each -> workspace
                                .aggregates()
                                .function((Scalar.AggregateCall) each.value())
                                .isPresent());
        return result == null || losesRouter ? null : PartialAggregates.over(result, below.apply(partial));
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
}
