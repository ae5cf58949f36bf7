package dev.neki.server.engine.write;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.write.ConflictUpdate;
import dev.neki.planner.plan.write.Stage;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.RowLiteral;
import dev.neki.server.engine.trigger.TriggerQueue;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs the {@link ConflictUpdate} for each proposed row that the shard has neither inserted nor skipped. */
final class ConflictUpdater {
    private static final String TAKE =
            "SELECT pg_catalog.current_setting('%s', true), pg_catalog.set_config('%1$s', '', true)"
                    .formatted(ConflictUpdate.SETTING);

    private final BatchCalls calls;
    private final RowQueries queries;
    private final ConflictUpdate plan;
    private final @Nullable TriggerQueue triggers;
    private long updated;

    ConflictUpdater(BatchCalls calls, RowQueries queries, ConflictUpdate plan, @Nullable TriggerQueue triggers) {
        Stage.RowByRow stage = plan.update();
        RouterPolicies policies = stage.policies() == null
                ? null
                : new RouterPolicies(
                        stage.table(),
                        stage.policies(),
                        calls.context(),
                        queries.over(stage.write().source()));
        this.calls = new BatchCalls(calls.context(), policies);
        this.queries = queries;
        this.plan = plan;
        this.triggers = triggers;
    }

    static PostgresException affectedTwice() {
        return Diagnostic.error("21000", "ON CONFLICT DO UPDATE command cannot affect row a second time")
                .withHint(
                        "Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")
                .toException();
    }

    /** Call it after the last row. */
    void finish() {
        if (calls.policies() != null) {
            calls.policies().finish();
        }
    }

    /** Returns how many rows it has updated. Takes the shards that the insert has gone to, of which the first counts. */
    long update(List<ShardId> shards, StageOutput output) {
        String note = calls.context()
                .shards()
                .runAll(shards.stream()
                        .map(shard -> ShardCall.read(shard, TAKE, Bindings.NONE).with(ShardCall.Trait.DRAINED))
                        .toList())
                .getFirst()
                .text()
                .getFirst()
                .getFirst();
        if (note == null || note.isEmpty()) {
            return 0;
        }
        List<@Nullable String> fields = RowLiteral.parse(note);
        String address = requireNonNull(fields.getFirst());
        if (output.stored().contains(new StageOutput.StoredRow(shards.getFirst(), address))) {
            throw affectedTwice();
        }
        Stage.RowByRow stage = plan.update();

        RowBuffer row = queries.run(stage.write().source(), plan.input(), fields);
        if (row.size() == 0) {
            return 0;
        }
        if (updated++ > 0 && stage.oneRowOnly() != null) {
            throw RowByRowWriter.secondRow(stage);
        }
        ChangeWriter writer = new ChangeWriter(calls, stage.write(), output);
        new SingleRowWriter(calls, stage, writer, triggers, row).write(proposed -> {});
        StageOutput.StoredRow stored = writer.latest();
        if (stored != null
                && !Objects.equals(
                        RowLiteral.parse(stored.address()).getFirst(),
                        RowLiteral.parse(address).getFirst())) {
            throw Diagnostic.error(SqlState.FEATURE_NOT_SUPPORTED, "invalid ON UPDATE specification")
                    .withDetail("The result tuple would appear in a different partition than the original tuple.")
                    .toException();
        }
        return writer.count();
    }
}
