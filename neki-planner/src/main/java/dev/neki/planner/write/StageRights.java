package dev.neki.planner.write;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.planner.route.BoundFootprints;
import java.util.List;

/**
 * Refuses a staged write that the role may do in Postgres, but that needs more privileges here. The steps that the
 * router adds, such as reading and locking the rows, run as that role.
 */
record StageRights(WriteContext context, WriteTarget target) {
    /** Checks INSERT on the columns whose defaults the router fills in, since the shard takes them for given values. */
    void checkFilled(List<Attribute> filled) {
        Relation table = target.relation();
        for (Attribute column : filled) {
            if (!context.catalog().hasPrivilege(context.binder().role(), table, "INSERT", column.name())
                    && context.mayOnSomeColumn("INSERT", table)) {
                throw WriteRefusals.lacksRight(
                        table.name(), "INSERT on column \"" + column.name() + "\", which the router fills in");
            }
        }
    }

    /** Rows are found again by their address, which takes the right to read the whole table. */
    void checkChange(Modification write) {
        Relation table = target.relation();
        boolean allowed =
                BoundFootprints.events(write).stream().allMatch(event -> context.mayOnSomeColumn(event.name(), table));
        if (allowed && !context.may("SELECT", table)) {
            throw WriteRefusals.lacksRight(table.name(), "SELECT, to find the rows");
        }
        if (allowed && !canLock(write) && skipsRows()) {
            throw WriteRefusals.lacksRight(table.name(), "UPDATE, to lock the rows");
        }
        // Postgres applies the policies for SELECT only to a write that reads the row.
        boolean merges = write instanceof Modification.Merge
                && context.catalog().isBoundByPolicies(context.binder().role(), table);
        if (!write.readsRow() && (merges || new WritePolicies(context, write).areSeparate())) {
            throw new RefusalException(
                    "this write across shards names no column of \"" + table.name()
                            + "\", and so may change rows that its policies do not let the router read",
                    "Name one of its columns in the condition.");
        }
    }

    /** Whether the role has no privilege on the whole table for some clause of a MERGE, so that a shard must check each clause. */
    boolean mayBeDenied(Modification write) {
        return write instanceof Modification.Merge
                && !write.commands().stream().allMatch(command -> context.may(command, target.relation()));
    }

    /** Locking rows takes the right to update them. */
    boolean canLock(Modification write) {
        return context.mayOnSomeColumn("UPDATE", target.relation()) && new WritePolicies(context, write).allowLocking();
    }

    /**
     * Whether a BEFORE DELETE trigger may skip rows. If the router cannot lock rows, it takes a short row count for a
     * concurrent change, and could not tell the two apart.
     */
    private boolean skipsRows() {
        return context.catalog().withDescendants(target.relation()).stream()
                .flatMap(table -> table.triggers().stream())
                .anyMatch(trigger ->
                        trigger.onDelete() && trigger.forEachRow() && trigger.timing() == Trigger.Timing.BEFORE);
    }
}
