package dev.neki.server.engine.ddl;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;

/**
 * Runs a TRUNCATE as a write. It changes nothing that a plan relies on, so it starts no epoch, and other sessions keep their plans.
 * Its own plan relies on where the tables are, so the shards check its epoch.
 */
final class Truncation {
    private Truncation() {}

    static ShardResult run(DdlPlan.Define plan, Broadcast shards, ExecutionContext context) {
        ShardResult result = context.shards()
                .run(ShardCall.script(shards.authoritative(), plan.sql())
                        .with(Trait.WRITES)
                        .withIf(plan.verbatim(), Trait.VERBATIM));
        // TRUNCATE takes its locks only after that check, and may have waited for a change of its tables.
        context.shards().run(ShardCall.script(shards.authoritative(), "SELECT").with(Trait.QUIET));
        if (!plan.authoritativeOnly()) {
            shards.rest(plan.sql(), Trait.WRITES);
        }
        return result;
    }
}
