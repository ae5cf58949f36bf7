/**
 * {@code nextval}, {@code currval}, {@code lastval} and {@code setval} in the router. A sequence lives on the
 * authoritative shard, from which each router draws blocks of values ahead of need.
 */
@NullMarked
package dev.neki.server.engine.sequence;

import org.jspecify.annotations.NullMarked;
