package dev.neki.server.engine.statement;

import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.sidecar.ShardStatement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A plan, with what the event loop needs to send it to one shard. */
public final class Planned {
    private final Plan plan;
    private final long preparedScope;
    private final boolean needsOperator;
    private final @Nullable TimeUse time;
    private final @Nullable ShardStatement direct;

    Planned(
            Plan plan,
            boolean alone,
            long preparedScope,
            List<Integer> clientTypes,
            boolean needsOperator,
            boolean needsSession) {
        this.plan = plan;
        this.time = TimeUse.isIn(plan.effects().needs()) ? TimeUse.of(plan, alone) : null;
        this.needsOperator = needsOperator;
        this.preparedScope = preparedScope;
        this.direct = plan instanceof RoutePlan routed
                        && !plan.effects().changesSession()
                        && !plan.effects().notifies()
                        && plan.effects().maintenance() == ConstraintMaintenance.NONE
                        && !plan.effects().callsSequencesOnShard()
                        && !needsOperator
                        && !needsSession
                ? statement(routed.route(), clientTypes, preparedScope)
                : null;
    }

    public Plan plan() {
        return plan;
    }

    /** Whether it writes past the router's checks, and so could leave rows where no query finds them. */
    boolean needsOperator() {
        return needsOperator;
    }

    /** Returns how it comes by the time, or null if it reads none. */
    @Nullable
    TimeUse time() {
        return time;
    }

    long preparedScope() {
        return preparedScope;
    }

    /** Returns the statement of a plan that is one route and reads the same on every shard, or else null. */
    public @Nullable ShardStatement direct() {
        return direct;
    }

    private static @Nullable ShardStatement statement(Route route, List<Integer> clientTypes, long scope) {
        List<Integer> types = route.verbatim()
                ? clientTypes
                : route.parameters().stream().map(RouteParameter::type).toList();
        return types.stream().anyMatch(TypeOids::isUserDefined) ? null : new ShardStatement(route.sql(), types, scope);
    }
}
