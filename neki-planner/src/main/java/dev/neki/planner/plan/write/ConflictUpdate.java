package dev.neki.planner.plan.write;

/**
 * The DO UPDATE of an insert that goes row by row, as a write of its own. The shard only locks the existing row, and leaves what the
 * clause reads in {@link #SETTING}: the text of a record, whose first field is the existing row's address.
 *
 * @param update its source reads that record's fields as the {@link dev.neki.planner.plan.Step.Supplied} with the id {@code input}
 */
public record ConflictUpdate(int input, Stage.RowByRow update) {
    public static final String SETTING = "__neki.conflict";
}
