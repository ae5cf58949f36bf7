package dev.neki.server.engine.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Issues the permits with which a route calls {@code __neki.read_table}, and hides them and the rows read from the
 * client.
 */
final class Permits {
    /**
     * Unless that setting is 0, a function of the client's finds the statement's parameters in its error context. The
     * result is what {@code pg_neki.transaction_start} returns.
     */
    private static final String PREPARE = """
            SELECT pg_catalog.extract('epoch', pg_catalog.transaction_timestamp())
            FROM pg_catalog.set_config('log_parameter_max_length_on_error', '0', true)""";

    private final Map<ShardId, String> transactionStarts = new HashMap<>();

    static boolean areNeededBy(Route route) {
        return route.parameters().stream().anyMatch(RouteParameter.Permit.class::isInstance);
    }

    /** Prepares the shards that the statement uses, before any permit or hidden row goes to them. */
    void prepare(List<ShardId> used, Shards shards) {
        shards.connect(used);
        List<ShardResult> results = shards.runAll(used.stream()
                .map(shard -> ShardCall.read(shard, PREPARE, Bindings.NONE).with(ShardCall.Trait.DRAINED))
                .toList());
        for (int index = 0; index < used.size(); index++) {
            transactionStarts.put(used.get(index), results.get(index).value());
        }
    }

    /**
     * Binds the permits among a route's parameters to a shard's transaction. Such a route also has the client's own
     * functions and views, which may come to call the helper with a permit from the shard's log.
     */
    Bindings on(ShardId shard, Bindings bindings) {
        if (!bindings.hasPermits()) {
            return bindings;
        }
        String start = requireNonNull(transactionStarts.get(shard), "the shard has not been prepared");
        List<Bindings.Parameter> parameters = bindings.parameters().stream()
                .map(parameter -> parameter.isPermit()
                        ? Bindings.Parameter.permit(start + " " + new String(requireNonNull(parameter.value()), UTF_8))
                        : parameter)
                .toList();
        return new Bindings(parameters, bindings.resultFormats());
    }
}
