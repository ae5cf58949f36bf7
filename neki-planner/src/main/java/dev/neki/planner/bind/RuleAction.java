package dev.neki.planner.bind;

import dev.neki.parser.ast.Select;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Returning;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Binds one action of a rule over the rows of the statement that fires it.
 *
 * <pre>
 * DELETE FROM orders WHERE total = 0    and    INSERT INTO log VALUES (OLD.id)
 *     =&gt;    INSERT INTO log SELECT orders.id FROM orders WHERE total = 0
 * </pre>
 */
record RuleAction(Binding binding, Modification original, FromClause rows) {
    /** Returns the action, inside its own WITH if it has one. It returns what the original statement asks for. */
    Rel bind(dev.neki.parser.ast.Modification action) {
        Scope outer = Scope.root(binding.forStoredText(Binding.STORED_PATH)).withSources(rows.sources());
        return CommonTables.around(outer.child(), action.with(), scope -> {
                    Modification write = (Modification)
                            new ModificationBinder(scope, rows).named(action).rel();
                    Modification resolved = new UpdatableViews(binding).resolve(returning(write));
                    if (resolved instanceof Modification.Insert insert
                            && !(((dev.neki.parser.ast.Insert) action).source() instanceof Select)) {
                        resolved = forEachRow(insert);
                    }
                    return new BoundQuery(resolved, List.of(), List.of());
                })
                .rel();
    }

    /** Returns the rows of a source, which may name the columns of other rows, for each of those. */
    static Rel forEachOf(Rel rows, Rel source) {
        if (!(source instanceof Rel.Values list) || list.rows().size() != 1) {
            return FromClause.join(rows, source);
        }
        List<Assignment> values = IntStream.range(0, list.outputs().size())
                .mapToObj(index -> new Assignment(
                        list.outputs().get(index), list.rows().getFirst().get(index)))
                .toList();
        return new Rel.Project(rows, values);
    }

    private Modification forEachRow(Modification.Insert insert) {
        Rel each = rows.rows().get();
        if (each.equals(Rel.Values.ONE_ROW)) {
            return insert;
        }
        Modification.Insert spelled = new WrittenDefaults(binding, relation(insert)).withoutKeyword(insert);
        if (leavesDefaultToTable(insert)) {
            throw RuleRefusals.unknownValue(relation(original));
        }
        return spelled.withSource(forEachOf(each, spelled.source()));
    }

    /** Whether some of its rows say DEFAULT for a column of a view, and the default is that of a table further down. */
    private boolean leavesDefaultToTable(Modification.Insert insert) {
        UpdatableViews views = new UpdatableViews(binding);
        return views.passesOn(insert)
                && views.rules(insert).stream().noneMatch(Rule::replacesStatement)
                && insert.source() instanceof Rel.Values list
                && list.rows().size() > 1
                && list.cells().anyMatch(Scalar.Default.class::isInstance);
    }

    /** The rule's RETURNING list has a value for each column of the relation that the original statement names. */
    private Modification returning(Modification write) {
        Returning own = write.returning();
        Returning wanted = original.returning();
        if (own.values().isEmpty() || wanted.values().isEmpty()) {
            return write.withReturning(Returning.NONE);
        }
        RowImages images = new RowImages(binding, relation(write));
        RowImages.Columns overImage = (number, image) -> Trees.rewrite(
                returned(own, number),
                node -> RowImages.replace(node, write.target().columns(), image::column));
        UnaryOperator<Scalar> replace = node -> images.replace(
                RowImages.replace(node, original.target().columns(), number -> returned(own, number)),
                wanted,
                write,
                overImage);
        Returning result = images.returning(
                wanted.values().stream()
                        .map(each -> new Assignment(each.column(), Trees.rewrite(each.value(), replace)))
                        .toList(),
                null);
        return write.withReturning(new Returning(
                result.values(),
                Stream.concat(own.before().stream(), result.before().stream()).toList(),
                Stream.concat(own.after().stream(), result.after().stream()).toList()));
    }

    private Scalar returned(Returning own, int number) {
        Relation named = relation(original);
        List<Scalar> values = own.values().stream().map(Assignment::value).toList();
        if (number == 0) {
            return new Scalar.Row(values, List.of(), SqlType.of(named.rowType()));
        }
        int place = named.columns().stream().map(Attribute::number).toList().indexOf(number);
        if (place < 0) {
            throw RuleRefusals.unknownValue(named);
        }
        return values.get(place);
    }

    private Relation relation(Modification write) {
        return binding.catalog().relation(write.target().table().oid());
    }
}
