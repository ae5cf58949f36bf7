package dev.neki.server.engine.write;

import dev.neki.eval.row.RowSource;
import dev.neki.planner.plan.write.Change;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.server.engine.context.Refusals;
import dev.neki.server.engine.trigger.TriggerQueue;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Applies the changes of one {@link Stage.Keyed} to the rows of its source, a batch at a time. */
final class KeyedWriter {
    private final BatchCalls calls;
    private final Stage.Keyed stage;
    private final ChangeWriter writer;
    private final OneShotWrite oneShot;
    private final @Nullable TriggerQueue triggers;
    private final RepeatedRows repeats;
    private final Set<List<ByteBuffer>> proposed = new HashSet<>();

    private boolean sent;

    KeyedWriter(
            BatchCalls calls,
            Stage.Keyed stage,
            StageOutput output,
            OneShotWrite oneShot,
            @Nullable TriggerQueue triggers) {
        this.triggers = triggers;
        this.oneShot = oneShot;
        this.calls = calls;
        this.stage = stage;
        this.writer = new ChangeWriter(calls, stage, output);
        this.repeats = new RepeatedRows(stage.existing());
    }

    /** Writes the rows, which are locked already, and returns how many the statement has affected. */
    long write(RowSource source) {
        StageBatches.forEach(source, repeats::isFirst, this::write);
        if (!sent) {
            stage.changes().forEach(writer::sendEmpty);
        }
        return writer.count();
    }

    private void write(RowBuffer rows) {
        calls.context().checkCanceled();
        sent = true;
        Map<Integer, List<Integer>> byChange = StageBatches.all(rows).stream()
                .collect(Collectors.groupingBy(
                        index -> stage.choice() < 0 ? 0 : StageBatches.integer(rows.get(index), stage.choice()),
                        TreeMap::new,
                        Collectors.toList()));
        boolean more = rows.bytes() >= StageBatches.MAX_BYTES;
        refuseRepeats(rows, more);
        EarlyForeignKeyChecks.refusingViolations(more || byChange.size() > 1 ? stage.ownKeys() : Set.of(), () -> {
            byChange.forEach((change, chosen) ->
                    apply(stage.changes().get(change), rows, chosen, !more && byChange.size() == 1));
            return writer.count();
        });
    }

    /** ON CONFLICT DO UPDATE must not affect a row twice, but a shard can detect that only within one batch. */
    private void refuseRepeats(RowBuffer rows, boolean more) {
        if (stage.conflict().isEmpty() || (!more && proposed.isEmpty())) {
            return;
        }
        List<List<ByteBuffer>> keys = StageBatches.all(rows).stream()
                .filter(index -> stage.conflict().stream().noneMatch(rows.get(index)::isNull))
                .map(index -> stage.conflict().stream()
                        .map(field -> RowBuffer.field(rows.get(index), field))
                        .toList())
                .toList();
        if (keys.stream().anyMatch(proposed::contains)) {
            throw Refusals.toPostgres(
                    WriteRefusals.inSteps("two batches of this large INSERT propose the same key of \"" + stage.table()
                            + "\" to ON CONFLICT DO UPDATE"));
        }
        proposed.addAll(keys);
    }

    private void apply(Change change, RowBuffer rows, List<Integer> chosen, boolean isLast) {
        if (change.upsert() != null) {
            new UpsertWriter(calls, change, change.upsert(), parts -> writer.send(change, rows, parts, false, false))
                    .write(rows, chosen);
            return;
        }
        ExistingRows existing = stage.existing();
        boolean moved = change.move() != null
                && existing != null
                && new UpdatedRowMover(calls, change.move(), stage.table(), true)
                        .move(rows, chosen, existing.location(), change.destination());
        SortedMap<ShardId, List<Integer>> parts = StageBatches.split(rows, chosen, change.destination());
        if (triggers != null && existing == null) {
            triggers.expectInserts(StageBatches.inRowOrder(parts));
        }
        if (!(isLast && parts.size() > 1 && oneShot.suits(rows) && writer.tryAsOneShot(oneShot, change, rows, parts))) {
            writer.send(change, rows, parts, moved, isLast).run();
        }
    }
}
