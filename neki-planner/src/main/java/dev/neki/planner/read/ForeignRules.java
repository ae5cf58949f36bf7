package dev.neki.planner.read;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.RefusalException;

/** Refuses what cannot be done to the rows of a foreign table. */
public final class ForeignRules {
    private ForeignRules() {}

    /** Throws if the statement would change or lock them. */
    public static void check(Rel root, Catalog catalog) {
        Trees.walk(
                root,
                rel -> {
                    if (rel instanceof Modification write) {
                        refuseWrite(catalog.relation(write.target().table().oid()));
                    } else if (rel instanceof Rel.Lock lock) {
                        refuseLock(lock);
                    }
                },
                scalar -> {});
    }

    /** Throws if the relation is a foreign table that a connector reads. */
    public static void refuseWrite(Relation table) {
        if (table.kind() == Relation.Kind.CONNECTOR_TABLE) {
            throw new RefusalException(
                    "foreign table \"" + table.name() + "\" is read-only",
                    "Change the rows in their source, or copy them to a table with INSERT ... SELECT.");
        }
    }

    private static void refuseLock(Rel.Lock lock) {
        for (Rel.Scan scan : Trees.lockedScans(lock)) {
            if (scan.isForeign()) {
                throw new RefusalException(
                        "the rows of foreign table \"" + scan.table().name() + "\" cannot be locked",
                        "Name the other tables in FOR UPDATE OF.");
            }
        }
    }
}
