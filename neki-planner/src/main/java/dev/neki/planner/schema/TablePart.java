package dev.neki.planner.schema;

import dev.neki.parser.ast.Constraint;
import dev.neki.planner.catalog.Trigger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** An index, constraint, trigger, rule or policy. */
abstract class TablePart extends DraftObject {
    final RelationDraft table;
    String name;
    boolean deferrable;
    boolean initiallyDeferred;
    Trigger.Firing firing = Trigger.Firing.ORIGIN;

    TablePart(RelationDraft table, String name) {
        this.table = table;
        this.name = name;
        table.tableParts.add(this);
        table.changed();
        join(table);
    }

    /** Returns the class of what {@link #entry} makes. */
    abstract Class<?> entryClass();

    /** Returns the catalog's record for this. */
    abstract Record entry();

    boolean isConstraint() {
        return false;
    }

    /** Whether each partition of the table has a copy of this, for which there is no draft. */
    boolean appliesToPartitions() {
        return false;
    }

    /** Returns the catalog's record for this on its own table, or for its copy on a partition. */
    Record entryOn(RelationDraft relation) {
        return entry();
    }

    void rename(String newName) {
        name = newName;
    }

    final void setTiming(List<Constraint.Attribute> attributes) {
        initiallyDeferred = attributes.contains(Constraint.Attribute.INITIALLY_DEFERRED);
        deferrable = initiallyDeferred || attributes.contains(Constraint.Attribute.DEFERRABLE);
        table.changed();
    }

    /** An index or a constraint goes with any column of its own table that it uses, and depends on all else. */
    final void use(Collection<? extends DraftObject> objects) {
        List<DraftObject> others = new ArrayList<>();
        for (DraftObject object : objects) {
            if (object instanceof ColumnDraft column && column.table.equals(table)) {
                join(column);
            } else {
                others.add(object);
            }
        }
        dependOn(others);
    }

    static List<String> names(List<ColumnDraft> columns) {
        return columns.stream().map(column -> column.name).toList();
    }

    @Override
    final String describe() {
        return (isConstraint() ? "constraint" : entryClass().getSimpleName().toLowerCase(Locale.ROOT)) + " " + name
                + " on " + table.describe();
    }

    @Override
    void remove() {
        table.tableParts.remove(this);
        table.changed();
    }
}
