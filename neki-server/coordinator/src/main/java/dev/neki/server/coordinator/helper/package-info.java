/**
 * Calls that a shard runs through the helper functions of {@code calls.sql}: under a snapshot that was taken earlier, or
 * with the rights of a role other than the session's.
 */
@NullMarked
package dev.neki.server.coordinator.helper;

import org.jspecify.annotations.NullMarked;
