/**
 * The servers of each shard as a router sees them: which is the primary, how far each replica is, and the way of a
 * request to the primary of the moment. Nothing here elects; it follows the promotions that others make.
 */
@NullMarked
package dev.neki.server.coordinator.primary;

import org.jspecify.annotations.NullMarked;
