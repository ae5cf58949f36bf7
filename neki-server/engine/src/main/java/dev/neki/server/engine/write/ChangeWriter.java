package dev.neki.server.engine.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Change;
import dev.neki.planner.plan.write.Destination;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.planner.plan.write.Relocation;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.engine.context.Refusals;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs the statement of a {@link Change} for rows whose shards are settled, and keeps the rows that it returns. */
final class ChangeWriter {
    private final BatchCalls calls;
    private final Stage.Keyed stage;
    private final StageOutput output;
    private long count;
    private StageOutput.@Nullable StoredRow latest;

    ChangeWriter(BatchCalls calls, Stage.Keyed stage, StageOutput output) {
        this.calls = calls;
        this.stage = stage;
        this.output = output;
    }

    /** Returns how many rows it has affected. */
    long count() {
        return count;
    }

    /** Returns the last row that it has stored, if its statement returns addresses. */
    StageOutput.@Nullable StoredRow latest() {
        return latest;
    }

    /** Writes no row, which still checks privileges and the transaction's mode, and fires statement triggers. */
    void sendEmpty(Change change) {
        ShardId shard =
                calls.context().shards().preferred(change.statement().shards().candidates());
        RowBuffer none = new RowBuffer(0);
        Route own = stage.withoutRows();
        calls.run(
                own == null
                        ? statement(change, shard, none, List.of())
                        : calls.write(shard, own, none, List.of(), List.of()));
    }

    ShardCall statement(Change change, ShardId shard, RowBuffer rows, List<Integer> chosen) {
        return calls.write(shard, change.statement(), rows, chosen, formats(change));
    }

    /**
     * Writes each shard's rows. Returns an action that adds the results to the statement's output and row count.
     *
     * @param isLast whether the stage has no more rows
     */
    Runnable send(
            Change change, RowBuffer rows, SortedMap<ShardId, List<Integer>> parts, boolean moved, boolean isLast) {
        List<ShardCall> statements = parts.entrySet().stream()
                .map(part -> statement(change, part.getKey(), rows, part.getValue())
                        .withIf(isLast && change.relocation() == null, ShardCall.Trait.LAST_WRITE))
                .toList();
        Shards shards = calls.context().shards();
        shards.connect(change.destination() instanceof Destination.Each each ? each.shards() : parts.keySet());
        List<ShardResult> results =
                change.takesLocks() ? statements.stream().map(shards::run).toList() : shards.runAll(statements);
        return complete(change, rows, parts, moved, results, shards::runAll);
    }

    /** Tries to write all of a statement's rows and to commit, at once, and tells whether it has. */
    boolean tryAsOneShot(OneShotWrite oneShot, Change change, RowBuffer rows, SortedMap<ShardId, List<Integer>> parts) {
        if (change.relocation() != null || change.destination() instanceof Destination.Each) {
            return false;
        }
        Optional<List<ShardResult>> results = oneShot.tryRun(
                parts.entrySet().stream()
                        .map(part -> statement(change, part.getKey(), rows, part.getValue()))
                        .toList(),
                output);
        results.ifPresent(each ->
                complete(change, rows, parts, false, each, none -> List.of()).run());
        return results.isPresent();
    }

    /**
     * Does all that follows once each shard has written its part, and returns the action that {@link #send} does.
     *
     * @param onCopies runs the same statement on the other copies of a reference table
     */
    Runnable complete(
            Change change,
            RowBuffer rows,
            SortedMap<ShardId, List<Integer>> parts,
            boolean moved,
            List<ShardResult> results,
            Function<List<ShardCall>, List<ShardResult>> onCopies) {
        List<Integer> chosen = parts.values().stream().flatMap(List::stream).toList();
        long affected = results.stream().mapToLong(ShardResult::count).sum();
        if (change.destination() instanceof Destination.Each each) {
            checkCopies(
                    onCopies.apply(each.shards().stream()
                            .skip(1)
                            .map(shard -> calls.write(shard, change.statement(), rows, chosen, formats(change))
                                    .with(ShardCall.Trait.QUIET))
                            .toList()),
                    affected);
        }
        if (moved && affected != chosen.size()) {
            throw Refusals.toPostgres(WriteRefusals.cannotMove(stage.table(), "a trigger has skipped it there"));
        }
        ExistingRows read = stage.existing();
        if (read != null && read.unlocked() && affected != chosen.size()) {
            throw new PostgresException(
                    SqlState.SERIALIZATION_FAILURE,
                    "could not serialize access to \"" + stage.table() + "\" due to concurrent update");
        }
        List<ShardResult> returned = change.relocation() == null
                ? results
                : relocate(change.relocation(), List.copyOf(parts.keySet()), results);
        return () -> {
            List<List<Integer>> sources =
                    affected == chosen.size() ? List.copyOf(parts.values()) : sources(change, rows, parts, results);
            if (change.returnsAddress()) {
                noteAddresses(List.copyOf(parts.keySet()), results);
            }
            keep(
                    List.copyOf(parts.keySet()),
                    sources,
                    change.relocation() == null ? withoutExtraFields(change, results) : returned,
                    affected);
        };
    }

