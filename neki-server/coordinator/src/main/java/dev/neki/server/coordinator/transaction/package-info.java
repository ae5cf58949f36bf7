/** A client's transaction over many shards: joining shards as they are needed, shared snapshots, the atomic commit, and the background work that ends what a crash or a deadlock has left. */
@NullMarked
package dev.neki.server.coordinator.transaction;

import org.jspecify.annotations.NullMarked;
