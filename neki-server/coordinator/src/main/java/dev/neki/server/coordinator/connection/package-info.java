/**
 * Requests to sidecars, below the level of a transaction: a session's ordered connection to a shard, the router's own
 * connections, and the bridge between event loops and the threads that wait for them.
 */
@NullMarked
package dev.neki.server.coordinator.connection;

import org.jspecify.annotations.NullMarked;
