package dev.neki.planner.route;

import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Optional;

/** Binds an index's expressions over a scan of its table, so that they can be compared with a statement's. */
public record IndexExpressions(Catalog catalog, Rel.Scan scan) {
    /** Returns nothing if the scan lacks a column that the expression reads, or the binder cannot follow it. */
    public Optional<Scalar> bind(String sql) {
        Binder binder = new Binder(
                catalog,
                List.of(PgSchema.CATALOG),
                catalog.relation(scan.table().oid()).owner());
        try {
            return Optional.of(plain(binder.stored(sql, scan, new Ids())));
        } catch (BindException unbound) {
            return Optional.empty();
        }
    }

    /** Whether the index has no predicate, or the condition has each of its terms. */
    public boolean impliesPredicate(GlobalIndex index, Scalar condition) {
        String predicate = index.predicateSql();
        return predicate == null
                || bind(predicate)
                        .map(Scalars::conjuncts)
                        .filter(Scalars.conjuncts(plain(condition))::containsAll)
                        .isPresent();
    }

    /** Returns an expression without the difference between written and implied casts, which the catalog does not keep. */
    public static Scalar plain(Scalar value) {
        Scalar own = value.map(IndexExpressions::plain);
        return own instanceof Scalar.Cast cast
                ? new Scalar.Cast(cast.value(), cast.type(), cast.method(), cast.function(), false)
                : own;
    }
}
