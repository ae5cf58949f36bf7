package dev.neki.server.engine.notification;

import dev.neki.server.coordinator.connection.DedicatedConnection;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.sidecar.Login;
import io.netty.channel.EventLoopGroup;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A router's shared listener for each database. Notifications pass through the authoritative shard alone. */
public final class SharedListeners {
    private final Coordinator coordinator;
    private final EventLoopGroup loops;
    private final Map<String, SharedListener> byDatabase = new ConcurrentHashMap<>();

    public SharedListeners(Coordinator coordinator, EventLoopGroup loops) {
        this.coordinator = coordinator;
        this.loops = loops;
    }

    public SharedListener of(String database) {
        return byDatabase.computeIfAbsent(
                database,
                absent -> new SharedListener(listener -> DedicatedConnection.open(
                        coordinator.sidecars().of(coordinator.authoritative()),
                        loops.next(),
                        new Login.Listening(database),
                        listener)));
    }
}
