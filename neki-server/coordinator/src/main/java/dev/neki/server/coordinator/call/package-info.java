/**
 * How the engine sends SQL to shards: {@link dev.neki.server.coordinator.call.Shards} inside a client's transaction, and
 * {@link dev.neki.server.coordinator.call.InternalSql} outside it. The packages {@code transaction} and {@code
 * connection} implement them.
 */
@NullMarked
package dev.neki.server.coordinator.call;

import org.jspecify.annotations.NullMarked;
