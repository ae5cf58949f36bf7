package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Locks rows where they are read, since rows that have left their shard cannot be locked.
 *
 * <pre>
 * Lock(a, b)              Join
 *   Join(a, b)      =>      Lock(a), Lock(b)
 * </pre>
 *
 * This may lock rows that the join then drops: more than Postgres locks, and never less.
 */
record PushLocks(Workspace workspace) {
    /** Moves a lock that no route can take down to the inputs that have its tables. */
    Rel apply(Rel.Lock lock) {
        Rel input = lock.input();
        if (input instanceof Rel.Filter filter && !Trees.isClosed(filter) && Trees.isClosed(filter.input())) {
            List<Scalar> correlated = Scalars.conjuncts(filter.condition());
            List<Scalar> own = Conditions.takeUncorrelated(correlated, filter.input());
            return Conditions.filter(lock(Conditions.filter(filter.input(), own), lock.targets()), correlated);
        }
        if (input instanceof Rel.Sort sort
                && Trees.isClosed(sort)
                && workspace.localities().isRoutable(lock.withInputs(sort.inputs()))) {
            return lock;
        }
        return input.inputs().isEmpty() ? lock : input.mapInputs(child -> lock(child, lock.targets()));
    }

    private Rel lock(Rel rel, List<Rel.Lock.Target> targets) {
        Set<Integer> scans = new HashSet<>();
        Trees.walk(
                rel,
                node -> {
                    if (node instanceof Rel.Scan scan) {
                        scans.add(scan.id());
                    } else if (node instanceof Rel.ViewScan view) {
                        scans.add(view.id());
                    }
                },
                scalar -> {});
        List<Rel.Lock.Target> own =
                targets.stream().filter(target -> scans.contains(target.scan())).toList();
        if (own.isEmpty()) {
            return rel;
        }
        Rel.Lock lock = new Rel.Lock(rel, own);
        return workspace.localities().isRoutable(lock) && Trees.isClosed(lock) ? lock : apply(lock);
    }
}
