/**
 * Finds what a statement does indirectly, in functions, triggers, policies, defaults and DO blocks. All of those run
 * on one shard and see only its rows, so {@link dev.neki.planner.footprint.Footprint#hosts} says where they may.
 *
 * <p>Code is bound with its variables typed, so that casts, operators, domain checks and field notation are calls like any
 * other, and every branch counts as taken. Shard keys are followed from a row or an argument through variables, joins and
 * calls. Whatever does not bind falls to an upper bound, in which a name counts for all that it could mean.
 */
@NullMarked
package dev.neki.planner.footprint;

import org.jspecify.annotations.NullMarked;
