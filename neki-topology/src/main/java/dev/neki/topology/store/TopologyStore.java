package dev.neki.topology.store;

import dev.neki.topology.PublishedTopology;
import dev.neki.topology.Topology;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Holds the published topology, whose epoch only grows. Any thread may call, and calls block. A failure to reach the
 * store is an {@code UncheckedIOException}, and a bad document an {@code InvalidTopologyException}.
 */
public interface TopologyStore {
    /** A running watch. After {@link #close} returns, the listener is not called again. */
    interface Watch extends AutoCloseable {
        @Override
        void close();
    }

    /** Returns what was last published, if anything was. */
    Optional<PublishedTopology> read();

    /** Stores a topology durably, unless one of the same or a later epoch is there. Returns whether it did. */
    boolean publish(PublishedTopology published);

    /**
     * Throws an {@code InvalidTopologyException} if the store cannot take a topology of this size, and stores nothing.
     * Call it before a change commits elsewhere. It works while the store is down.
     */
    default void requireRoomFor(Topology topology) {}

    /**
     * Calls the listener, on a thread of the store, with what is published now and then with later epochs. It may skip
     * an epoch that is soon replaced. The caller closes the watch.
     */
    Watch watch(Consumer<PublishedTopology> listener);
}
