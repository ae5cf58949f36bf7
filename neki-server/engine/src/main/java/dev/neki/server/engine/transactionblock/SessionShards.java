package dev.neki.server.engine.transactionblock;

import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.topology.ShardId;

/** One session's ways to the shards: its own transaction, and the router's connections outside it. */
public record SessionShards(
        Coordinator coordinator, InternalSql internalSql, String database, Transaction transaction) {
    /** Returns the shard that supplies the schema, and holds what a session keeps on a connection. */
    public ShardId authoritative() {
        return coordinator.authoritative();
    }

    /** Returns the transaction, for calls of the router's own that are no part of a statement. */
    public Shards ownCalls() {
        return new StatementShards(transaction, StatementScope.UNPLANNED);
    }

    /** Returns the same for calls that have a role's rights. */
    public Shards callsAs(String role) {
        return new StatementShards(transaction, StatementScope.UNPLANNED.as(role));
    }
}
