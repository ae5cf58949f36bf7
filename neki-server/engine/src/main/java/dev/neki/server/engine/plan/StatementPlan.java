package dev.neki.server.engine.plan;

import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.BoundArguments;
import dev.neki.server.engine.context.SessionEffects;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.server.engine.routine.BlockPlan;
import dev.neki.server.engine.virtualcatalog.Substitution;
import org.jspecify.annotations.Nullable;

/**
 * How any statement runs: what to do, and all that the executor must prepare for and follow up.
 *
 * @param onSession what its code may leave on a connection
 * @param substitution the views and functions of the virtual catalog that it reads, or null if there are none
 */
public record StatementPlan(
        Operation operation,
        StatementEffects effects,
        SessionEffects onSession,
        @Nullable Substitution substitution) {

    static StatementPlan of(Operation operation, StatementEffects effects) {
        return new StatementPlan(operation, effects, SessionEffects.NONE, null);
    }

    /** Returns the plan for one execution, where the parameters decide between two ways or select the shard. */
    public StatementPlan forArguments(Bindings bindings) {
        if (operation instanceof Operation.OnlySetConfig only) {
            return SetConfigCalls.of(only.calls(), bindings)
                    .map(calls -> of(new Operation.Command(calls), StatementEffects.NONE))
                    .orElse(only.otherwise());
        }
        if (dml() instanceof RoutePlan route
                && route.fallback() != null
                && callsRoutines(route.fallback())
                && route.route().shards().select(BoundArguments.of(bindings)).size() != 1) {
            return new StatementPlan(
                    new Operation.Dml(route.fallback()),
                    StatementEffects.of(route.fallback().effects()),
                    onSession,
                    substitution);
        }
        if (operation instanceof Operation.KeyedBlock keyed) {
            return keyed.plan().selector().select(BoundArguments.of(bindings)).size() == 1
                    ? new StatementPlan(new Operation.Block(keyed.plan()), effects, onSession, substitution)
                            .forArguments(bindings)
                    : of(new Operation.Interpreted(keyed.otherwise()), StatementEffects.NONE);
        }
        if (operation instanceof Operation.Block block && block.plan() instanceof BlockPlan.OnShardOfKey keyed) {
            BlockPlan placed = keyed.forArguments(BoundArguments.of(bindings));
            return new StatementPlan(
                    new Operation.Block(placed), effects.on(placed.effects().shards()), onSession, substitution);
        }
        return this;
    }

    /** Whether the router runs functions inside this query or write, so that more statements will follow in its transaction. */
    public boolean callsRoutines() {
        Plan plan = dml();
        return plan != null && callsRoutines(plan);
    }

    private static boolean callsRoutines(Plan plan) {
        return plan.effects().needs().contains(Requirement.ROUTINE_CALLS);
    }

    /** Returns the planner's plan if this is a query or a write, and otherwise null. */
    public @Nullable Plan dml() {
        return operation instanceof Operation.Dml dml ? dml.plan() : null;
    }

    /** Returns the plan as EXPLAIN shows it. A query or a write tells of its effects in its own steps. */
    public Explanation explanation() {
        return operation instanceof Operation.Dml ? operation.explanation() : effects.addTo(operation.explanation());
    }
}
