package dev.neki.server.engine.write;

import dev.neki.eval.Format;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.query.RouteCalls;
import dev.neki.topology.ShardId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds the shard calls of a staged write. Each field of the chosen rows is bound as one array parameter.
 *
 * @param policies null if the shards apply the policies
 */
record BatchCalls(ExecutionContext context, @Nullable RouterPolicies policies) {
    private static final List<Format> BINARY = List.of(Format.BINARY);

    ShardCall read(ShardId shard, Route route, RowBuffer rows, List<Integer> chosen) {
        return call(shard, route, rows, chosen, BINARY);
    }

    ShardCall write(ShardId shard, Route route, RowBuffer rows, List<Integer> chosen) {
        return write(shard, route, rows, chosen, BINARY);
    }

    ShardCall write(ShardId shard, Route route, RowBuffer rows, List<Integer> chosen, List<Format> formats) {
        return call(shard, route, rows, chosen, formats).with(ShardCall.Trait.WRITES);
    }

    ShardResult run(ShardCall call) {
        return context.shards().run(call);
    }

    private ShardCall call(ShardId shard, Route route, RowBuffer rows, List<Integer> chosen, List<Format> formats) {
        List<Bindings.Parameter> parameters = route.parameters().stream()
                .map(parameter -> bind(parameter, rows, chosen))
                .toList();
        if (policies != null) {
            policies.passRowsOf(route.sql(), shard);
        }
        return RouteCalls.call(route, shard, new Bindings(parameters, formats), context)
                .with(ShardCall.Trait.DRAINED);
    }

    private Bindings.Parameter bind(RouteParameter parameter, RowBuffer rows, List<Integer> chosen) {
        if (parameter instanceof RouteParameter.InputColumn column) {
            return rows.array(chosen, column.field(), column.elementType()).toParameter(column.type());
        }
        return parameter instanceof RouteParameter.InputRows
                ? Bindings.Parameter.text(parameter.type(), Integer.toString(chosen.size()))
                : RouteCalls.parameter(parameter, context);
    }
}
