package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.translate.Literals;
import dev.neki.planner.translate.RouterTypes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Has the shards run a correlated query that locks rows, for each distinct outer row, so that they lock only the rows that
 * pass all of its condition, and no more for one outer row than its LIMIT.
 *
 * <pre>
 * Limit(n), Sort              Limit(n), Sort
 *   Filter(p(t, o))     =&gt;      Filter(k IS NOT DISTINCT FROM o)
 *     Lock(t)                     input: distinct k of o, LATERAL each shard: Limit(n), Lock, Sort, Filter(p(t, k)), t
 * </pre>
 *
 * @param outer a superset of the outer rows
 * @param used the columns that anything above may read
 */
record LockCorrelated(Workspace workspace, Rel outer, Set<Column> used) {
    /** Rewrites a correlated filter over a lock, or a limit over one. */
    Optional<Rel> apply(Rel rel) {
        if (!(rel instanceof Rel.Limit limit)) {
            return rewrite(rel, null, List.of());
        }
        Long count = Literals.integer(limit.count());
        Long offset = limit.offset() == null ? Long.valueOf(0) : Literals.integer(limit.offset());
        if (count == null
                || offset == null
                || count < 0
                || offset < 0
                || count + offset < 0
                || !limit.ties().isEmpty()) {
            return Optional.empty();
        }
        return below(limit, count + offset, List.of());
    }

    private Optional<Rel> below(Rel rel, @Nullable Long count, List<SortKey> order) {
        return rewrite(rel.inputs().getFirst(), count, order).map(input -> rel.withInputs(List.of(input)));
    }

    private Optional<Rel> rewrite(Rel rel, @Nullable Long count, List<SortKey> order) {
        return switch (rel) {
            case Rel.Sort sort when count != null && order.isEmpty() -> below(sort, count, sort.keys());
            case Rel.Project project
            when count != null && !project.returnsSet() -> {
                Map<Column, Scalar> values = project.values();
                yield below(
                        project,
                        count,
                        order.stream()
                                .map(key -> key.withValue(Trees.substitute(key.value(), values)))
                                .toList());
            }
            case Rel.Filter(Rel.Lock lock, Scalar condition)
            when Trees.isClosed(lock) -> onShards(lock, condition, count, order);
            default -> Optional.empty();
        };
    }

    private Optional<Rel> onShards(Rel.Lock lock, Scalar condition, @Nullable Long count, List<SortKey> order) {
        Rel.Sort asked = new Rel.Sort(new Rel.Filter(lock.input(), condition), order);
        List<Column> keys = List.copyOf(Trees.freeColumns(asked));
        List<Column> columns = lock.outputs().stream().filter(used::contains).toList();
        RouterTypes types = workspace.translator().types();
        if (keys.isEmpty()
                || !outer.outputs().containsAll(keys)
                || Trees.volatility(asked) == Volatility.VOLATILE
                || !keys.stream().map(Column::type).allMatch(types::isIdenticalIfEqual)
                || !columns.stream().map(Column::type).allMatch(types::canSend)
                || !workspace.localities().of(lock).isScattered()) {
            return Optional.empty();
        }
        List<Assignment> copies = keys.stream()
                .map(key -> workspace.ids().assign(key.name(), key))
                .toList();
        Map<Column, Column> copyOf = new HashMap<>();
        copies.forEach(copy -> copyOf.put((Column) copy.value(), copy.column()));
        Rel.Sort sorted = (Rel.Sort) Trees.substitute(asked, copyOf);
        Rel rows = lock.withInputs(List.of(order.isEmpty() ? sorted.input() : sorted));
        if (count != null) {
            Scalar.Constant most = Scalar.Constant.of(count.toString(), SqlType.BIGINT);
            workspace.localities().markPerShard(most);
            rows = new Rel.Limit(rows, most, null, List.of());
        }
        List<Column> sent = Assignment.columns(copies);
        Rel distinct = new Rel.Distinct(new Rel.Project(outer, copies), List.copyOf(sent), List.of());
        Rel found = new Rel.Join(Rel.Join.Kind.INNER, workspace.sideQueries().ship(distinct, sent), rows, Scalar.TRUE);
        if (!workspace.localities().isRoutable(found)) {
            return Optional.empty();
        }
        Rel input = workspace
                .sideQueries()
                .ship(found, Stream.concat(sent.stream(), columns.stream()).toList());
        return Optional.of(Conditions.filter(
                input,
                copies.stream()
                        .map(copy -> workspace.expressions().notDistinct(copy.column(), copy.value()))
                        .toList()));
    }
}
