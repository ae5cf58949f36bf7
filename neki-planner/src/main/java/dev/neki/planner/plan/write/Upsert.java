package dev.neki.planner.plan.write;

import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.plan.Route;
import java.util.List;

/**
 * How an insert with ON CONFLICT finds its conflicts on other shards. A proposed row that has one is sent to the shard of
 * the existing row, where Postgres then finds the conflict itself.
 *
 * @param proposed gives the values of {@code columns} for each row of a batch, on any shard
 * @param generated the generated columns that the indexes read
 * @param updates whether the clause is DO UPDATE
 * @param mayCollide whether the update may itself give a row another row's key
 * @param rekeys whether the update gives the existing row the proposed row's shard key
 */
public record Upsert(
        List<GlobalIndex> arbiters,
        Route proposed,
        List<Attribute> columns,
        List<Attribute> generated,
        boolean updates,
        boolean mayCollide,
        boolean rekeys) {
    public Upsert {
        arbiters = List.copyOf(arbiters);
        columns = List.copyOf(columns);
        generated = List.copyOf(generated);
    }
}
