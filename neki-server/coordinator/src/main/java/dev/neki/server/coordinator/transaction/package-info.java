/**
 * A client's transaction over many shards, as the engine uses it. The packages {@code participant}, {@code snapshot},
 * {@code stream} and {@code commit} do the work.
 */
@NullMarked
package dev.neki.server.coordinator.transaction;

import org.jspecify.annotations.NullMarked;
