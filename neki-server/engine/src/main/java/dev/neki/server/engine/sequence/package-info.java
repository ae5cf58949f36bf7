/**
 * {@code nextval}, {@code currval}, {@code lastval} and {@code setval} in the router. A sequence lives on the
 * authoritative shard, and each router fetches and caches blocks of its values.
 */
@NullMarked
package dev.neki.server.engine.sequence;

import org.jspecify.annotations.NullMarked;
