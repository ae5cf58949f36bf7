package dev.neki.server.workflows.reshard.phase;

import dev.neki.planner.catalog.Placements;
import dev.neki.server.engine.admin.AdminErrors;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.state.Goal;
import dev.neki.topology.Topology;

/**
 * Moves a database's rows to where the goal's topology places them. All shards of that topology have already joined.
 */
public record PlacementPhase(AdminDatabase origin, Goal goal) implements MigrationPhase {
    @Override
    public MovePlan plan(Schema schema) {
        Topology target = goal.target(schema);
        if (goal instanceof Goal.Table table) {
            String problem = new Placements(schema.catalog(), target)
                    .of(schema.catalog().relation(table.table()))
                    .problem();
            if (problem != null) {
                throw AdminErrors.invalidKey(problem);
            }
        }
        return MovePlan.of(schema, target);
    }
}
