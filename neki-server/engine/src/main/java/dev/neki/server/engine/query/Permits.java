package dev.neki.server.engine.query;

import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.topology.ShardId;
import java.util.List;

/**
 * Issues the permits with which a route calls {@code __neki.read_table}, and hides them and the rows read from the
 * client.
 */
final class Permits {
    /** Under any other value, a function of the client's finds the statement's parameters in its error context. */
    private static final String HIDE_PARAMETERS =
            "SELECT FROM pg_catalog.set_config('log_parameter_max_length_on_error', '0', true)";

    private Permits() {}

    static boolean areNeededBy(Route route) {
        return route.parameters().stream().anyMatch(RouteParameter.Permit.class::isInstance);
    }

    /** Prepares the shards that the statement uses, before any permit or hidden row goes to them. */
    static void hideParameters(List<ShardId> used, Shards shards) {
        shards.connect(used);
        shards.runAll(used.stream()
                .map(shard ->
                        ShardCall.read(shard, HIDE_PARAMETERS, Bindings.NONE).with(ShardCall.Trait.DRAINED))
                .toList());
    }
}
