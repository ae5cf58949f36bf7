/**
 * Detects and breaks deadlocks that span shards, and orders the writes that keep causing them.
 */
@NullMarked
package dev.neki.server.coordinator.deadlock;

import org.jspecify.annotations.NullMarked;
