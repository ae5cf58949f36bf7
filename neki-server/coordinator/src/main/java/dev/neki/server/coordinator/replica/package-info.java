/** Sends reads to replicas for a session that asks for it, and gives back to the primary those that they cannot answer. */
@NullMarked
package dev.neki.server.coordinator.replica;

import org.jspecify.annotations.NullMarked;
