package dev.neki.planner.write;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification.OnConflict;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.route.Locality;
import dev.neki.planner.route.RouterCalls;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites an ON CONFLICT clause for the shard's statement. The clause can see only the existing row and EXCLUDED, so
 * the source computes its uncorrelated subqueries, and what needs other shards otherwise is refused.
 */
record ConflictClause(WriteContext context, WriteTarget target, BatchValues batch) {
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

    OnConflict localize(OnConflict clause) {
        List<Write> writes = clause.writes().stream()
                .map(write -> new Write(write.target(), localize(write.value(), clause)))
                .toList();
        return new OnConflict(
                clause.constraint(),
                clause.arbiter(),
                clause.arbiterCondition(),
                clause.excluded(),
                writes,
                localize(clause.condition(), clause));
    }

    private Scalar localize(Scalar value, OnConflict clause) {
        if (RouterCalls.usesSequence(value)
                || context.needsSnapshotOfStart(value)
                || !context.runsOnEach(
                        context.boundFootprints().of(value), target.placement().shards())
                || (target.isReference() && !(value instanceof Scalar.Default) && Scalars.isVolatile(value))) {
            throw new RefusalException(
                    "ON CONFLICT DO UPDATE on \"" + target.relation().name()
                            + "\" calls a sequence, or a function that its shards would each answer differently",
                    "Compute the value in the row to insert, and assign it from EXCLUDED.");
        }
        if (!(value instanceof Subquery subquery)) {
            return value.map(child -> localize(child, clause));
        }
        if (Trees.freeColumns(subquery).isEmpty()) {
            // The clause cannot name the batch's current row. All rows have the same value, so it reads the first.
            Column sent = batch.send(subquery);
            Rel first = new Rel.Limit(batch.input(), Scalar.Constant.of("1", SqlType.BIGINT), null, List.of());
            return new Subquery.Single(first, sent);
        }
        Map<Column, Column> sameRow = new HashMap<>();
        // By a global index, the existing row may be on another shard than the proposed row's key says.
        boolean sameShard = new Arbiters(context, target, clause).isEmpty();
        clause.excluded()
                .forEach(each -> target.findColumn(each.number())
                        .filter(own -> sameShard || !target.placement().isKeyColumn(own.name()))
                        .ifPresent(own -> sameRow.put(each.column(), own)));
        boolean readsOtherKey = Trees.freeColumns(subquery).stream()
                .anyMatch(column ->
                        !sameRow.containsKey(column) && !target.scan().outputs().contains(column));
        Locality locality = context.locality(Rel.Project.adding(
                target.scan(), List.of(context.ids().assign("value", Trees.substitute(subquery, sameRow)))));
        if (readsOtherKey
                || WriteTrees.readsStage(subquery.query())
                || !(target.isSharded()
                        ? locality.isRoutable()
                        : locality.wholeOn().containsAll(target.placement().shards()))) {
            throw new RefusalException(
                    "a correlated subquery in ON CONFLICT DO UPDATE cannot read rows of other shards",
                    "Compute the value in the row to insert, and assign it from EXCLUDED.");
        }
        return subquery;
    }
}
