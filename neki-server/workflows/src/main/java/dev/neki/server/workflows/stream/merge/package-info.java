/** Merges what the shards have logged between two cuts into the pgoutput messages that one Postgres would send. */
@NullMarked
package dev.neki.server.workflows.stream.merge;

import org.jspecify.annotations.NullMarked;
