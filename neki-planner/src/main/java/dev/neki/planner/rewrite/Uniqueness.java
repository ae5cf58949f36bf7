package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Step;
import dev.neki.planner.typing.KeyEqualities;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Proves that a query gives at most one row, for any one value of its outer columns. */
public record Uniqueness(Catalog catalog) {
    public boolean hasOneRowAtMost(Rel query) {
        return hasOneRowAtMost(query, input -> false);
    }

    /** Does the same, given the inputs of which that is known. */
    boolean hasOneRowAtMost(Rel query, Predicate<Rel.Input> isOneRow) {
        return hasOneRow(query, source -> switch (source) {
            case Rel.Filter(Rel.Scan scan, Scalar condition) -> picksByUniqueKey(scan, condition);
            case Rel.Input input -> isOneRow.test(input);
            default -> false;
        });
    }

    /** Does the same without looking at keys. */
    static boolean hasOneRowByShape(Rel query) {
        return hasOneRow(query, source -> false);
    }

    private static boolean hasOneRow(Rel query, Predicate<Rel> picksOne) {
        return switch (query) {
            case Rel.Project project -> !project.returnsSet() && hasOneRow(project.input(), picksOne);
            case Rel.Filter(Rel.Scan scan, Scalar condition) -> picksOne.test(query);
            case Rel.Input input -> picksOne.test(input);
            case Rel.Filter filter -> hasOneRow(filter.input(), picksOne);
            case Rel.Aggregate aggregate ->
                aggregate.keys().isEmpty() && aggregate.groupingSets().isEmpty();
            case Rel.Limit limit ->
                (Bounds.isOne(limit.count()) && limit.ties().isEmpty()) || hasOneRow(limit.input(), picksOne);
            case RouterRel.Apply apply ->
                apply.right().step() instanceof Step.RoutineCall call
                        && !call.routine().function().returnsSet()
                        && hasOneRow(apply.input(), picksOne);
            case Rel.Values values -> values.rows().size() <= 1;
            default -> false;
        };
    }

    private boolean picksByUniqueKey(Rel.Scan scan, Scalar condition) {
        KeyEqualities equalities = new KeyEqualities(catalog);
        Set<String> fixed = new HashSet<>();
        for (Scalar conjunct : Scalars.conjuncts(condition)) {
            if (conjunct instanceof Scalar.Operation test
                    && equalities.isEquality(test.operator(), test.operands())
                    && !Scalars.isVolatile(test)) {
                for (List<Scalar> operands :
                        List.of(test.operands(), test.operands().reversed())) {
                    Column column = equalities.column(operands.getFirst());
                    if (column != null
                            && scan.outputs().contains(column)
                            && equalities.hashAlike(
                                    column.type(), operands.getLast().type())
                            && Trees.freeColumns(operands.getLast()).stream().noneMatch(scan.outputs()::contains)) {
                        fixed.add(column.name());
                    }
                }
            }
        }
        return hasUniqueIndex(scan, fixed);
    }

    /** Whether no two rows of a table, filtered or not, agree on all of the values, where NULLs agree. */
    boolean isKey(List<Scalar> values, Rel rows) {
        if (rows instanceof Rel.Filter filter) {
            return isKey(values, filter.input());
        }
        if (!(rows instanceof Rel.Scan scan)) {
            return false;
        }
        KeyEqualities equalities = new KeyEqualities(catalog);
        Set<String> required = catalog.relation(scan.table().oid()).columns().stream()
                .filter(Attribute::notNull)
                .map(Attribute::name)
                .collect(Collectors.toSet());
        return hasUniqueIndex(
                scan,
                scan.outputs().stream()
                        .filter(column -> values.contains(column)
                                && equalities.keyType(column.type()).isPresent()
                                && equalities.isDeterministic(column.type()))
                        .map(Column::name)
                        .filter(required::contains)
                        .collect(Collectors.toSet()));
    }

    private boolean hasUniqueIndex(Rel.Scan scan, Set<String> fixed) {
        Relation table = catalog.relation(scan.table().oid());
        // An index covers no table that inherits from its own, and a deferred one lets duplicates exist for a while.
        return (table.kind() == Relation.Kind.PARTITIONED_TABLE
                        || catalog.children(table).isEmpty())
                && table.uniqueIndexes().stream()
                        .anyMatch(
                                index -> index.isPlain() && !index.deferrable() && fixed.containsAll(index.columns()));
    }
}
