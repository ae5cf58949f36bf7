package dev.neki.server.engine.plancache;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.engine.clock.TimeUse;
import dev.neki.server.engine.plan.GatedTables;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the event loop needs to send a statement to one shard by itself, and to copy the reply to the client.
 *
 * @param statement the route's statement, which reads the same on every shard
 * @param time how it comes by the time, or null if it reads none
 */
public record RelayPlan(
        Route route,
        Effects effects,
        ShardStatement statement,
        @Nullable TimeUse time,
        TableSet tables) {
    /** Returns null unless the plan is one route with no effect that the executor would have to apply. */
    static @Nullable RelayPlan of(
            StatementPlan plan, boolean wholeTransaction, List<Integer> clientTypes, long scope, Catalog catalog) {
        Effects effects = plan.effects().onData();
        if (!(plan.dml() instanceof RoutePlan routed)
                || plan.substitution() != null
                || !plan.effects().flags().isEmpty()
                || effects.changesSession()
                || effects.notifies()
                || effects.maintenance() != ConstraintMaintenance.NONE
                || effects.callsSequencesOnShard()) {
            return null;
        }
        Route route = routed.route();
        if (route.parameters().stream().anyMatch(RouteParameter.SessionValue.class::isInstance)) {
            return null;
        }
        List<Integer> types = route.verbatim()
                ? clientTypes
                : route.parameters().stream().map(RouteParameter::type).toList();
        return types.stream().anyMatch(TypeOids::isUserDefined)
                ? null
                : new RelayPlan(
                        route,
                        effects,
                        new ShardStatement(route.sql(), types, scope),
                        TimeUse.isIn(effects.needs()) ? TimeUse.of(routed, wholeTransaction) : null,
                        GatedTables.of(routed.effects(), catalog));
    }
}
