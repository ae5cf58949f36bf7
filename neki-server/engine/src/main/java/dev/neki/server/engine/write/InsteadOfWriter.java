package dev.neki.server.engine.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.row.RowWriter;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.write.Stage;
import dev.neki.server.engine.context.TriggerCall;
import dev.neki.server.engine.trigger.TriggerQueue;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs a view's INSTEAD OF triggers for the rows of a {@link Stage.InsteadOf}. */
record InsteadOfWriter(Stage.InsteadOf stage, RowQueries queries, TriggerQueue triggers, StageOutput output) {
    private static final int OLD = 0;
    private static final int NEW = 1;
    private static final int OPERATION = 2;

    /** Returns how many rows no trigger has skipped. It closes the source. */
    long write(RowSource source) {
        List<Trigger> firing = firing();
        long count = 0;
        try (source) {
            for (RowReader reader = new RowReader(source); reader.advance(); ) {
                Optional<String> row = fire(
                        firing,
                        Objects.requireNonNull(text(reader.row(), OPERATION)),
                        text(reader.row(), OLD),
                        text(reader.row(), NEW));
                if (row.isPresent()) {
                    count++;
                    keep(reader.row(), row.get());
                }
            }
        }
        return count;
    }

    private List<Trigger> firing() {
        boolean replica = ReplicationRole.isReplica(output.context());
        return stage.view().triggers().stream()
                .filter(trigger -> !replica && trigger.timing() == Trigger.Timing.INSTEAD)
                .toList();
    }

    /** Returns the row for RETURNING, which for a DELETE is the old one whatever the triggers return. */
    private Optional<String> fire(
            List<Trigger> firing, String operation, @Nullable String oldRow, @Nullable String proposed) {
        String newRow = proposed;
        for (Trigger trigger : firing) {
            if (!trigger.isFor(operation)) {
                continue;
            }
            Optional<String> returned = triggers.fire(new TriggerCall(
                    stage.view(), trigger, operation, output.context().frame().role(), oldRow, newRow, Map.of()));
            if (returned.isEmpty()) {
                return returned;
            }
            newRow = newRow == null ? null : returned.get();
        }
        return Optional.ofNullable(newRow == null ? oldRow : newRow);
    }

    private void keep(Row source, String returned) {
        Operator returning = stage.returning();
        if (returning == null) {
            return;
        }
        RowWriter writer = new RowWriter();
        writer.beginRow(source.width());
        writer.copyFields(source, OLD, NEW);
        writer.putField(returned.getBytes(UTF_8));
        writer.copyFields(source, NEW + 1, source.width());
        writer.endRow();
        RowBuffer row = new RowBuffer(source.width());
        row.add(writer.sink().toArray());
        queries.run(returning, stage.input(), row.get(0), output.formats())
                .batches()
                .forEach(output.store()::add);
    }

    private static @Nullable String text(Row row, int field) {
        return row.isNull(field) ? null : new String(row.bytes(), row.offset(field), row.length(field), UTF_8);
    }
}
