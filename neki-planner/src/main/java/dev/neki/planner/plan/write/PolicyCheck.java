package dev.neki.planner.plan.write;

import dev.neki.planner.plan.Operator;
import org.jspecify.annotations.Nullable;

/**
 * Says that the router applies the row security policies of a write, in place of the shards.
 *
 * @param violation reads a source's row as the {@link dev.neki.planner.plan.Step.Supplied} with the id {@code input}. It
 *     gives NULL if the new row may be stored, and otherwise the name of the restrictive policy that it violates, or an
 *     empty one. Null if the write stores no row
 */
public record PolicyCheck(int input, @Nullable Operator violation) {}
