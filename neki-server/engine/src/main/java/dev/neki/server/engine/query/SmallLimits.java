package dev.neki.server.engine.query;

import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprTrees;
import dev.neki.eval.operator.Limit;
import dev.neki.planner.plan.Step;
import org.jspecify.annotations.Nullable;

/** Tells when it is cheaper to take all rows below a LIMIT at once than to fetch them as they are needed. */
final class SmallLimits {
    private static final long MAX_ROWS = 500;

    private SmallLimits() {}

    /** Whether the limit is small, and each shard of its input has been given it too. */
    static boolean boundsShards(Step.Limit limit, QueryRun run) {
        return limit.input().step() instanceof Step.Fetch fetch
                && fetch.route().limited()
                && isKnown(limit.count(), run)
                && isKnown(limit.offset(), run)
                && Limit.count(limit.count(), run.evaluation()) <= MAX_ROWS
                && Limit.offset(limit.offset(), run.evaluation()) <= MAX_ROWS;
    }

    /** Whether a bound has its value before the statement starts, as one that a subquery gives has not. */
    private static boolean isKnown(@Nullable Expr bound, QueryRun run) {
        return bound == null
                || (bound instanceof Expr.Parameter parameter
                        ? parameter.number() <= run.context().bindings().count()
                        : ExprTrees.children(bound).stream().allMatch(child -> isKnown(child, run)));
    }
}
