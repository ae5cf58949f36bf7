package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Knows which subtrees give their rows in an order that a query may rely on. */
final class Orders {
    private Orders() {}

    /** Returns the rows sorted by columns, which are added to them for the keys that are other expressions. */
    static Rel.Sort sort(Rel rel, List<SortKey> keys, Ids ids) {
        List<Assignment> computed = new ArrayList<>();
        List<SortKey> columns = new ArrayList<>();
        for (SortKey key : keys) {
            if (!(key.value() instanceof Column)) {
                computed.add(ids.assign("key", key.value()));
            }
            columns.add(
                    key.value() instanceof Column
                            ? key
                            : key.withValue(computed.getLast().column()));
        }
        return new Rel.Sort(computed.isEmpty() ? rel : Rel.Project.adding(rel, computed), columns);
    }

    /** Returns the keys with values in place of the columns that they read. */
    static List<SortKey> substituted(List<SortKey> keys, Map<Column, Scalar> values) {
        return Lists.of(keys, key -> key.withValue(Trees.substitute(key.value(), values)));
    }

    /** Whether the rows are sorted, or are listed by a function, by VALUES or by the branches of a UNION ALL. */
    static boolean isOrdered(Rel rel) {
        return switch (rel) {
            case Rel.Project project when project.returnsSet() -> true;
            case Rel.Sort sort -> true;
            case Rel.FunctionScan scan -> true;
            case Rel.Values values -> values.rows().size() > 1;
            case Rel.SetOperation operation -> operation.isUnionAll();
            case Rel.With with -> isOrdered(with.body());
            case Rel.CteScan scan -> true;
            case RouterRel.GroupByGroup groups -> true;
            // Postgres runs a lateral join as a nested loop.
            case Rel.Join join -> join.isLateral() && (isOrdered(join.left()) || isOrdered(join.right()));
            default -> keepsOrder(rel) && isOrdered(rel.inputs().getFirst());
        };
    }

    /** Whether they come from a UNION ALL, whose branches Postgres gives in turn. */
    static boolean isUnionAll(Rel rel) {
        return source(rel) instanceof Rel.SetOperation operation && operation.isUnionAll();
    }

    /** Returns the operator that settles the order of the rows. */
    static Rel source(Rel rel) {
        if (rel instanceof RouterRel.GroupByGroup groups) {
            return source(groups.query());
        }
        return keepsOrder(rel) ? source(rel.inputs().getFirst()) : rel;
    }

    private static boolean keepsOrder(Rel rel) {
        return rel instanceof Rel.Project
                || rel instanceof Rel.Filter
                || rel instanceof Rel.Limit
                || rel instanceof Rel.Lock
                || rel instanceof RouterRel.BatchedApply
                || rel instanceof RouterRel.GroupLimit;
    }
}
