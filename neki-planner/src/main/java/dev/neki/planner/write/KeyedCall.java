package dev.neki.planner.write;

import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.read.PlanContext;
import dev.neki.planner.route.RouterCalls;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends a query that only calls a function to the shard of one of its arguments.
 *
 * <pre>
 * SELECT add_points($1, 10)    =>    Route by $1
 * </pre>
 *
 * Valid where the function uses sharded tables only for that shard key.
 */
public final class KeyedCall {
    private final WriteContext context;

    public KeyedCall(PlanContext context) {
        this.context = new WriteContext(context);
    }

    /** Returns the route, which falls back on another plan if the argument does not come down to one shard. */
    public Optional<Plan> plan(BoundStatement statement, String text, Function<Effects, Plan> fallback) {
        Rel root = statement.root();
        List<Scalar.Call> calls = WriteTrees.find(root, Scalar.Call.class).stream()
                .filter(call -> call.function().oid() != 0 && !call.function().isBuiltIn())
                .distinct()
                .toList();
        if (calls.size() != 1 || !Trees.scans(root).isEmpty() || WriteTrees.usesSequence(root)) {
            return Optional.empty();
        }
        Scalar.Call call = calls.getFirst();
        PgFunction function = context.catalog().function(call.function().oid());
        Footprints.Keyed keyed = context.footprints().keyed(function).orElse(null);
        if (keyed == null) {
            return Optional.empty();
        }
        WriteTarget target = context.target(context.binder().scan(keyed.table(), context.ids()));
        Rel rest = Trees.rewrite(
                root, node -> node.equals(call) ? new Scalar.Row(call.arguments(), List.of(), call.type()) : node);
        Scalar key = argument(call, function, keyed.input());
        if (key == null
                || !context.locality(rest)
                        .hosts()
                        .containsAll(target.placement().shards())) {
            return Optional.empty();
        }
        ShardSelector shard = new Pushdown(context, target, List.of()).shardOf(List.of(key));
        Route route = RouterCalls.readsClock(root)
                ? context.route(root, statement.outputs(), statement.names(), shard)
                : Route.verbatim(text, shard);
        Effects effects = context.effects(root);
        return Optional.of(new RoutePlan(route, fallback.apply(effects), effects));
    }

    private static @Nullable Scalar argument(Scalar.Call call, PgFunction function, int input) {
        List<String> names = call.notation().names();
        int positional = call.arguments().size() - names.size();
        if (input < positional) {
            return call.arguments().get(input);
        }
        int named = names.isEmpty() ? -1 : names.indexOf(function.inputNames().get(input));
        return named < 0 ? null : call.arguments().get(positional + named);
    }
}
