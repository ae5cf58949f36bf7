package dev.neki.server.engine.constraint;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Asks a unique global index where a row probably is, from the event loop. It reads outside the client's transaction, on one of
 * the router's own connections, so its answer is right only if the row is then found there.
 */
public record RowLocator(Sidecars sidecars, EventLoop loop, String database) {
    /** An index that is locked, or whose shard is slow, is left to the executor, which waits as the client has asked. */
    private static final Duration PATIENCE = Duration.ofMillis(100);

    /** Completes on the event loop, and never fails. It gives nothing unless exactly one entry has the hash. */
    public CompletableFuture<Optional<ShardId>> locate(GlobalIndex index, long hash) {
        String sql = "SELECT owner FROM __neki." + Quoting.identifier(index.id()) + " WHERE hash = $1::bigint LIMIT 2";
        return InternalConnections.queryWithin(
                        PATIENCE,
                        sidecars.of(index.entries().shardAt(hash)),
                        loop,
                        database,
                        sql,
                        Bindings.ofText(Long.toString(hash)))
                .thenApply(found -> found.filter(entries -> entries.text().size() == 1)
                        .map(entry -> index.shardOfRow(Long.parseLong(entry.value()))));
    }
}
