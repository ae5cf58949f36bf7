package dev.neki.server.coordinator.participant;

import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.coordinator.connection.StatementMonitor;
import dev.neki.server.coordinator.permit.ShardKeys;
import io.netty.channel.EventLoop;

/**
 * What all parts of one session's transactions share.
 *
 * @param loop the thread of the session's conversations with sidecars
 * @param owner identifies the session in the whole cluster
 */
public record SessionContext(
        Sidecars sidecars,
        ShardKeys keys,
        EventLoop loop,
        long owner,
        TransactionClient client,
        StatementMonitor monitor,
        UsedTables tables) {}
