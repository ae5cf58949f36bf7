package dev.neki.server.engine.query;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Format;
import dev.neki.eval.type.Calendar;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Turns routes into calls. */
public final class RouteCalls {
    private RouteCalls() {}

    /** Returns a read for each shard of a route outside any operator tree, with the client's result formats. */
    public static List<ShardCall> of(Route route, ExecutionContext context) {
        Bindings bindings =
                new Bindings(parameters(route, context), context.bindings().resultFormats());
        List<ShardId> shards = route.shards() instanceof ShardSelector.AnyOf any
                ? List.of(context.shards().preferred(any.candidates()))
                : route.shards().select(context.arguments());
        return shards.stream()
                .map(shard -> call(route, shard, bindings, context))
                .toList();
    }

    /** Returns the values of the parameters of a route outside any operator tree. */
    public static List<Bindings.Parameter> parameters(Route route, ExecutionContext context) {
        return parameters(route, context, RouteCalls::outsideTree);
    }

    /** Returns the same, with the client's result formats, for a rewritten route that the event loop sends. */
    public static Bindings bindings(Route route, Bindings client, Instant transactionTime, Instant statementTime) {
        List<Bindings.Parameter> parameters = new ArrayList<>(route.parameters().size());
        for (RouteParameter parameter : route.parameters()) {
            parameters.add(parameter(parameter, client, transactionTime, statementTime, RouteCalls::outsideTree));
        }
        return new Bindings(parameters, client.resultFormats());
    }

    /** Returns the value of one of the client's parameters, or of one of the router's times. */
    public static Bindings.Parameter parameter(RouteParameter parameter, ExecutionContext context) {
        return parameter(parameter, context, RouteCalls::outsideTree);
    }

    private static Bindings.Parameter outsideTree(RouteParameter parameter) {
        throw new IllegalArgumentException("only an operator tree has a value for " + parameter.describe());
    }

    static List<Bindings.Parameter> parameters(
            Route route, ExecutionContext context, Function<RouteParameter, Bindings.Parameter> ofTree) {
        return route.verbatim()
                ? context.bindings().parameters()
                : route.parameters().stream()
                        .map(parameter -> parameter(parameter, context, ofTree))
                        .toList();
    }

    private static Bindings.Parameter parameter(
            RouteParameter parameter, ExecutionContext context, Function<RouteParameter, Bindings.Parameter> ofTree) {
        if (parameter instanceof RouteParameter.SessionValue value) {
            return Bindings.Parameter.text(value.type(), context.sessionValue(value.function()));
        }
        EvalContext clock = context.evaluation();
        return parameter(parameter, context.bindings(), clock.transactionTime(), clock.statementTime(), ofTree);
    }

    private static Bindings.Parameter parameter(
            RouteParameter parameter,
            Bindings bindings,
            Instant transactionTime,
            Instant statementTime,
            Function<RouteParameter, Bindings.Parameter> ofTree) {
        return switch (parameter) {
            case RouteParameter.Client client -> {
                Bindings.Parameter given = bindings.parameters().get(client.index());
                yield new Bindings.Parameter(
                        client.type() == 0 ? given.type() : client.type(), given.format(), given.value());
            }
            case RouteParameter.TransactionTime time -> time(transactionTime);
            case RouteParameter.StatementTime time -> time(statementTime);
            case RouteParameter.SessionValue value -> ofTree.apply(value);
            case RouteParameter.Computed computed -> ofTree.apply(computed);
            case RouteParameter.Setting setting -> ofTree.apply(setting);
            case RouteParameter.Permit permit -> ofTree.apply(permit);
            case RouteParameter.InputColumn column -> ofTree.apply(column);
            case RouteParameter.InputRows rows -> ofTree.apply(rows);
        };
    }

    private static Bindings.Parameter time(Instant instant) {
        return new Bindings.Parameter(
                Oid.TIMESTAMPTZ, Format.BINARY, Types.get(Oid.TIMESTAMPTZ).encode(Calendar.toMicros(instant)));
    }

    /** Returns a read of a route on one shard. */
    public static ShardCall call(Route route, ShardId shard, Bindings bindings, ExecutionContext context) {
        List<Bindings.Parameter> parameters = bindings.parameters().stream()
                .map(parameter -> EmbeddedOids.toShard(shard, parameter, context))
                .toList();
        return ShardCall.read(shard, route.sql(), new Bindings(parameters, bindings.resultFormats()))
                .withIf(route.verbatim(), ShardCall.Trait.VERBATIM);
    }
}
