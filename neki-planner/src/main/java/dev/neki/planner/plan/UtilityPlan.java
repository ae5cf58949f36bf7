package dev.neki.planner.plan;

import org.jspecify.annotations.Nullable;

/**
 * Any statement other than a query or a write: DDL, COPY, CALL, DO, EXPLAIN, or one about the session or its transaction. The router
 * chooses its steps when it runs it, so this tells only what can be known from the catalog.
 *
 * @param shards those that it may use. For a CALL or a DO whose code keeps to one shard key, that key's; otherwise all
 * @param query the plan of the query or the write that it runs or explains, as in CREATE TABLE AS, COPY and DECLARE
 */
public record UtilityPlan(ShardSelector shards, @Nullable Plan query, Effects effects) implements Plan {
    @Override
    public Explanation explanation() {
        Explanation own = Explanation.of("Utility Statement").with("Shards", shards.describe());
        return query == null ? own : own.withChild(query.explanation());
    }
}
