/**
 * Plans INSERT, UPDATE, DELETE, MERGE and COPY FROM. {@link dev.neki.planner.write.WritePlanner} is the entry.
 *
 * <p>A write that each shard can do on its own rows becomes a route ({@code Pushdown} decides that). Any other becomes
 * a {@link dev.neki.planner.plan.write.StagedWrite}: a query, called the <em>source</em>, finds the rows to change and
 * their new values. The router sends each shard its share of them, a <em>batch</em>, as arrays bound to a generated
 * statement. Those statements are built as bound trees, and printed by the package {@code sql}.
 */
@NullMarked
package dev.neki.planner.write;

import org.jspecify.annotations.NullMarked;
