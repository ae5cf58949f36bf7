package dev.neki.planner.read;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.rewrite.PruneColumns;
import dev.neki.planner.rewrite.Workspace;
import dev.neki.planner.route.RouterCalls;
import dev.neki.planner.route.ShardOids;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Cuts out the part of a query that one shard finishes at level 3. Each subtree below it that a route or the router can
 * run alone becomes an input. A table read always can, so what is left needs no other shard.
 */
final class Fragment {
    private final Placements placements;
    private final Workspace workspace;
    private final Obstacles obstacles;
    private final ShardId shard;
    private final Set<Scalar> shardOids = new HashSet<>();
    private final Map<Rel.Input, Rel> sources = new HashMap<>();
    private boolean goesInPieces;

    Fragment(PlanContext context, Obstacles obstacles, ShardId shard) {
        this.placements = context.placements();
        this.workspace = context.workspace();
        this.obstacles = obstacles;
        this.shard = shard;
    }

    /** Returns the tree with inputs in place of what the shard does not have. */
    Rel cut(Rel root, Collection<Column> needed) {
        Trees.scans(root).stream()
                .filter(scan -> !workspace.localities().of(scan).wholeOn().equals(List.of(shard)))
                .flatMap(scan -> scan.outputs().stream())
                .filter(ShardOids::isTableOid)
                .forEach(shardOids::add);
        goesInPieces = obstacles.goesInPieces(root);
        Rel fragment = inside(root, needed);
        if (!workspace.localities().of(fragment).wholeOn().contains(shard)) {
            throw new RefusalException(
                    "a function, a policy or a table sample in this query needs a table that is not on the shard where it runs",
                    "Make the tables that it reads reference tables, with __neki.reference_table.");
        }
        return fragment;
    }

    /** Returns the subtree behind each input that {@link #cut} has made. */
    Map<Rel.Input, Rel> sources() {
        return sources;
    }

    private Rel inside(Rel rel, Collection<Column> needed) {
        refuseUnmovable(rel);
        Set<Column> below = PruneColumns.neededBelow(rel, needed);
        return new ForeignLowering(workspace)
                .withOfferedBelow(rel)
                .map(
                        input -> below(input, below, Trees.isClosed(rel) && obstacles.goesInPieces(rel)),
                        this::inSubqueries);
    }

    private Scalar inSubqueries(Scalar scalar) {
        Scalar mapped = scalar.map(this::inSubqueries);
        return mapped instanceof Subquery subquery
                ? subquery.withQuery(below(subquery.query(), PruneColumns.neededBy(subquery), false))
                : mapped;
    }

    private Rel below(Rel rel, Collection<Column> needed, boolean chainGoesOn) {
        if (!Trees.isClosed(rel)) {
            return inside(rel, needed);
        }
        if (workspace.localities().of(rel).wholeOn().contains(shard)
                && (!workspace.sideQueries().bindsEarly()
                        || !workspace.localities().readsTables(rel))) {
            return rel;
        }
        List<Column> columns = rel.outputs().stream().filter(needed::contains).toList();
        if ((obstacles.of(rel).isPresent() && !isThinnedInPieces(rel, chainGoesOn))
                || !columns.stream()
                        .allMatch(column -> workspace.translator().types().canSend(column.type()))) {
            return inside(rel, needed);
        }
        Rel.Input input = new Rel.Input(workspace.ids().next(), columns);
        sources.put(input, rel);
        return input;
    }

    /** A filter or a grouping that goes in pieces runs by itself first, so that only the rows that it gives count towards the budget. */
    private boolean isThinnedInPieces(Rel rel, boolean chainGoesOn) {
        boolean thins = rel instanceof Rel.Filter
                ? !chainGoesOn
                : (rel instanceof Rel.Aggregate || rel instanceof Rel.Distinct) && !goesInPieces;
        return thins && obstacles.goesInPieces(rel);
    }

    private void refuseUnmovable(Rel rel) {
        Footprint code = workspace.boundFootprints().of(rel);
        code.obstacle(placements).ifPresent(obstacle -> {
            String culprit = rel instanceof Rel.Scan scan
                    ? "a policy of table \"" + scan.table().name() + "\" "
                    : "a function in this query ";
            if (code.isPartial(placements)) {
                throw new RefusalException(
                        culprit + obstacle,
                        "An operator can ask each shard in turn, after SET __neki.shard to its name.");
            }
            throw new RefusalException(
                    culprit + obstacle,
                    "Functions and policies run on one shard and see only its rows. Write the query in the statement itself or in a SQL function of one SELECT, or pass the function its shard key as a constant, a parameter or a key column.");
        });
        if (rel instanceof Rel.Lock lock
                && Trees.lockedScans(lock).stream()
                        .anyMatch(scan ->
                                !workspace.localities().of(scan).wholeOn().contains(shard))) {
            throw new RefusalException(
                    "a correlated subquery cannot lock rows on other shards",
                    "Join by the shard key, or lock the rows in a statement of their own.");
        }
        if (rel.scalars().stream()
                .anyMatch(scalar -> !(scalar instanceof Column) && Scalars.any(scalar, shardOids::contains))) {
            throw new RefusalException(
                    "tableoid cannot be used here, because each shard numbers its tables itself",
                    "Select tableoid::regclass::text in a subquery, and use that.");
        }
        if (rel.scalars().stream().anyMatch(scalar -> Scalars.any(scalar, RouterCalls::usesSequence))) {
            throw new IllegalStateException("a call of a sequence function has been left to a shard");
        }
    }
}
