/**
 * Runs the planner's operator trees: it picks each column's wire format, opens the routes in one snapshot, and puts the
 * evaluator's operators on top. {@link dev.neki.server.engine.query.QueryRunner} is the way in.
 */
@NullMarked
package dev.neki.server.engine.query;

import org.jspecify.annotations.NullMarked;
