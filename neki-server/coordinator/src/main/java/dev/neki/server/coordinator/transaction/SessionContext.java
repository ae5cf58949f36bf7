package dev.neki.server.coordinator.transaction;

import io.netty.channel.EventLoop;

/**
 * What all parts of one session's transactions share.
 *
 * @param loop the thread of the session's conversations with sidecars
 * @param owner identifies the session in the whole cluster
 */
public record SessionContext(
        Sidecars sidecars, EventLoop loop, long owner, TransactionClient client, Monitor monitor) {}
