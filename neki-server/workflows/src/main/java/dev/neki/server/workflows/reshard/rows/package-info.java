/**
 * Decides which rows must move, reads them, routes them to the shadow tables, and verifies the result by checksum.
 */
@NullMarked
package dev.neki.server.workflows.reshard.rows;

import org.jspecify.annotations.NullMarked;
