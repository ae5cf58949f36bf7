package com.example.tracing;

import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Sidecar;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Traces a sidecar's conversations, and passes all else on. */
record TracedSidecar(String shard, Sidecar sidecar) implements Sidecar {
    @Override
    public Conversation open(EventLoop loop, long owner, Conversation.Listener listener) {
        return new TracedConversation(shard, sidecar.open(loop, owner, listener));
    }

    @Override
    public CompletableFuture<Void> ready() {
        return sidecar.ready();
    }

    @Override
    public CompletableFuture<Lease> enterToSnapshot(String database) {
        return sidecar.enterToSnapshot(database);
    }

    @Override
    public CompletableFuture<Lease> enterToCommit(String database, String transaction) {
        return sidecar.enterToCommit(database, transaction);
    }

    @Override
    public boolean admitsAtOnce() {
        return sidecar.admitsAtOnce();
    }

    @Override
    public CompletableFuture<Lease> enter(GateEntry entry) {
        return sidecar.enter(entry);
    }

    @Override
    public CompletableFuture<Lease> enterAtOnce(GateEntry entry) {
        return sidecar.enterAtOnce(entry);
    }

    @Override
    public CompletableFuture<Lease> announceEpochChange(String database) {
        return sidecar.announceEpochChange(database);
    }

    @Override
    public CompletableFuture<List<Backend>> backends() {
        return sidecar.backends();
    }

    @Override
    public CompletableFuture<List<Waiting>> waiters() {
        return sidecar.waiters();
    }

    @Override
    public CompletableFuture<Void> interrupt(long owner, boolean terminate) {
        return sidecar.interrupt(owner, terminate);
    }

    @Override
    public CompletableFuture<Void> pin(long owner) {
        return sidecar.pin(owner);
    }

    @Override
    public boolean isShared() {
        return sidecar.isShared();
    }

    @Override
    public CompletableFuture<List<PoolStatistics>> statistics() {
        return sidecar.statistics();
    }

    @Override
    public CompletableFuture<Void> closeIdle(String database) {
        return sidecar.closeIdle(database);
    }

    @Override
    public CompletableFuture<ServerState> state() {
        return sidecar.state();
    }

    @Override
    public CompletableFuture<ServerState> fence(Fence fence, long timeline, Duration patience) {
        return sidecar.fence(fence, timeline, patience);
    }

    @Override
    public void close() {
        sidecar.close();
    }
}
