/**
 * Recognizes SQL that reads the time at which a transaction or a statement began. Each shard has its own such time, so
 * the router supplies one for all of them.
 */
@NullMarked
package dev.neki.planner.clock;

import org.jspecify.annotations.NullMarked;
