/**
 * Consistent snapshots across shards, taken inside the sidecars' gates, and the limits that each isolation level puts on
 * a transaction.
 */
@NullMarked
package dev.neki.server.coordinator.snapshot;

import org.jspecify.annotations.NullMarked;
