/** Each database's schema as the router knows it: the {@code __neki} objects on the shards, the cached catalog and topology, and the epoch that a change of either starts. */
@NullMarked
package dev.neki.server.engine.schema;

import org.jspecify.annotations.NullMarked;
