package dev.neki.planner.write;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.route.BoundFootprints;
import java.util.List;

/** Refuses the writes in stages for which the role has the rights, but not for the steps that the router adds. */
record StageRights(WriteContext context, WriteTarget target) {
    /** A value that the router fills in looks to the shard like one that the client has given. */
    void checkFilled(List<Attribute> filled) {
        Relation table = target.relation();
        for (Attribute column : filled) {
            if (!context.catalog().hasPrivilege(context.binder().role(), table, "INSERT", column.name())
                    && context.mayOnSomeColumn("INSERT", table)) {
                throw new RefusalException(
                        "the router fills in column \"" + column.name() + "\" of \"" + table.name()
                                + "\", into which this role may not insert",
                        "Grant it INSERT on that column.");
            }
        }
    }

    /** Rows are found again by their address, which takes the right to read the whole table. */
    void checkChange(Modification write) {
        Relation table = target.relation();
        boolean allowed =
                BoundFootprints.events(write).stream().allMatch(event -> context.mayOnSomeColumn(event.name(), table));
        if (allowed && !context.may("SELECT", table)) {
            throw new RefusalException(
                    "this write across shards must read the rows of \"" + table.name() + "\", which this role may not",
                    "Grant it SELECT on the table.");
        }
        if (allowed && !canLock() && skipsRows()) {
            throw new RefusalException(
                    "this write across shards must lock the rows of \"" + table.name() + "\", which this role may not",
                    "Grant it UPDATE on the table.");
        }
        // Postgres applies the policies for SELECT only to a write that reads the row.
        boolean readsRow = write.scalars().stream()
                .flatMap(value -> Trees.freeColumns(value).stream())
                .anyMatch(target.scan().outputs()::contains);
        if (locksOtherRowsThanItReads() && !(write instanceof Modification.Update && readsRow)) {
            throw new RefusalException(
                    "this write across shards cannot honor the separate policies for reading, updating and deleting of \""
                            + table.name() + "\"",
                    "Select the keys first, and delete or update by key.");
        }
    }

    /** Locking rows takes the right to update them. */
    boolean canLock() {
        return context.mayOnSomeColumn("UPDATE", target.relation());
    }

    /** A plain read obeys the policies for SELECT, and one that locks obeys those for UPDATE too. */
    boolean locksOtherRowsThanItReads() {
        return context.catalog().isBoundByPolicies(context.binder().role(), target.relation())
                && target.relation().policies().stream()
                        .anyMatch(policy ->
                                policy.command() != Policy.Command.ALL && policy.command() != Policy.Command.INSERT);
    }

    /** Without locks, a row that is not deleted must be one that another transaction has changed. */
    private boolean skipsRows() {
        return context.catalog().withDescendants(target.relation()).stream()
                .flatMap(table -> table.triggers().stream())
                .anyMatch(trigger ->
                        trigger.onDelete() && trigger.forEachRow() && trigger.timing() == Trigger.Timing.BEFORE);
    }
}
