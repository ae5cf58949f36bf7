/**
 * Sends reads to replicas for a session that asks for it, and falls back to the primary when a replica cannot serve one.
 */
@NullMarked
package dev.neki.server.coordinator.replica;

import org.jspecify.annotations.NullMarked;
