package dev.neki.server.engine.write;

import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.planner.plan.write.LateFields;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.server.engine.constraint.StatementKeys;
import dev.neki.server.engine.context.Refusals;
import dev.neki.server.engine.query.RowStore;
import dev.neki.server.engine.trigger.TriggerQueue;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Stage.RowByRow}: for each row of its source the late values, the write, the keys and the later stages. */
final class RowByRowWriter {
    private final BatchCalls calls;
    private final RowQueries queries;
    private final Stage.RowByRow stage;
    private final @Nullable TriggerQueue triggers;
    private final StatementKeys keys;
    private final RepeatedRows repeats;
    private final Set<List<ByteBuffer>> affectedKeys = new HashSet<>();

    private final @Nullable ConflictUpdater conflicts;
    private long started;

    /** Runs the write of one row with the place for what it returns, and then the stages that read that. */
    interface Turn {
        long run(ToLongFunction<StageOutput> write);
    }

    RowByRowWriter(
            BatchCalls calls,
            RowQueries queries,
            Stage.RowByRow stage,
            @Nullable TriggerQueue triggers,
            StatementKeys keys) {
        this.keys = keys;
        this.conflicts =
                stage.onConflict() == null ? null : new ConflictUpdater(calls, queries, stage.onConflict(), triggers);

        this.calls = calls;
        this.queries = queries;
        this.stage = stage;
        this.triggers = triggers;
        this.repeats = new RepeatedRows(stage.write().existing());
    }

    BatchCalls calls() {
        return calls;
    }

    /** Writes the rows, which are locked already, and returns how many the statement has affected. */
    long write(RowStore source, Turn turn) {
        refuseEqualRows(source);
        long count = 0;
        long left = source.rows();
        try (RowSource rows = source.open()) {
            for (RowReader reader = new RowReader(rows); reader.advance(); ) {
                RowBuffer row = complete(reader.row());
                boolean last = --left == 0;
                if (row != null && repeats.isFirst(row.get(0))) {
                    count += turn.run(output -> write(row, output, last));
                }
            }
        }
        if (conflicts != null) {
            conflicts.finish();
        }
        if (started == 0) {
            turn.run(output -> {
                stage.write().changes().forEach(new ChangeWriter(calls, stage.write(), output)::sendEmpty);
                return 0;
            });
        }
        if (calls.policies() != null) {
            calls.policies().finish();
        }
        return count;
    }

    /** The statement for the first of two equal rows of a reference table would change both. */
    private void refuseEqualRows(RowStore source) {
        ExistingRows existing = stage.write().existing();
        if (existing != null && existing.repeats() == ExistingRows.Repeats.REFUSED) {
            StageBatches.forEach(source.open(), new RepeatedRows(existing)::isFirst, batch -> {});
        }
    }

    /** Returns a source's row with its late fields, or null if a late condition rejects it. */
    private @Nullable RowBuffer complete(Row early) {
        RowBuffer row = new RowBuffer(early.width());
        row.add(early);
        LateFields late = stage.late();
        if (late == null) {
            return row;
        }
        RowBuffer values = queries.run(late.values(), late.input(), early);
        return values.size() == 0 ? null : row.patched(late.fields(), values.get(0));
    }

    private long write(RowBuffer row, StageOutput output, boolean last) {
        if (started++ > 0 && stage.oneRowOnly() != null) {
            throw secondRow(stage);
        }
        ChangeWriter writer = new ChangeWriter(calls, stage.write(), output);
        return EarlyForeignKeyChecks.refusingViolations(
                last ? Set.of() : stage.write().ownKeys(), () -> {
                    SingleRowWriter single = new SingleRowWriter(calls, stage, writer, triggers, row);
                    single.write(proposed -> refuseRepeat(proposed, writer.count() > 0));
                    long count = conflicts == null
                                    || writer.count() > 0
                                    || single.reached().isEmpty()
                            ? writer.count()
                            : conflicts.update(single.reached(), output);
                    keys.hold();
                    return count;
                });
    }

    static PostgresException secondRow(Stage.RowByRow stage) {
        return Refusals.toPostgres(WriteRefusals.inSteps(
                "\"" + stage.table().name() + "\" is written row by row, where " + stage.oneRowOnly()));
    }

    /** To its shard each row is a statement of its own, which may well update a row that an earlier one has written. */
    private void refuseRepeat(Row proposed, boolean affected) {
        List<Integer> fields = stage.write().conflict();
        if (fields.isEmpty() || fields.stream().anyMatch(proposed::isNull)) {
            return;
        }
        List<ByteBuffer> key =
                fields.stream().map(field -> RowBuffer.field(proposed, field)).toList();
        if (affected ? !affectedKeys.add(key) : affectedKeys.contains(key)) {
            throw ConflictUpdater.affectedTwice();
        }
    }
}
