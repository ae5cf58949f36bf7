package dev.neki.server.engine.write;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Change;
import dev.neki.planner.plan.write.Destination;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.planner.plan.write.Move;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.Refusals;
import dev.neki.server.engine.context.RowLiteral;
import dev.neki.server.engine.context.TriggerCall;
import dev.neki.server.engine.trigger.TriggerEvent;
import dev.neki.server.engine.trigger.TriggerQueue;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes one row, and runs its BEFORE ROW triggers in the router.
 *
 * <p>The shard gets the row's statement as it is. A trigger that the router has not run yet skips the row, and reports its
 * call. The router runs it, and sends the statement again with what all triggers have returned so far. So Postgres itself
 * picks the partition and the triggers, and evaluates WHEN. Each time, the row goes to the shard of its latest key.
 */
final class SingleRowWriter {
    private static final List<Integer> ONLY = List.of(0);

    private final BatchCalls calls;
    private final Stage.RowByRow stage;
    private final Change change;
    private final ChangeWriter writer;
    private final @Nullable TriggerQueue triggers;
    private final Map<TriggerCall, Optional<String>> answers = new LinkedHashMap<>();
    private final @Nullable ExistingRows existing;
    private final RowBuffer given;

    /** The row with what the triggers have made of the fields that place it. */
    private RowBuffer placed;

    private List<ShardId> reached = List.of();

    /** Ends an attempt that is not to take effect, and undoes it if it has a savepoint. */
    private static final class Interrupted extends RuntimeException {
        private static final long serialVersionUID = 1;

        /** The trigger that must run first, if there is one. */
        private final transient @Nullable TriggerCall call;

        Interrupted(@Nullable TriggerCall call) {
            super(null, null, false, false);
            this.call = call;
        }
    }

    SingleRowWriter(
            BatchCalls calls,
            Stage.RowByRow stage,
            ChangeWriter writer,
            @Nullable TriggerQueue triggers,
            RowBuffer row) {
        Stage.Keyed write = stage.write();
        ExistingRows rows = write.existing();
        this.calls = calls;
        this.stage = stage;
        this.change = write.changes().get(write.choice() < 0 ? 0 : StageBatches.integer(row.get(0), write.choice()));
        this.writer = writer;
        this.triggers = triggers;
        this.existing = rows == null || row.get(0).isNull(rows.width()) ? null : rows;
        this.given = row;
        this.placed = row.fields(0, row.width());
    }

    /**
     * Writes the row, unless a trigger skips it.
     *
     * @param proposed hears of the row once its BEFORE INSERT triggers have run
     */
    void write(Consumer<Row> proposed) {
        RouterPolicies policies = calls.policies();
        // Postgres checks policies between the triggers and the constraints. Only the write tells that no trigger is
        // left.
        boolean checksFirst = !hasTriggersBeforeRows();
        if (policies != null && checksFirst) {
            policies.checkNewRow(placed.get(0));
        }
        for (TriggerCall call = attempt(); call != null; call = attempt()) {
            if (call.operation().equals("UPDATE")) {
                proposed.accept(placed.get(0));
            }
            if (!answer(call)) {
                return;
            }
        }
        proposed.accept(placed.get(0));
        if (writer.count() == 0 && !answers.containsValue(Optional.empty())) {
            requireUnchanged();
        }
        if (policies != null && !checksFirst && (writer.count() > 0 || change.takesLocks())) {
            policies.checkNewRow(placed.get(0));
        }
    }

    /** Returns the shards on which the row's statement has run to its end, which are none if a trigger has skipped it. */
    List<ShardId> reached() {
        return reached;
    }

    /** Returns null once the statement has run to its end, and otherwise the trigger that must run first. */
    private @Nullable TriggerCall attempt() {
        calls.context().checkCanceled();
        try {
            if (change.upsert() != null) {
                new UpsertWriter(calls, change, change.upsert(), parts -> send(parts.firstKey(), false))
                        .write(placed, ONLY);
                return null;
            }
            ShardId shard = StageBatches.shardOf(placed.get(0), change.destination());
            if (existing != null && !shard.equals(StageBatches.shardOf(given.get(0), existing.location()))) {
                move(existing, shard);
            } else if (existing != null
                    && stage.table().kind() == Relation.Kind.PARTITIONED_TABLE
                    && hasTriggersBeforeRows()) {
                // A row that changes its partition is deleted before the BEFORE INSERT triggers are called.
                calls.context().inSubtransaction(() -> send(shard, false)).run();
            } else {
                send(shard, false).run();
            }
            return null;
        } catch (Interrupted interrupted) {
            return requireNonNull(interrupted.call);
        }
    }

    private void move(ExistingRows rows, ShardId destination) {
        if (hasTriggersBeforeRows()) {
            rehearse(StageBatches.shardOf(given.get(0), rows.location()));
        }
        requireUnchanged();
        Move move = change.move();
        if (move == null) {
            throw cannotFollowKey();
        }
        new UpdatedRowMover(calls, move, stage.table().name(), true)
                .move(placed, ONLY, rows.location(), change.destination());
        given.replacePrefix(0, placed.fields(0, rows.width()).get(0));
        try {
            send(destination, true).run();
        } catch (Interrupted interrupted) {
            throw refusal(requireNonNull(interrupted.call));
        }
    }

    /** Runs the update where the row still is, and undoes it, to learn whether a trigger is left that could keep it there. */
    private void rehearse(ShardId origin) {
        try {
            calls.context().inSubtransaction(() -> {
                call(writer.statement(change, origin, given, ONLY).with(ShardCall.Trait.QUIET));
                throw new Interrupted(null);
            });
        } catch (Interrupted interrupted) {
            if (interrupted.call != null) {
                throw interrupted;
            }
        } catch (PostgresException failure) {
            // Constraints and policies come after all triggers, and may well fail on the wrong shard.
            if (!failure.sqlState().startsWith("23") && !failure.sqlState().equals(SqlState.INSUFFICIENT_PRIVILEGE)) {
                throw failure;
            }
        }
    }

