package dev.neki.planner.bind;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Returning;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.typing.Expressions;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Carries a RETURNING list over to another relation, when a view or a rule redirects its write there. OLD and NEW become
 * those of the row that is really written.
 */
final class RowImages {
    private final Binding binding;
    private final ScannedTable before;
    private final ScannedTable after;

    /** Gives a column of the relation that the statement names, over an image of the written row. 0 is the whole row. */
    interface Columns {
        Scalar over(int number, ScannedTable image);
    }

    RowImages(Binding binding, Relation written) {
        this.binding = binding;
        this.before = new ScannedTable(binding.ids(), written, "old");
        this.after = new ScannedTable(binding.ids(), written, "new");
    }

    /** Replaces each reference to some columns by a value of its own. */
    static Scalar replace(Scalar node, List<TableColumn> columns, IntFunction<Scalar> valueOf) {
        return columns.stream()
                .filter(each -> each.column().equals(node))
                .findFirst()
                .map(each -> valueOf.apply(each.number()))
                .orElse(node);
    }

    /**
     * Returns what stands for one node of the list.
     *
     * @param write the statement that makes the change, whose kind tells which of the images may be missing
     */
    Scalar replace(Scalar node, Returning named, Modification write, Columns columns) {
        boolean merges = write instanceof Modification.Merge;
        Scalar replaced = replace(
                node,
                named.before(),
                number -> value(columns.over(number, before), before, merges || write instanceof Modification.Insert));
        return replace(
                replaced,
                named.after(),
                number -> value(columns.over(number, after), after, merges || write instanceof Modification.Delete));
    }

    /** Returns the list with the columns of OLD and NEW that it uses. */
    Returning returning(List<Assignment> values, Modification.@Nullable ViewRules view) {
        Set<Column> used = new HashSet<>();
        values.forEach(each -> used.addAll(Trees.freeColumns(each.value())));
        return new Returning(values, before.among(used), after.among(used), view);
    }

    /** A computed column of a row that does not exist is NULL, whatever it would make of nulls. */
    private Scalar value(Scalar value, ScannedTable image, boolean mayBeMissing) {
        if (value instanceof Column || !mayBeMissing) {
            return value;
        }
        Expressions expressions = new Expressions(binding.catalog());
        Scalar exists = expressions.operator(
                "=", expressions.call("num_nonnulls", image.wholeRow()), Scalar.Constant.of("1", SqlType.INTEGER));
        return new Scalar.Case(
                List.of(new Scalar.Case.When(exists, value)), Scalar.Constant.of(null, value.type()), value.type());
    }
}
