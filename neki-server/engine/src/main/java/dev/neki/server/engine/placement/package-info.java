/** Checks and changes which shard a table's rows are on. */
@NullMarked
package dev.neki.server.engine.placement;

import org.jspecify.annotations.NullMarked;
