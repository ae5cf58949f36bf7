package dev.neki.planner.bind;

import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.RefusalException;

/** The refusals of rules that neither a shard nor the router can apply. */
public final class RuleRefusals {
    private RuleRefusals() {}

    /** For rules that the shards cannot be made to leave to the router. */
    public static RefusalException shardsWouldApply(Relation relation) {
        return new RefusalException(
                "\"" + relation.name() + "\" has rules, which each of its shards would apply to this write",
                "The router applies no rule that a foreign key's action fires, or that acts beside"
                        + " its statement even for no rows. Use a trigger.");
    }

    /** For rules whose rows Postgres sends without having described them, and for NOTIFY. */
    public static RefusalException returnsRowsOrNotifies(Relation relation) {
        return new RefusalException(
                "a rule on \"" + relation.name()
                        + "\" notifies, or makes this write return the rows of another statement",
                "Use a trigger, or send that statement yourself.");
    }

    static RefusalException otherRights(Relation relation) {
        return new RefusalException(
                "the rules of \"" + relation.name()
                        + "\" need other shards, and their owner's rights are not this role's",
                "Grant the role the same on the tables that they use, or use a SECURITY DEFINER trigger.");
    }

    static RefusalException unknownValue(Relation relation) {
        return new RefusalException(
                "a rule of \"" + relation.name()
                        + "\" that needs other shards cannot use a system column, NEW of a column that is assigned in parts, or DEFAULT in several rows for a view that has rules",
                "Use a trigger.");
    }
}
