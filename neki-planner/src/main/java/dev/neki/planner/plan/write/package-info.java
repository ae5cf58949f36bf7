/**
 * The plans of writes that the shards cannot run as they are: a {@link dev.neki.planner.plan.write.StagedWrite} for
 * INSERT, UPDATE, DELETE and MERGE, and a {@link dev.neki.planner.plan.write.CopyPlan} for COPY FROM. They hold SQL for
 * the shards and operators for the router, which is all that an executor needs.
 */
@NullMarked
package dev.neki.planner.plan.write;

import org.jspecify.annotations.NullMarked;
