package dev.neki.server.engine.context;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;

/** Who may change the cluster: superusers, and roles that have the privileges of {@code neki_operator}. */
public final class Operators {
    private static final String IS_OPERATOR = """
            SELECT EXISTS (SELECT FROM pg_catalog.pg_roles
                WHERE rolsuper AND rolname OPERATOR(pg_catalog.=) CURRENT_USER
                OR rolname OPERATOR(pg_catalog.=) 'neki_operator' AND pg_catalog.pg_has_role(oid, 'USAGE'))""";

    private Operators() {}

    /** Whether the current user is an operator. */
    public static boolean include(ExecutionContext context) {
        Topology topology = context.schema().topology();
        ShardId shard = context.internalSql().isServing(topology.authoritativeShard())
                ? topology.authoritativeShard()
                : context.shards().preferred(topology.shards());
        ShardCall call = ShardCall.read(shard, IS_OPERATOR, Bindings.NONE);
        return context.shards().run(call.with(ShardCall.Trait.DRAINED)).value().equals("t");
    }

    /** Throws 42501 unless the current user is an operator. The action follows "permission denied to". */
    public static void require(ExecutionContext context, String action) {
        if (!include(context)) {
            throw Diagnostic.error(SqlState.INSUFFICIENT_PRIVILEGE, "permission denied to " + action)
                    .withDetail("Only superusers and members of the role neki_operator may.")
                    .toException();
        }
    }
}
