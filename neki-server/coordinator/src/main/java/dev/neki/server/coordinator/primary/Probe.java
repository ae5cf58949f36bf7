package dev.neki.server.coordinator.primary;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.ServerState;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** One request for a server's state. The outcome is reported to its shard. */
record Probe(Shard shard, Server server, long sentAt, CompletableFuture<ServerState> response) {
    private static final Duration TIMEOUT = Duration.ofSeconds(3);
    private static final Duration WHILE_HOLDING = Duration.ofMillis(50);
    private static final Duration AMONG_SEVERAL = Duration.ofMillis(200);
    private static final Duration ALONE = Duration.ofSeconds(2);

    static Probe send(Shard shard, Server server) {
        return new Probe(shard, server, System.nanoTime(), server.sidecar().state());
    }

    /** Completes when the server has responded, or has taken so long that it counts as down. It never fails. */
    CompletableFuture<Void> outcome() {
        return response.copy()
                .orTimeout(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .handle((state, failure) -> {
                    if (server.isRetired()) {
                        return null;
                    }
                    if (failure == null) {
                        shard.recordState(server, sentAt, state);
                    } else {
                        shard.failed(
                                server,
                                failure instanceof TimeoutException
                                        ? Diagnostic.error(
                                                SqlState.UNABLE_TO_CONNECT,
                                                server + " has not answered for " + TIMEOUT.toSeconds() + " s")
                                        : Failures.of(failure));
                    }
                    return null;
                });
    }

    /**
     * Keeps probing until the server is retired. A server that hangs gets no new probe until it has responded to the
     * last.
     */
    void repeat(EventLoop loop) {
        var unused = outcome().whenComplete((done, failure) -> {
            Duration pause = shard.isHolding() ? WHILE_HOLDING : shard.hasSeveralServers() ? AMONG_SEVERAL : ALONE;
            boolean late = !response.isDone();
            var unusedTimer = loop.schedule(
                    () -> {
                        if (!server.isRetired()) {
                            (late ? this : send(shard, server)).repeat(loop);
                        }
                    },
                    pause.toMillis(),
                    TimeUnit.MILLISECONDS);
        });
    }
}
