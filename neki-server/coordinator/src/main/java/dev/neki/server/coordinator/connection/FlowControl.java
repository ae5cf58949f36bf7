package dev.neki.server.coordinator.connection;

/** Stops reading from a shard while the client is behind, which slows the shard. Call it on the event loop. */
public interface FlowControl {
    void pause();

    void resume();
}
