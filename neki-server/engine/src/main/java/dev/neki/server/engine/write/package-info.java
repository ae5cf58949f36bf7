/**
 * Runs writes that take more than one route: it reads the rows to change, locks them, and sends them to their shards in
 * batches. The transaction around it makes the whole statement atomic.
 */
@NullMarked
package dev.neki.server.engine.write;

import org.jspecify.annotations.NullMarked;
