package dev.neki.planner.bind;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification.Insert;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Modification.Target;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes out the defaults of the relation that a statement names, before a view or a rule takes the statement elsewhere. */
record WrittenDefaults(Binding binding, Relation relation) {
    Scalar of(Attribute column) {
        return new StoredExpressions(binding).defaultOf(relation, column);
    }

    /** Returns the assignments of an UPDATE without DEFAULT. A view that has no default then gives NULL, and not its table's. */
    List<Write> inUpdate(List<Write> writes) {
        return writes.stream()
                .map(write -> write.value() instanceof Scalar.Default
                        ? new Write(write.target(), of(column(write.target())))
                        : write)
                .toList();
    }

    /** Returns an INSERT into a view with the view's own defaults. The other columns keep those of the table beneath. */
    Insert inView(Insert insert) {
        Insert spelled = inValues(insert, this::hasOwn);
        List<Write> added = missing(insert.columns());
        if (added.isEmpty()) {
            return spelled;
        }
        List<Assignment> values = added.stream()
                .map(write -> binding.ids().assign(write.target().name(), write.value()))
                .toList();
        List<Column> columns = concat(spelled.values(), Assignment.columns(values));
        List<Scalar> cells = added.stream().map(Write::value).toList();
        Rel source = spelled.source() instanceof Rel.Values list
                        && list.outputs().equals(spelled.values())
                ? new Rel.Values(
                        columns,
                        list.rows().stream().map(row -> concat(row, cells)).toList())
                : Rel.Project.adding(spelled.source(), values);
        return with(
                spelled,
                concat(spelled.columns(), added.stream().map(Write::target).toList()),
                source,
                columns);
    }

    /** Does the same for a clause of MERGE. */
    List<Write> inView(Merge.When when) {
        if (when.action() != Merge.Action.INSERT) {
            return inUpdate(when.writes());
        }
        List<Write> given = when.writes().stream()
                .filter(write -> !(write.value() instanceof Scalar.Default))
                .toList();
        return concat(given, missing(given.stream().map(Write::target).toList()));
    }

    /** Returns an INSERT without the word DEFAULT, whose source can then be part of a larger query. */
    Insert withoutKeyword(Insert insert) {
        if (!(insert.source() instanceof Rel.Values list)) {
            return insert;
        }
        List<Integer> kept = IntStream.range(0, insert.columns().size())
                .filter(index -> !list.rows().stream().allMatch(row -> row.get(index) instanceof Scalar.Default))
                .boxed()
                .toList();
        if (kept.size() == insert.columns().size()) {
            return inValues(insert, column -> true);
        }
        List<Column> values = pick(insert.values(), kept);
        Rel source = new Rel.Values(
                values, list.rows().stream().map(row -> pick(row, kept)).toList());
        return inValues(with(insert, pick(insert.columns(), kept), source, values), column -> true);
    }

    private Insert inValues(Insert insert, Predicate<Attribute> wanted) {
        if (!(insert.source() instanceof Rel.Values list) || list.cells().noneMatch(Scalar.Default.class::isInstance)) {
            return insert;
        }
        List<List<Scalar>> rows = new ArrayList<>();
        for (List<Scalar> row : list.rows()) {
            List<Scalar> cells = new ArrayList<>(row);
            for (int index = 0; index < cells.size(); index++) {
                Attribute column = column(insert.columns().get(index));
                if (cells.get(index) instanceof Scalar.Default && wanted.test(column)) {
                    cells.set(index, of(column));
                }
            }
            rows.add(List.copyOf(cells));
        }
        return with(insert, insert.columns(), new Rel.Values(list.outputs(), rows), insert.values());
    }

    private List<Write> missing(List<Target> given) {
        return relation.columns().stream()
                .filter(column -> hasOwn(column) && given.stream().noneMatch(each -> each.number() == column.number()))
                .map(column -> new Write(new Target(column.number(), column.name(), null), of(column)))
                .toList();
    }

    private boolean hasOwn(Attribute column) {
        return column.defaultSql() != null
                || binding.catalog().type(column.type()).defaultSql() != null;
    }

    private Attribute column(Target target) {
        return relation.column(target.name()).orElseThrow();
    }

    private static Insert with(Insert insert, List<Target> columns, Rel source, List<Column> values) {
        return new Insert(
                insert.target(), columns, source, values, insert.overriding(), insert.onConflict(), insert.returning());
    }

    private static <T> List<T> pick(List<T> all, List<Integer> places) {
        return places.stream().map(all::get).toList();
    }

    private static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
        return Stream.<T>concat(first.stream(), second.stream()).toList();
    }
}
