package dev.neki.server.engine.write;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;

/** Reads {@code session_replication_role} from a shard, since the router's own helpers change it there too. */
final class ReplicationRole {
    private static final String IS_REPLICA =
            "SELECT pg_catalog.current_setting('session_replication_role') OPERATOR(pg_catalog.=) 'replica'";

    private ReplicationRole() {}

    /** Whether ordinary triggers and rules are off. */
    static boolean isReplica(ExecutionContext context) {
        Shards shards = context.shards();
        ShardId any = shards.preferred(context.schema().topology().shards());
        return shards.run(ShardCall.read(any, IS_REPLICA, Bindings.NONE).with(ShardCall.Trait.DRAINED))
                .value()
                .equals("t");
    }
}
