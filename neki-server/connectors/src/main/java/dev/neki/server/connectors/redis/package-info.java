/** The connector {@code neki_redis}: the hashes whose keys have one prefix, as the rows of a table. */
@NullMarked
package dev.neki.server.connectors.redis;

import org.jspecify.annotations.NullMarked;
