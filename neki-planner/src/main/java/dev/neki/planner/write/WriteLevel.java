package dev.neki.planner.write;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TriggerPrologue;

/** How much of a write the router does itself. Each level is right wherever the one before it is, and slower. */
enum WriteLevel {
    /** The shards run the triggers, in a route or in batches. */
    BATCHED,
    /** The rows are written in the same way, and the router runs AFTER triggers and statement triggers. */
    AFTER_TRIGGERS,
    /** The router writes one row at a time, and runs BEFORE ROW triggers too. */
    ROW_BY_ROW;

    /** Whether the router runs a trigger at this level. */
    boolean diverts(Trigger trigger, Catalog catalog) {
        return (trigger.precedesRow() ? this == ROW_BY_ROW : this != BATCHED)
                && TriggerPrologue.isIn(catalog.function(trigger.function()));
    }

    /** Returns the level for the tables that a foreign key's action changes, whose rows the shards find by themselves. */
    WriteLevel ofActions() {
        return this == ROW_BY_ROW ? AFTER_TRIGGERS : this;
    }

    WriteLevel orHigher(WriteLevel other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
