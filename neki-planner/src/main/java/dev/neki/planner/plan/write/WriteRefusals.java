package dev.neki.planner.plan.write;

import dev.neki.planner.plan.RefusalException;

/** The refusals that several parts of a write's planning and running share. Each takes the particular cause last, as a clause. */
public final class WriteRefusals {
    private WriteRefusals() {}

    /** For a statement whose result would show that it reaches the shards as several. */
    public static RefusalException inSteps(String cause) {
        return new RefusalException(
                "the shards run this statement in steps, and " + cause,
                "Use several statements in a transaction, with fewer parts or rows in each.");
    }

    /** For a row whose new shard key belongs to another shard. */
    public static RefusalException cannotMove(String table, String cause) {
        return new RefusalException(
                "cannot move a row of \"" + table + "\" to another shard: " + cause,
                "Insert a row with the new key, point the referring rows to it, and delete the old row.");
    }

    /** For a write that Postgres allows the role, while the steps that the router adds need more. */
    public static RefusalException lacksRight(String table, String cause) {
        return new RefusalException(
                "across shards this write needs a right on \"" + table + "\" that the role lacks: " + cause,
                "Grant the role that right, or make the change as a role that has it.");
    }

    /** For a unique or foreign key that neither the shards nor the router can enforce. */
    public static RefusalException cannotHold(String key, String cause) {
        return new RefusalException(
                "key \"" + key + "\" cannot hold across shards: " + cause,
                "Include the shard key in it. For a foreign key, shard both tables by its columns, or refer to a reference table.");
    }

    /** For a trigger that would not act as on one server, wherever it ran. */
    public static RefusalException cannotFire(String trigger, String table, String cause) {
        return new RefusalException(
                "neither the shards nor the router can run trigger \"" + trigger + "\" on \"" + table + "\": " + cause,
                "Use a plain trigger in PL/pgSQL, and do the rest in its function.");
    }
}
