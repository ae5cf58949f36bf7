/** The keys with which a router proves itself to the functions on a shard that have more rights than their caller. */
@NullMarked
package dev.neki.server.coordinator.permit;

import org.jspecify.annotations.NullMarked;
