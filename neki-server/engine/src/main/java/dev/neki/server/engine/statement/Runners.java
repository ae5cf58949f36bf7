package dev.neki.server.engine.statement;

import dev.neki.parser.SourceStatement;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.plan.Plan;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.StatementRun;
import org.jspecify.annotations.Nullable;

/** The parts of the router that run statements on the shards. */
public interface Runners {
    /** Starts a plan. */
    StatementRun start(Plan plan, ExecutionContext context);

    /** Runs a statement that has no plan and leaves the session as it is: DDL, COPY, maintenance and their kin. */
    StatementRun start(SourceStatement utility, ExecutionContext context);

    /** Runs EXPLAIN. */
    StatementRun explain(Explain explain, Explained target, ExecutionContext context);

    /**
     * What an EXPLAIN explains; for EXECUTE, the prepared statement with its arguments.
     *
     * @param plan null for a statement that the planner does not take
     */
    record Explained(@Nullable Plan plan, Statement statement, Bindings bindings) {}
}
