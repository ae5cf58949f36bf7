package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.translate.Literals;
import dev.neki.planner.typing.KeyEqualities;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a correlated query that level 3 must run from fetching whole tables: it gets only the rows whose keys some outer
 * row has.
 *
 * <pre>
 * Filter(t.k = o.k)          Filter(t.k = o.k)
 *   t                 =&gt;       input: SemiJoin(t.k = o.k) t, o
 * </pre>
 *
 * The outer rows are read twice, so both reads must be sure to find them. Under a LIMIT the second takes its ties too.
 */
record NarrowCorrelated(Workspace workspace) {
    /** It pays if it leaves at most this share of the keys. */
    private static final double WORTHWHILE_SHARE = 0.5;

    /** Narrows a distributed query that is to give {@code outputs} for each of the outer rows. */
    Rel apply(Rel outer, Rel query, List<Column> outputs) {
        Rel superset = Trees.isClosed(outer)
                        && !workspace.options().forceFinish()
                        && Trees.volatility(outer) != Volatility.VOLATILE
                ? superset(outer)
                : null;
        return superset == null ? query : narrow(query, superset, PruneColumns.usedIn(query, outputs));
    }

    private static @Nullable Rel superset(Rel rel) {
        if (rel instanceof Rel.Project project && project.scalars().stream().noneMatch(Scalars::hasSubquery)) {
            Rel input = superset(project.input());
            return input == null ? null : project.withInputs(List.of(input));
        }
        if (rel instanceof Rel.Limit limit
                && limit.input() instanceof Rel.Sort sort
                && limit.count() != null
                && isDetermined(sort)
                && limit.scalars().stream().noneMatch(Scalars::hasSubquery)) {
            Long count = Literals.integer(limit.count());
            Long offset = Literals.integer(limit.offset());
            if (limit.offset() == null) {
                return new Rel.Limit(sort, limit.count(), null, sort.keys());
            }
            return count == null || offset == null || count < 0 || offset < 0 || count + offset < 0
                    ? null
                    : new Rel.Limit(sort, Bounds.of(count + offset), null, sort.keys());
        }
        return isDetermined(rel) ? rel : null;
    }

    /** Whether two reads in one snapshot give the same rows, unless a function is volatile. */
    static boolean isDetermined(Rel rel) {
        return Trees.nodes(rel).stream()
                .allMatch(node -> node instanceof Rel.Scan
                        || node instanceof Rel.Filter
                        || node instanceof Rel.Project
                        || node instanceof Rel.Join
                        || node instanceof Rel.Sort
                        || node instanceof Rel.Values
                        || node instanceof Rel.FunctionScan);
    }

    private Rel narrow(Rel rel, Rel outer, Set<Column> used) {
        if (Trees.isClosed(rel)) {
            return rel;
        }
        Optional<Rel> locked = new LockCorrelated(workspace, outer, used).apply(rel);
        if (locked.isPresent()) {
            return locked.get();
        }
        if (!(rel instanceof Rel.Filter filter && Trees.isClosed(filter.input()))) {
            UnaryOperator<Rel> below = input -> narrow(input, outer, used);
            return rel.map(below, scalar -> Conditions.mapSubqueries(scalar, below));
        }
        Rel rows = filter.input();
        KeyEqualities equalities = new KeyEqualities(workspace.catalog());
        List<Scalar> tests = new ArrayList<>();
        List<Column> keys = new ArrayList<>();
        for (Scalar conjunct : Scalars.conjuncts(filter.condition())) {
            for (KeyEqualities.Pair pair : equalities.pairs(conjunct)) {
                if (rows.outputs().contains(pair.first())
                        && outer.outputs().contains(pair.second())
                        && workspace.translator().canEvaluate(conjunct)) {
                    tests.add(conjunct);
                    keys.add(pair.first());
                }
            }
        }
        List<Column> columns = rows.outputs().stream().filter(used::contains).toList();
        boolean pays = rows instanceof Rel.Lock
                || workspace.estimates().rows(outer)
                        <= WORTHWHILE_SHARE * workspace.estimates().groups(rows, keys);
        if (keys.isEmpty()
                || !pays
                || !workspace.localities().of(rows).isScattered()
                || !columns.stream()
                        .allMatch(column -> workspace.translator().types().canSend(column.type()))) {
            return rel;
        }
        Rel matching = new Rel.Join(Rel.Join.Kind.SEMI, rows, outer, Scalars.and(tests));
        return filter.withInputs(List.of(workspace.sideQueries().ship(matching, columns)));
    }
}
