package dev.neki.planner.check;

import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Checks the target of a write, the values for columns that make their own, and the index of ON CONFLICT. */
record WriteRules(Catalog catalog, Modification write) {
    private static final String GENERATED_ALWAYS = "428C9";

    void check() {
        Rejections.rejectIf(
                table().kind() == Relation.Kind.MATERIALIZED_VIEW || table().kind() == Relation.Kind.SEQUENCE,
                write instanceof Modification.Merge ? BindException.NOT_SUPPORTED : BindException.WRONG_OBJECT_TYPE,
                "cannot change %s \"%s\"",
                Rejections.words(table().kind()),
                table().name());
        if (!table().isTable() || table().hasRules() || write.target().table().through() != null) {
            return;
        }
        // Two columns of a view may be the same column of its table.
        if (write instanceof Modification.Update update) {
            requireDistinct(
                    update.writes().stream().map(Modification.Write::target).toList());
        }
        for (Modification.Write each : write.updates()) {
            if (isAlwaysGenerated(each.target()) && !(each.value() instanceof Scalar.Default)) {
                throw new BindException(
                        GENERATED_ALWAYS, "column \"" + each.target().name() + "\" can only be updated to DEFAULT");
            }
        }
        if (write instanceof Modification.Merge merge) {
            merge.actions().stream()
                    .filter(when -> when.action() == Modification.Merge.Action.INSERT)
                    .forEach(when -> when.writes()
                            .forEach(each -> checkValue(
                                    each.target(), each.value() instanceof Scalar.Default, when.overriding())));
        }
        if (write instanceof Modification.Insert insert) {
            requireDistinct(insert.columns());
            checkValues(insert);
            if (insert.onConflict() != null) {
                check(insert.onConflict());
            }
        }
    }

    private static void requireDistinct(List<Modification.Target> targets) {
        Rejections.rejectRepeats(
                targets.stream()
                        .filter(target -> target.path() == null)
                        .map(Modification.Target::name)
                        .toList(),
                SYNTAX_ERROR,
                "column");
    }

    private void checkValues(Modification.Insert insert) {
        for (int index = 0; index < insert.columns().size(); index++) {
            int place = index;
            boolean isDefault = insert.source() instanceof Rel.Values list
                    && list.outputs().equals(insert.values())
                    && list.rows().stream().allMatch(row -> row.get(place) instanceof Scalar.Default);
            checkValue(insert.columns().get(index), isDefault, insert.overriding());
        }
    }

    private void checkValue(Modification.Target target, boolean isDefault, Modification.Overriding overriding) {
        boolean overrides =
                overriding != Modification.Overriding.NONE && column(target).isIdentity();
        if (isAlwaysGenerated(target) && !target.implied() && !overrides && !isDefault) {
            throw new BindException(
                    GENERATED_ALWAYS, "cannot insert a non-DEFAULT value into column \"" + target.name() + "\"");
        }
    }

    private void check(Modification.OnConflict clause) {
        String constraint = clause.constraint();
        if (constraint != null) {
            Index index = table().indexes().stream()
                    .filter(each -> constraint.equals(each.constraint()))
                    .findFirst()
                    .orElseThrow(() -> new BindException(
                            BindException.UNDEFINED_OBJECT,
                            "constraint \"" + constraint + "\" for table \"" + table().name() + "\" does not exist"));
            Rejections.rejectIf(
                    index.exclusion() && !clause.writes().isEmpty(),
                    BindException.WRONG_OBJECT_TYPE,
                    "ON CONFLICT DO UPDATE not supported with exclusion constraints");
        } else if (clause.arbiter().isEmpty()) {
            if (!clause.writes().isEmpty()) {
                throw new BindException(
                        BindException.SYNTAX_ERROR,
                        "ON CONFLICT DO UPDATE requires inference specification or constraint name");
            }
        } else if (table().indexes().stream().noneMatch(index -> mayArbitrate(index, clause))) {
            throw new BindException(
                    BindException.INVALID_COLUMN_REFERENCE,
                    "there is no unique or exclusion constraint matching the ON CONFLICT specification");
        }
    }

    /** It is enough that both have expressions or a predicate: those are not compared. */
    private static boolean mayArbitrate(Index index, Modification.OnConflict clause) {
        List<Scalar> keys =
                clause.arbiter().stream().map(Modification.IndexKey::value).toList();
        Set<String> columns = keys.stream()
                .filter(Column.class::isInstance)
                .map(key -> ((Column) key).name())
                .collect(Collectors.toSet());
        return index.unique()
                && (index.predicateSql() == null || !clause.arbiterCondition().equals(Scalar.TRUE))
                && keys.stream().allMatch(Column.class::isInstance)
                        == (index.columns().size() == index.keys().size())
                && columns.equals(Set.copyOf(index.columns()));
    }

    private boolean isAlwaysGenerated(Modification.Target target) {
        return column(target).isGenerated() || column(target).identity() == Attribute.Identity.ALWAYS;
    }

    private Attribute column(Modification.Target target) {
        return CatalogNames.column(table(), target.name());
    }

    private Relation table() {
        return catalog.relation(write.target().table().oid());
    }
}
