/**
 * Plans INSERT, UPDATE, DELETE and MERGE. A write that each shard can do on its own rows is a route. Any other is a
 * {@link dev.neki.planner.plan.write.StagedWrite}: a read gives the rows to change and their new values, and the shards get
 * them back as bound arrays.
 */
@NullMarked
package dev.neki.planner.write;

import org.jspecify.annotations.NullMarked;
