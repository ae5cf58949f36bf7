package dev.neki.planner.check;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.BindException;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;

/** Checks that FOR UPDATE and its kin lock no table on the nullable side of an outer join. */
record LockRules(Rel.Lock lock) {
    void check() {
        Rel rows = lock.input();
        while (rows instanceof Rel.Sort || rows instanceof Rel.Project) {
            rows = rows.inputs().getFirst();
        }
        check(rows, Set.of());
    }

    /** Takes the columns that conditions above have tested. Postgres may make the join an inner one if it pads one of them. */
    private void check(Rel rows, Set<Column> tested) {
        if (rows instanceof Rel.Join join) {
            Rel.Join.Kind kind = join.kind();
            if (kind == Rel.Join.Kind.LEFT || kind == Rel.Join.Kind.FULL) {
                checkNullable(join.right(), tested);
            }
            if (kind == Rel.Join.Kind.RIGHT || kind == Rel.Join.Kind.FULL) {
                checkNullable(join.left(), tested);
            }
        }
        if (rows instanceof Rel.Join || rows instanceof Rel.Filter) {
            Set<Column> below = new HashSet<>(tested);
            rows.scalars().forEach(condition -> below.addAll(Trees.freeColumns(condition)));
            rows.inputs().forEach(input -> check(input, below));
        }
    }

    private void checkNullable(Rel side, Set<Column> tested) {
        if (side instanceof Rel.Scan scan && lock.locks(scan.id()) && Collections.disjoint(side.outputs(), tested)) {
            throw new BindException(
                    BindException.NOT_SUPPORTED, "FOR UPDATE cannot be applied to the nullable side of an outer join");
        }
    }
}
