package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.route.RouterCalls;
import java.util.function.Predicate;

/** Recognizes the filters and projections that a shard can compute for any part of the rows, given those rows alone. */
public final class RowWise {
    private RowWise() {}

    /** Whether this is such a node. It uses no table, and computing it for more rows than are wanted leaves no trace. */
    public static boolean isRowWise(Rel rel, Workspace workspace) {
        return (rel instanceof Rel.Filter || rel instanceof Rel.Project) && isSelfContained(rel, workspace);
    }

    /** Whether an expression may be computed for any row, and gives the same each time. */
    public static boolean cannotFail(Scalar value) {
        return Harmless.isHarmless(value) && !Scalars.isVolatile(value);
    }

    /** Whether a node's expressions use no table and leave no trace. */
    public static boolean isSelfContained(Rel rel, Workspace workspace) {
        Footprint hidden = workspace.boundFootprints().of(rel);
        return hidden.reads().isEmpty()
                && !hidden.mayWrite()
                && !hidden.has(Footprint.Trait.ADVISORY_LOCKS)
                && rel.scalars().stream()
                        .noneMatch(scalar -> Scalars.any(
                                scalar,
                                part -> part instanceof Subquery
                                        || RouterCalls.usesSequence(part)
                                        || workspace.localities().leavesTrace(part)));
    }

    /** Whether the subtree is one or more such nodes over a leaf that passes the test. */
    public static boolean isChain(Rel rel, Predicate<Rel> isLeaf, Workspace workspace) {
        return isRowWise(rel, workspace)
                && (isLeaf.test(rel.inputs().getFirst()) || isChain(rel.inputs().getFirst(), isLeaf, workspace));
    }

    static boolean isOverForeignScan(Rel rel, Workspace workspace) {
        return isChain(rel, leaf -> leaf instanceof Rel.Scan scan && scan.isForeign(), workspace);
    }
}
