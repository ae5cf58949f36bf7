package dev.neki.planner.plan.write;

import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Route;
import java.util.List;

/**
 * The router's part of an ON CONFLICT DO UPDATE that no shard can evaluate. The row's statement first runs with the fields
 * below as NULL, so that it inserts the row or only locks the one in its way. Then the router reads that row, computes the
 * assignments, and sends the statement again.
 *
 * @param existing reads the locked row, given the proposed one
 * @param existingFields where its columns go in the source's row
 * @param values reads that row as the {@link dev.neki.planner.plan.Step.Supplied} with the id {@code input}. It has no row if
 *     the clause's condition does not hold
 * @param valueFields where its fields go in the source's row
 * @param deniesHidden whether a row that the role cannot read is one that the policies keep it from updating
 */
public record ConflictUpdate(
        Route existing,
        List<Integer> existingFields,
        int input,
        Operator values,
        List<Integer> valueFields,
        boolean deniesHidden) {
    public ConflictUpdate {
        existingFields = List.copyOf(existingFields);
        valueFields = List.copyOf(valueFields);
    }

    /** Returns the refusal of a clause that the router cannot evaluate either. */
    public static RefusalException refusal(Relation table) {
        return new RefusalException(
                "ON CONFLICT DO UPDATE on \"" + table.name()
                        + "\" needs the router, which cannot know the proposed row or find the one that it conflicts with",
                "Grant SELECT on the table, name no collation or generated column, and write its BEFORE triggers in PL/pgSQL.");
    }
}