    private void noteAddresses(List<ShardId> shards, List<ShardResult> results) {
        int visible = output.columns().size();
        for (int part = 0; part < results.size(); part++) {
            RowBuffer written = RowBuffer.of(results.get(part), visible + 1);
            for (int index = 0; index < written.size(); index++) {
                latest = new StageOutput.StoredRow(
                        shards.get(part),
                        new String(requireNonNull(written.get(index).copy(visible)), UTF_8));
                output.stored().add(latest);
            }
        }
    }

    /** Returns, for each shard, the rows of the batch that its returned rows come from; nothing if that cannot be told. */
    private List<List<Integer>> sources(
            Change change, RowBuffer rows, SortedMap<ShardId, List<Integer>> parts, List<ShardResult> results) {
        List<Integer> echoed = change.echoed();
        int visible = output.columns().size();
        List<List<Integer>> sources = new ArrayList<>();
        for (List<Integer> part : echoed.isEmpty() ? List.<List<Integer>>of() : parts.values()) {
            RowBuffer written = RowBuffer.of(results.get(sources.size()), visible + echoed.size());
            List<Integer> found = new ArrayList<>();
            for (int index : part) {
                if (found.size() < written.size()
                        && IntStream.range(0, echoed.size())
                                .allMatch(field -> RowBuffer.field(rows.get(index), echoed.get(field))
                                        .equals(RowBuffer.field(written.get(found.size()), visible + field)))) {
                    found.add(index);
                }
            }
            if (found.size() < written.size()) {
                return List.of();
            }
            sources.add(found);
        }
        return sources;
    }

    private List<ShardResult> withoutExtraFields(Change change, List<ShardResult> results) {
        int visible = output.columns().size();
        return change.extraFields() == 0
                ? results
                : results.stream()
                        .map(result -> new ShardResult(
                                visible == 0
                                        ? List.of()
                                        : RowBuffer.of(result, visible + change.extraFields())
                                                .fields(0, visible)
                                                .batches(),
                                result.tag()))
                        .toList();
    }

    private List<Format> formats(Change change) {

        return Stream.concat(
                        output.formats().stream(), Collections.nCopies(change.extraFields(), Format.BINARY).stream())
                .toList();
    }

    /**
     * Moves the written rows to the shards of their stored keys, and returns the results without the router's extra
     * fields.
     */
    private List<ShardResult> relocate(Relocation relocation, List<ShardId> shards, List<ShardResult> results) {
        int visible = output.columns().size();
        UpdatedRowMover mover = new UpdatedRowMover(calls, relocation.move(), stage.table(), relocation.existing());
        List<ShardResult> returned = new ArrayList<>();
        for (int part = 0; part < results.size(); part++) {
            RowBuffer written = RowBuffer.of(results.get(part), visible + relocation.fields());
            RowBuffer places = written.fields(visible, written.width());
            mover.move(
                    places,
                    StageBatches.all(places),
                    new Destination.Each(List.of(shards.get(part))),
                    relocation.destination());
            returned.add(new ShardResult(
                    visible == 0 ? List.of() : written.fields(0, visible).batches(),
                    results.get(part).tag()));
        }
        return returned;
    }

    private void keep(List<ShardId> shards, List<List<Integer>> sources, List<ShardResult> results, long affected) {
        count += affected;
        for (int part = 0; part < results.size(); part++) {
            ShardId shard = shards.get(part);
            results.get(part).batches().forEach(batch -> output.translate(shard, batch));
        }
        if (sources.size() > 1) {
            returnInOrder(sources, results);
        } else {
            results.forEach(result -> result.batches().forEach(output.store()::add));
        }
    }

    /**
     * Checks a write on the other copies of a reference table. Row locks on the first copy serialize the writers, so a
     * different row count reveals a concurrent write that those locks did not block.
     */
    private void checkCopies(List<ShardResult> repeats, long affected) {
        if (repeats.stream().anyMatch(result -> result.count() != affected)) {
            throw new PostgresException(
                    SqlState.SERIALIZATION_FAILURE,
                    "could not serialize access to reference table \"" + stage.table() + "\" due to concurrent update");
        }
    }

    /** A shard inserts rows in the order of its arrays, and clients match generated values to rows by position. */
    private void returnInOrder(List<List<Integer>> parts, List<ShardResult> results) {
        SortedMap<Integer, byte[]> ordered = new TreeMap<>();
        for (int part = 0; part < parts.size(); part++) {
            RowBuffer rows = RowBuffer.of(results.get(part), 0);
            for (int position = 0; position < rows.size(); position++) {
                ordered.put(parts.get(part).get(position), rows.message(position));
            }
        }
        ordered.values().forEach(message -> output.store().add(new RowBatch(message, 0, message.length)));
    }
}
