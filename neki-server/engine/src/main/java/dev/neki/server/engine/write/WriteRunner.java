package dev.neki.server.engine.write;

import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.WritePlan;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.server.engine.constraint.PendingKeys;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.trigger.TriggerQueue;
import org.jspecify.annotations.Nullable;

/** Runs the write plans of all of a router's sessions. */
public final class WriteRunner {
    private final QueryRunner queries;

    public WriteRunner(QueryRunner queries) {
        this.queries = queries;
    }

    /** Returns a run that has done nothing yet. It does all its writes before it gives the first row.
     *
     * @param triggers null if the router runs none
     */
    public StatementRun start(WritePlan plan, ExecutionContext context, @Nullable TriggerQueue triggers) {
        return new WriteRun((StagedWrite) plan, queries, context, triggers);
    }

    /** Wraps a run so that cross-shard constraints are maintained and checked before its first row is returned. */
    public StatementRun checkingConstraints(
            StatementRun run, ConstraintMaintenance maintenance, ExecutionContext context) {
        return new BufferedRun(run, () -> PendingKeys.check(context, maintenance), queries, context);
    }

    /** Wraps a run so that it has ended before its first row is returned. */
    public StatementRun buffered(StatementRun run, ExecutionContext context) {
        return new BufferedRun(run, () -> {}, queries, context);
    }
}
