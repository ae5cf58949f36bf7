package dev.neki.planner.bound;

import java.util.List;
import java.util.Set;

/**
 * The view that a write names, where only Postgres can switch to its owner's rights. The write is planned as one to the table,
 * and is written out for the shards as one to the view again.
 *
 * @param scan the view as a target
 * @param values each of its columns, over those of the write's target
 * @param conditions the terms that the views have added to the write's conditions and checks
 * @param before the view's columns in OLD; {@code after} has those in NEW, and {@code excluded} those in EXCLUDED
 * @param closed the attnums of those into which the role may not insert, and which the client has not named
 */
public record NamedView(
        Rel.Scan scan,
        List<Scalar> values,
        List<Scalar> conditions,
        List<TableColumn> before,
        List<TableColumn> after,
        List<TableColumn> excluded,
        Set<Integer> closed) {}
