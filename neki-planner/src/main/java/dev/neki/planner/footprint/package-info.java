/**
 * Finds what a statement does indirectly, in functions, triggers, policies, defaults and DO blocks. All of those run
 * on one shard and see only its rows, so {@link dev.neki.planner.footprint.Footprint#hosts} says where they may.
 *
 * <p>Bodies are read as syntax, not bound. A name counts for everything that it could mean, and every branch for taken.
 */
@NullMarked
package dev.neki.planner.footprint;

import org.jspecify.annotations.NullMarked;
