package dev.neki.server.engine.plancache;

import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.engine.clock.TimeUse;
import dev.neki.server.engine.clock.TransactionClock;
import dev.neki.server.engine.constraint.InsertedKeys;
import dev.neki.server.engine.constraint.PlainInsert;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.plan.GatedTables;
import dev.neki.server.engine.plan.Operation;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.server.engine.plan.StatementPlanner;
import dev.neki.server.engine.query.RouteCalls;
import dev.neki.server.engine.query.UniqueKeyRead;
import dev.neki.server.engine.routine.BlockPlan;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the event loop needs to send a statement to one shard by itself, and to copy the reply to the client.
 *
 * @param statement the route's statement, which reads the same on every shard
 * @param time how it comes by the time, or null if it reads none
 * @param uniqueKey the route's selector, if it may be run as a {@link UniqueKeyRead}
 * @param serial the statement that was planned in place of the client's, or null
 * @param keys those across shards that the statement changes, or null if there are none
 */
public record RelayPlan(
        Route route,
        Effects effects,
        ShardStatement statement,
        @Nullable TimeUse time,
        TableSet tables,
        ShardSelector.@Nullable ByGlobalKey uniqueKey,
        @Nullable SerialInsert serial,
        @Nullable InsertedKeys keys) {
    /** Returns the values that the shard gets, given those of the plan's parameters. */
    public Bindings bindings(Bindings given, TransactionClock clock) {
        return route.verbatim()
                ? given
                : RouteCalls.bindings(route, given, clock.transactionTime(), clock.statementTime());
    }

    /** Plans a statement that has the given plan, or else its {@link SerialInsert}. It returns null if neither can be relayed. */
    static @Nullable RelayPlan of(
            Statement statement, StatementPlan plan, PlanningContext context, List<Integer> clientTypes, long scope) {
        if (statement instanceof Call call) {
            return ofCall(call, plan, context, clientTypes, scope);
        }
        SerialInsert serial = plan.dml() instanceof StagedWrite
                        && (plan.effects().onData().maintenance() == ConstraintMaintenance.NONE
                                || context.wholeTransaction())
                ? SerialInsert.of(statement, clientTypes.size(), context.names())
                        .orElse(null)
                : null;
        if (serial == null) {
            return of(statement, plan, context, clientTypes, scope, null);
        }
        PlanningContext extended = context.withParameterTypes(with(context.parameterTypes(), serial.type()));
        try {
            StatementPlan given = new StatementPlanner(extended)
                    .plan(serial.statement(), serial.statement().toSql());
            return of(serial.statement(), given, context, with(clientTypes, serial.type()), scope, serial);
        } catch (RefusalException | BindException | PostgresException onlyInStages) {
            return null;
        }
    }

    /** Returns null unless one shard runs the procedure, and its code needs nothing of the executor. */
    private static @Nullable RelayPlan ofCall(
            Call call, StatementPlan plan, PlanningContext context, List<Integer> clientTypes, long scope) {
        Route route = switch (plan.operation()) {
            case Operation.Block(BlockPlan.OnShard one) -> Route.verbatim(one.sql(), ShardSelector.of(one.shard()));
            case Operation.KeyedBlock keyed ->
                Route.verbatim(keyed.plan().sql(), keyed.plan().selector());
            default -> null;
        };
        Effects planned = plan.effects().onData();
        if (route == null
                || !plan.effects().flags().isEmpty()
                || !planned.needs().isEmpty()
                || planned.changesSession()
                || clientTypes.stream().anyMatch(TypeOids::isUserDefined)) {
            return null;
        }
        Effects code = context.planner().effectsOfCode(call, context.options());
        if (code.maintenance() != ConstraintMaintenance.NONE) {
            return null;
        }
        return new RelayPlan(
                route,
                new Effects(true, false, false, code.tables()),
                new ShardStatement(route.sql(), clientTypes, scope),
                null,
                TableSet.ALL,
                null,
                null,
                null);
    }

    private static List<Integer> with(List<Integer> types, int last) {
        return Stream.concat(types.stream(), Stream.of(last)).toList();
    }
    /** Returns null unless the plan is one route with no effect that the executor would have to apply. */
    private static @Nullable RelayPlan of(
            Statement statement,
            StatementPlan plan,
            PlanningContext context,
            List<Integer> clientTypes,
            long scope,
            @Nullable SerialInsert serial) {
        Effects effects = plan.effects().onData();
        if (!(plan.dml() instanceof RoutePlan routed)
                || plan.substitution() != null
                || !plan.effects().flags().isEmpty()
                || effects.changesSession()
                || effects.notifies()
                || effects.callsSequencesOnShard()) {
            return null;
        }
        InsertedKeys keys = null;
        if (effects.maintenance() != ConstraintMaintenance.NONE) {
            keys = context.wholeTransaction()
                    ? PlainInsert.of(statement, effects, context.names())
                            .flatMap(insert -> InsertedKeys.of(insert, context.schema(), clientTypes))
                            .orElse(null)
                    : null;
            if (keys == null) {
                return null;
            }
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
                        new ShardStatement(keys == null ? route.sql() : InsertedKeys.marked(route.sql()), types, scope),
                        TimeUse.isIn(effects.needs()) ? TimeUse.of(routed, context.wholeTransaction()) : null,
                        GatedTables.of(routed.effects(), context.schema().catalog()),
                        route.shards() instanceof ShardSelector.ByGlobalKey key
                                        && key.index().unique()
                                        && UniqueKeyRead.suits(routed)
                                ? key
                                : null,
                        serial,
                        keys);
    }
}
