/**
 * COPY. On the way in, the client's bytes are cut into rows, given the defaults that no shard can compute, and
 * forwarded by key to a COPY on each shard, which does all the parsing and checking. On the way out, the rows of a
 * planned query are written in COPY's formats.
 */
@NullMarked
package dev.neki.server.engine.copy;

import org.jspecify.annotations.NullMarked;
