/**
 * Errors that Postgres reports before it runs a statement, and that binding does not need to find. The router leaves them to its shards.
 * A caller with no shards looks for them here.
 */
@NullMarked
package dev.neki.planner.check;

import org.jspecify.annotations.NullMarked;
