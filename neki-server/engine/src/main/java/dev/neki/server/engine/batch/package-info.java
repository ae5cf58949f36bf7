/** Sends many rows to a shard in one statement, as array parameters that the statement unnests. */
@NullMarked
package dev.neki.server.engine.batch;

import org.jspecify.annotations.NullMarked;
