package dev.neki.server.engine.write;

import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.WritePlan;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.query.QueryRunner;

/** Runs the write plans of all of a router's sessions. */
public final class WriteRunner {
    private final QueryRunner queries;

    public WriteRunner(QueryRunner queries) {
        this.queries = queries;
    }

    /** Returns a run that has done nothing yet. It does all its writes before it gives the first row. */
    public StatementRun start(WritePlan plan, ExecutionContext context) {
        return new WriteRun((StagedWrite) plan, queries, context);
    }

    /** Returns a run that also acts on the keys that the given one changes, before it gives the first row. */
    public StatementRun settled(StatementRun run, ConstraintMaintenance maintenance, ExecutionContext context) {
        return new ConstraintCheckingRun(run, maintenance, queries, context);
    }
}
