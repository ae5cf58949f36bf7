package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import java.util.List;

/** Proves that a column is NULL in no row of a subtree. */
record NotNull(Catalog catalog) {
    boolean holds(Scalar value, Rel rel) {
        if (value instanceof Scalar.Cast cast && cast.method() == Scalar.Cast.Method.RELABEL) {
            return holds(cast.value(), rel);
        }
        if (!(value instanceof Column column) || !rel.outputs().contains(column)) {
            return false;
        }
        return switch (rel) {
            case Rel.Filter filter ->
                Conditions.rejectsNulls(filter.condition(), List.of(column)) || holds(column, filter.input());
            case Rel.Project project -> holds(project.values().getOrDefault(column, column), project.input());
            case Rel.Sort sort -> holds(column, sort.input());
            case Rel.Limit limit -> holds(column, limit.input());
            case Rel.Distinct distinct -> holds(column, distinct.input());
            case Rel.Join join ->
                switch (join.kind()) {
                    case INNER -> holds(column, join.left()) || holds(column, join.right());
                    case LEFT, SEMI, ANTI -> holds(column, join.left());
                    case RIGHT, FULL -> false;
                };
            case Rel.Scan scan
            when !scan.isForeign() -> {
                Relation table = catalog.relation(scan.table().oid());
                yield catalog.withDescendants(table).stream()
                        .allMatch(each -> each.column(column.name())
                                .filter(Attribute::notNull)
                                .isPresent());
            }
            default -> false;
        };
    }
}
