package dev.neki.planner.write;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Stage;
import dev.neki.topology.KeyType;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Plans a {@link Stage.RowByRow}. Each row is a statement of its own on its shard, and the few things that could tell so
 * from the second row on make the stage refuse that row.
 */
record RowByRowStage(WriteContext context, Modification write, StageList stages, WritePolicies policies) {
    /** Takes the source, and what makes the stage for the part of it that is read at the start. */
    Stage plan(
            Rel.Project source,
            @Nullable MatchedRows rows,
            @Nullable ConflictUpdatePlanner conflicts,
            Function<Rel, Stage.Keyed> reading) {
        OwnWrites own = new OwnWrites(context, List.of(write));
        SourceSplit late = new SourceSplit(context, own, source);

        Rel start = late.atStart();
        Stage.Keyed keyed = reading.apply(start);
        Relation table = context.target(write.target()).relation();
        boolean follows = stages.hasWritten(table);
        Route recheck = rows == null || (follows && !(write instanceof Modification.Merge)) ? null : rows.recheck();
        own.changed().forEach(changed -> stages.wrote(changed, false));
        late.footprint().writes().forEach(changed -> stages.wrote(changed, false));
        return new Stage.RowByRow(
                keyed,
                table,
                verb(),
                late.plan(start.outputs(), stages),
                policies.areCheckedInRouter() ? policies.plan(start.outputs(), keyed, stages) : null,
                recheck,
                follows,
                conflicts == null ? null : conflicts.plan(stages),
                List.of(),
                oneRowOnly(keyed, own, late));
    }

    private String verb() {
        return write instanceof Modification.Update
                ? "updated"
                : write instanceof Modification.Delete ? "deleted" : "updated or deleted";
    }

    private @Nullable String oneRowOnly(Stage.Keyed keyed, OwnWrites own, SourceSplit late) {
        WriteTarget target = context.target(write.target());
        if (late.leavesObservers()) {
            return "a volatile function inside a join or a subquery would not see the rows before";
        }
        Set<Relation> byActions = new Triggers(context, write)
                .changedAtOnce().stream()
                        .flatMap(table -> context.catalog().withDescendants(table).stream())
                        .collect(Collectors.toSet());
        if (!byActions.isEmpty()
                && (byActions.contains(target.relation())
                        || OwnWrites.uses(own.beforeRows().and(late.footprint()), byActions))) {
            return "the action of a foreign key would change rows too early, which the statement or its code uses";
        }
        Triggers triggers = new Triggers(context, write);
        if (context.seesWrites(triggers.onShards(triggers.changed().getFirst()))) {
            return "a policy or a constraint would see the rows before";
        }
        if (write instanceof Modification.Insert insert
                && insert.onConflict() != null
                && !ConflictUpdatePlanner.splits(context, write)
                && !insert.onConflict().writes().isEmpty()) {
            if (keyed.conflict().isEmpty() || !conflictsByBytes(target, insert.onConflict())) {
                return "ON CONFLICT DO UPDATE could affect a row twice without the router's noticing";
            }
        }
        return null;
    }

    /** Whether two proposed rows affect the same row just if their conflict targets have the same bytes. */
    private boolean conflictsByBytes(WriteTarget target, Modification.OnConflict clause) {
        List<String> columns = ConflictClause.columns(target, clause);
        return clause.arbiterCondition().equals(Scalar.TRUE)
                && clause.arbiter().stream()
                        .allMatch(key ->
                                key.value() instanceof Column && key.options().isEmpty())
                && target.relation().uniqueIndexes().stream().noneMatch(Index::nullsNotDistinct)
                && clause.writes().stream()
                        .allMatch(each -> !columns.contains(each.target().name()) || Arbiters.isProposed(clause, each))
                && columns.stream()
                        .flatMap(name -> target.relation().column(name).stream())
                        .allMatch(this::isComparedByBytes);
    }

    private boolean isComparedByBytes(Attribute column) {
        PgType type = context.catalog().baseType(column.type());
        return context.placements()
                        .keyType(type)
                        .filter(known -> known != KeyType.CITEXT)
                        .isPresent()
                && !Set.of(Oid.NUMERIC, Oid.BPCHAR, Oid.FLOAT4, Oid.FLOAT8).contains(type.oid())
                && (column.collation() == 0
                        || context.catalog().collation(column.collation()).deterministic());
    }
}
