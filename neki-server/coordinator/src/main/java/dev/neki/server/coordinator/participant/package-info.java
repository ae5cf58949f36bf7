/**
 * The shards that take part in a session's transaction: how one joins late, its savepoints and local settings, and how
 * it rolls back.
 */
@NullMarked
package dev.neki.server.coordinator.participant;

import org.jspecify.annotations.NullMarked;
