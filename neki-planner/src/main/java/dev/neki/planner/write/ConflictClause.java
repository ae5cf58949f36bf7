package dev.neki.planner.write;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification.OnConflict;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.route.Locality;
import dev.neki.planner.route.RouterCalls;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether the shards can evaluate an ON CONFLICT clause. The {@link ConflictUpdatePlanner} takes one that needs more.
 */
record ConflictClause(WriteContext context, WriteTarget target) {
    /** Returns the columns that the conflict target of a DO UPDATE is made of. */
    static List<String> columns(WriteTarget target, @Nullable OnConflict clause) {
        if (clause == null || clause.writes().isEmpty()) {
            return List.of();
        }
        return clause.constraint() == null
                ? clause.arbiter().stream()
                        .flatMap(key -> Trees.freeColumns(key.value()).stream())
                        .map(Column::name)
                        .toList()
                : target.relation().indexes().stream()
                        .filter(index -> Objects.equals(clause.constraint(), index.constraint()))
                        .flatMap(index -> index.columns().stream())
                        .toList();
    }

    /** Returns the clause, or refuses it if the shards cannot evaluate it. */
    OnConflict forShards(OnConflict clause, WritePolicies policies) {
        Set<Relation> changed =
                context.isRowByRow() ? new OwnWrites(context, List.of(policies.write())).changed() : Set.of();
        if (!clause.writes().isEmpty() && (policies.areCheckedInRouter() || !runsOnShards(clause, changed))) {
            throw new RefusalException(
                    "ON CONFLICT DO UPDATE on \"" + target.relation().name()
                            + "\" needs the router, which cannot read the row that it conflicts with",
                    "Grant SELECT on the table, or compute the value in the row to insert and assign it from EXCLUDED.");
        }
        return clause;
    }

    /**
     * Whether a clause means the same on each shard.
     *
     * @param changed the tables that the statement may have changed when a shard gets the clause
     */
    boolean runsOnShards(OnConflict clause, Set<Relation> changed) {
        return !context.needsClientsOids(target, clause.condition())
                && clause.writes().stream().noneMatch(write -> context.needsClientsOids(target, write.value()))
                && runsOnShards(clause.condition(), clause, changed)
                && clause.writes().stream()
                        .allMatch(write -> runsOnShards(write.value(), clause, changed)
                                && Stream.ofNullable(write.target().path())
                                        .flatMap(path -> path.operands().stream())
                                        .allMatch(operand -> context.isLocalTo(target, operand)));
    }

    private boolean runsOnShards(Scalar value, OnConflict clause, Set<Relation> changed) {
        if (RouterCalls.usesSequence(value)
                || callsStableReader(value, changed)
                || !context.runsOnEach(
                        context.boundFootprints().of(value), target.placement().shards())
                || (target.isReference() && !(value instanceof Scalar.Default) && Scalars.isVolatile(value))) {
            return false;
        }
        if (!(value instanceof Subquery subquery)) {
            return value.children().stream().allMatch(child -> runsOnShards(child, clause, changed));
        }
        // Postgres runs an uncorrelated subquery once, and each shard would.
        if ((Trees.freeColumns(subquery).isEmpty() && Scalars.isVolatile(subquery))
                || WriteTrees.readsStage(subquery.query())
                || !WriteTrees.find(subquery.query(), Rel.CteScan.class).isEmpty()
                || Trees.any(subquery.query(), node -> callsStableReader(node, changed))
                || Trees.scans(subquery.query()).stream()
                        .map(scan -> context.target(scan).relation())
                        .anyMatch(table -> changed.contains(table) || context.hasWritten(table))) {
            return false;
        }
        Map<Column, Column> sameRow = new HashMap<>();
        // By a global index, the existing row may be on another shard than the proposed row's key says.
        boolean sameShard = new Arbiters(context, target, clause).isEmpty();
        // The existing row is then carried to the shard of its new key before the clause runs, away from the rows of
        // its old one.
        if (!sameShard
                && target.isRekeyedBy(clause.writes())
                && !Trees.scans(subquery.query()).stream()
                        .allMatch(scan -> context.target(scan).isReference())) {
            return false;
        }
        clause.excluded()
                .forEach(each -> target.findColumn(each.number())
                        .filter(own -> sameShard || !target.placement().isKeyColumn(own.name()))
                        .ifPresent(own -> sameRow.put(each.column(), own)));
        boolean readsOtherKey = Trees.freeColumns(subquery).stream()
                .anyMatch(column ->
                        !sameRow.containsKey(column) && !target.scan().outputs().contains(column));
        Locality locality = context.locality(Rel.Project.adding(
                target.scan(), List.of(context.ids().assign("value", Trees.substitute(subquery, sameRow)))));
        return !readsOtherKey
                && (target.isSharded()
                        ? locality.isRoutable()
                        : locality.wholeOn().containsAll(target.placement().shards()));
    }

    private boolean callsStableReader(Scalar node, Set<Relation> changed) {
        return context.needsSnapshotOfStart(node)
                || (!changed.isEmpty()
                        && Scalars.functions(node).stream()
                                .anyMatch(function -> function.volatility() != Volatility.VOLATILE
                                        && OwnWrites.uses(context.footprintOf(function), changed)));
    }
}
