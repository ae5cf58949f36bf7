package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Drops the columns that nothing reads, so that they are neither computed nor sent.
 *
 * <pre>
 * Project(status, n)                            Project(status, n)
 *   Aggregate(status; n = count, m = max)  =&gt;     Aggregate(status; n = count)
 * </pre>
 *
 * Values that are volatile or return sets stay, as they do in Postgres.
 */
public final class PruneColumns {
    private PruneColumns() {}

    public static Rel apply(Rel rel, Collection<Column> outputs) {
        if (rel instanceof Rel.Scan scan && scan.sample() == null) {
            return rel;
        }
        Set<Column> needed = outputs instanceof Set<Column> set ? set : new HashSet<>(outputs);
        Rel narrowed = narrowed(rel, needed);
        Set<Column> below = neededBelow(narrowed, needed);
        return narrowed.remap(input -> apply(input, below), PruneColumns::inSubqueries);
    }

    /** Returns a superset of the columns that a node's inputs must give, if the node is to give {@code needed}. */
    public static Set<Column> neededBelow(Rel rel, Collection<Column> needed) {
        Set<Column> below = new HashSet<>(needed);
        rel.scalars().forEach(scalar -> below.addAll(Trees.freeColumns(scalar)));
        switch (rel) {
            case Rel.Join join -> below.addAll(Trees.freeColumns(join.right()));
            case Rel.SetOperation operation -> operation.branches().forEach(branch -> below.addAll(branch.columns()));
            case Rel.With with -> with.ctes().stream().map(Cte::columns).forEach(below::addAll);
            default -> {}
        }
        return below;
    }

    /** Returns a superset of the columns that anything in a tree reads, if it is to give {@code outputs}. */
    public static Set<Column> usedIn(Rel root, Collection<Column> outputs) {
        Set<Column> used = new HashSet<>(outputs);
        Trees.walk(root, rel -> used.addAll(neededBelow(rel, List.of())), scalar -> {
            if (scalar instanceof Subquery subquery) {
                used.addAll(neededBy(subquery));
            }
        });
        return used;
    }

    /** Returns the columns of its body that a subquery reads. */
    public static List<Column> neededBy(Subquery subquery) {
        return switch (subquery) {
            case Subquery.Single single -> List.of(single.column());
            case Subquery.Collect collect -> List.of(collect.column());
            case Subquery.Quantified test -> test.columns();
            case Subquery.Exists exists -> List.of();
        };
    }

    private static Scalar inSubqueries(Scalar scalar) {
        if (!Scalars.hasSubquery(scalar)) {
            return scalar;
        }
        Scalar mapped = scalar.map(PruneColumns::inSubqueries);
        return mapped instanceof Subquery subquery
                ? subquery.withQuery(apply(subquery.query(), neededBy(subquery)))
                : mapped;
    }

    private static Rel narrowed(Rel rel, Set<Column> needed) {
        return switch (rel) {
            case Rel.Project project -> {
                List<Assignment> values = kept(project.assignments(), needed);
                yield values.size() == project.assignments().size() ? rel : new Rel.Project(project.input(), values);
            }
            case Rel.Window window -> {
                List<Assignment> calls = kept(window.calls(), needed);
                yield calls.isEmpty() ? narrowed(window.input(), needed) : new Rel.Window(window.input(), calls);
            }
            case Rel.Aggregate aggregate
            when !aggregate.aggregates().isEmpty() -> {
                // One call stays: it tells a partial aggregate from a whole one, and in SQL a grouping from none.
                List<Assignment> calls = kept(aggregate.aggregates(), needed);
                yield calls.size() == aggregate.aggregates().size()
                        ? rel
                        : new Rel.Aggregate(
                                aggregate.input(),
                                aggregate.keys(),
                                aggregate.groupingSets(),
                                calls.isEmpty() ? List.of(aggregate.aggregates().getFirst()) : calls);
            }
            case Rel.SetOperation union when union.isUnionAll() && !readsCte(union) -> union(union, needed);
            default -> rel;
        };
    }

    /** The branches of a recursive union line up with the columns of its CTE. */
    private static boolean readsCte(Rel rel) {
        return rel instanceof Rel.CteScan || rel.inputs().stream().anyMatch(PruneColumns::readsCte);
    }

    private static Rel union(Rel.SetOperation union, Set<Column> needed) {
        List<Integer> places = IntStream.range(0, union.outputs().size())
                .filter(index -> needed.contains(union.outputs().get(index)))
                .boxed()
                .toList();
        return new Rel.SetOperation(
                union.kind(),
                true,
                union.branches().stream()
                        .map(branch -> new Rel.SetOperation.Branch(
                                branch.input(),
                                places.stream().map(branch.columns()::get).toList()))
                        .toList(),
                places.stream().map(union.outputs()::get).toList());
    }

    private static List<Assignment> kept(List<Assignment> assignments, Set<Column> needed) {
        return assignments.stream()
                .filter(each -> needed.contains(each.column())
                        || Scalars.isVolatile(each.value())
                        || Scalars.returnsSet(each.value()))
                .toList();
    }
}