    /** Returns an action that makes the results and the events the statement's. */
    private Runnable send(ShardId shard, boolean moved) {
        List<ShardId> shards = change.destination() instanceof Destination.Each each ? each.shards() : List.of(shard);
        calls.context().shards().connect(shards);
        List<TriggerEvent> events = new ArrayList<>();
        Function<ShardCall, ShardResult> run = statement -> {
            TriggerQueue.Outcome<ShardResult> outcome = call(statement);
            events.addAll(outcome.events());
            return outcome.result();
        };
        ShardResult result = run.apply(writer.statement(change, shard, given, ONLY));
        for (TriggerEvent event : events) {
            if (result.count() > 0 && event.unusedAnswer()) {
                throw refusal(event.call());
            }
        }
        events.removeIf(TriggerEvent::unusedAnswer);
        Runnable keep = writer.complete(
                change,
                given,
                new TreeMap<>(Map.of(shard, ONLY)),
                moved,
                List.of(result),
                copies -> copies.stream().map(run).toList());
        return () -> {
            keep.run();
            reached = shards;
            if (triggers != null) {
                triggers.add(events);
            }
        };
    }

    private TriggerQueue.Outcome<ShardResult> call(ShardCall statement) {
        if (triggers == null) {
            return new TriggerQueue.Outcome<>(calls.run(statement), List.of());
        }
        TriggerQueue.Outcome<ShardResult> outcome = triggers.write(statement, answers);
        for (TriggerEvent event : outcome.events()) {
            if (!event.unusedAnswer() && event.call().trigger().precedesRow()) {
                throw new Interrupted(event.call());
            }
        }
        return outcome;
    }

    /** Runs a trigger, and tells whether the statement must be sent again. */
    private boolean answer(TriggerCall call) {
        if (answers.keySet().stream()
                .anyMatch(known -> known.table().equals(call.table())
                        && known.trigger().equals(call.trigger())
                        && known.operation().equals(call.operation()))) {
            throw new PostgresException(
                    SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent update");
        }
        Optional<String> returned = requireNonNull(triggers).fire(call);
        answers.put(call, returned);
        if (returned.isPresent() && call.newRow() != null) {
            follow(call, RowLiteral.parse(call.newRow()), RowLiteral.parse(returned.get()));
        }
        // A row that its new partition skips is still deleted from the old one.
        return returned.isPresent() || (existing != null && call.operation().equals("INSERT"));
    }

    /** Places the row by the columns that a trigger has changed. */
    private void follow(TriggerCall call, List<@Nullable String> before, List<@Nullable String> after) {
        List<Integer> fields = new ArrayList<>();
        List<Bindings.Parameter> values = new ArrayList<>();
        for (int index = 0; index < call.table().columns().size(); index++) {
            String column = call.table().columns().get(index).name();
            Integer field = change.placedBy().get(column);
            boolean isKey =
                    calls.context().schema().placements().of(stage.table()).isKeyColumn(column);
            boolean onConflict = change.takesLocks() && call.operation().equals("UPDATE");
            if (Objects.equals(before.get(index), after.get(index))) {
                continue;
            }
            if (onConflict ? isKey && change.relocation() == null : isKey && field == null) {
                throw cannotFollowKey();
            } else if (field != null && !onConflict) {
                fields.add(field);
                values.add(Bindings.Parameter.text(
                        stage.write().source().fields().get(field).type(), after.get(index)));
            }
        }
        if (!fields.isEmpty()) {
            String sql = IntStream.rangeClosed(1, values.size())
                    .mapToObj(number -> "$" + number)
                    .collect(Collectors.joining(", ", "SELECT ", ""));
            ShardId any = calls.context()
                    .shards()
                    .preferred(change.statement().shards().candidates());
            ShardResult binary = calls.run(ShardCall.read(any, sql, new Bindings(values, List.of(Format.BINARY)))
                    .with(ShardCall.Trait.DRAINED));
            placed = placed.patched(fields, RowBuffer.of(binary, values.size()).get(0));
        }
    }

    /** The row is locked, so only this statement's own code can have changed it since it was read. */
    private void requireUnchanged() {
        Route recheck = stage.recheck();
        if (existing == null
                || recheck == null
                || calls.run(calls.read(StageBatches.shardOf(given.get(0), existing.location()), recheck, given, ONLY))
                                .count()
                        > 0) {
            return;
        }
        if (stage.followsOtherPart()) {
            throw RepeatedRows.mergedTwice();
        }
        // Postgres says "updated" of any row that it fails to lock for a trigger.
        String verb = answers.isEmpty() && hasTriggersBeforeRows() ? "updated" : stage.verb();
        throw Diagnostic.error(
                        "27000",
                        "tuple to be " + verb
                                + " was already modified by an operation triggered by the current command")
                .withHint(
                        "Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.")
                .toException();
    }

    private boolean hasTriggersBeforeRows() {
        return calls.context().schema().catalog().withDescendants(stage.table()).stream()
                .flatMap(part -> part.triggers().stream())
                .anyMatch(Trigger::precedesRow);
    }

    private PostgresException cannotFollowKey() {
        return Refusals.toPostgres(WriteRefusals.cannotMove(
                stage.table().name(), "a trigger gives it a key that the router cannot follow"));
    }

    private static PostgresException refusal(TriggerCall call) {
        return Refusals.toPostgres(WriteRefusals.cannotFire(
                call.trigger().name(),
                call.table().name(),
                "its condition changes between two attempts to write one row"));
    }
}
