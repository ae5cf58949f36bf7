/**
 * Decides which servers a router may use. A server must be the shard that it is taken for, give the same answers as the
 * authoritative shard would, and, if it has been promoted, have every commit that was acknowledged.
 */
@NullMarked
package dev.neki.server.workflows.admission;

import org.jspecify.annotations.NullMarked;
