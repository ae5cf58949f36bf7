package dev.neki.server.engine.query;

import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.constraint.GlobalLookups;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The routes that depend on no other operator's rows. They open together when the statement starts, and so share its
 * snapshot.
 */
final class EarlyRoutes {
    private final List<FetchSource> routes = new ArrayList<>();

    void add(FetchSource route) {
        routes.add(route);
    }

    /**
     * Opens the routes. Those with a global index go only to the shards that it names, unless its entries change
     * meanwhile.
     *
     * @param carriesHiddenRows whether some routes read as another role, in which case the client may not use the indexes
     */
    void open(ExecutionContext context, boolean carriesHiddenRows) {
        List<FetchSource> indexed = routes.stream()
                .filter(route -> !carriesHiddenRows && route.selector() instanceof ShardSelector.ByGlobalKey)
                .toList();
        ShardSelector all = new ShardSelector.Union(
                indexed.stream().map(FetchSource::selector).toList());
        GlobalLookups lookups = indexed.isEmpty()
                ? null
                : GlobalLookups.of(all, Effects.NONE, context).orElse(null);
        if (lookups == null
                || !open(
                        route -> indexed.contains(route) ? lookups.shards(route.selector()) : route.shards(),
                        lookups::open)) {
            open(FetchSource::shards, context.shards()::openTogether);
        }
    }

    private boolean open(
            Function<FetchSource, List<ShardId>> shards, Function<List<ShardCall>, @Nullable List<ShardRows>> opener) {
        List<List<ShardCall>> calls =
                routes.stream().map(route -> route.calls(shards.apply(route))).toList();
        List<ShardRows> streams =
                opener.apply(calls.stream().flatMap(List::stream).toList());
        if (streams == null) {
            return false;
        }
        int next = 0;
        for (int index = 0; index < calls.size(); index++) {
            routes.get(index).read(streams.subList(next, next + calls.get(index).size()));
            next += calls.get(index).size();
        }
        return true;
    }
}
