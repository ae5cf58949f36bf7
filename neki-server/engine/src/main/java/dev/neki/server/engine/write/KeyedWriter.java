package dev.neki.server.engine.write;

import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.write.Change;
import dev.neki.planner.plan.write.Destination;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.planner.plan.write.Relocation;
import dev.neki.planner.plan.write.Stage;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Applies the changes of one {@link Stage.Keyed} to the rows of its source, a batch at a time. */
final class KeyedWriter {
    private final BatchCalls calls;
    private final Stage.Keyed stage;
    private final StageOutput output;
    private final Set<Address> changed = new HashSet<>();
    private final Set<List<ByteBuffer>> proposed = new HashSet<>();
    private long count;
    private boolean sent;

    private record Address(ShardId shard, ByteBuffer identity) {}

    KeyedWriter(BatchCalls calls, Stage.Keyed stage, StageOutput output) {
        this.calls = calls;
        this.stage = stage;
        this.output = output;
    }

    /** Writes the rows, which are locked already, and returns how many the statement has affected. */
    long write(RowSource source) {
        StageBatches.forEach(source, this::isFirstForItsRow, this::write);
        if (!sent && stage.choice() < 0) {
            // An empty batch still checks privileges and the transaction's mode, and fires statement triggers.
            Change change = stage.changes().getFirst();
            ShardId shard = calls.context()
                    .shards()
                    .preferred(change.statement().shards().candidates());
            calls.run(calls.write(shard, change.statement(), new RowBuffer(0), List.of(), formats(change)));
        }
        return count;
    }

    private boolean isFirstForItsRow(Row row) {
        ExistingRows existing = stage.existing();
        if (existing == null
                || existing.repeats() == ExistingRows.Repeats.IMPOSSIBLE
                || row.isNull(existing.width())
                || changed.add(new Address(
                        StageBatches.shardOf(row, existing.location()), RowBuffer.prefix(row, existing.width())))) {
            return true;
        }
        if (existing.repeats() == ExistingRows.Repeats.ERROR) {
            throw Diagnostic.error("21000", "MERGE command cannot affect row a second time")
                    .withHint("Ensure that not more than one source row matches any one target row.")
                    .toException();
        }
        return false;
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
        EarlyForeignKeyChecks.refusingViolations(
                more || byChange.size() > 1 ? stage.ownKeys() : Set.of(),
                "Write the referenced rows first, or declare the key DEFERRABLE INITIALLY DEFERRED.",
                () -> {
                    byChange.forEach((change, chosen) -> apply(stage.changes().get(change), rows, chosen));
                    return count;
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
            throw PostgresException.unsupported(
                    "this large INSERT proposes the same key of \"" + stage.table()
                            + "\" twice to ON CONFLICT DO UPDATE",
                    "Remove the duplicates from its rows.");
        }
        proposed.addAll(keys);
    }

    private void apply(Change change, RowBuffer rows, List<Integer> chosen) {
        if (change.upsert() != null) {
            new UpsertWriter(calls, change, change.upsert(), parts -> send(change, rows, parts, false))
                    .write(rows, chosen);
            return;
        }
        ExistingRows existing = stage.existing();
        boolean moved = change.move() != null
                && existing != null
                && new UpdatedRowMover(calls, change.move(), stage.table(), true)
                        .move(rows, chosen, existing.location(), change.destination());
        send(change, rows, StageBatches.split(rows, chosen, change.destination()), moved)
                .run();
    }

    /** Writes each shard's rows. Returns an action that adds the results to the statement's output and row count. */
    private Runnable send(Change change, RowBuffer rows, SortedMap<ShardId, List<Integer>> parts, boolean moved) {
        List<Integer> chosen = parts.values().stream().flatMap(List::stream).toList();
        List<ShardCall> statements = parts.entrySet().stream()
                .map(part -> calls.write(part.getKey(), change.statement(), rows, part.getValue(), formats(change)))
                .toList();
        Shards shards = calls.context().shards();
        shards.connect(change.destination() instanceof Destination.Each each ? each.shards() : parts.keySet());
        List<ShardResult> results =
                change.takesLocks() ? statements.stream().map(shards::run).toList() : shards.runAll(statements);
        long affected = results.stream().mapToLong(ShardResult::count).sum();
        if (change.destination() instanceof Destination.Each each) {
            repeatOnCopies(
                    each.shards().stream()
                            .skip(1)
                            .map(shard -> calls.write(shard, change.statement(), rows, chosen, output.formats())
                                    .with(ShardCall.Trait.QUIET))
                            .toList(),
                    affected);
        }
        if (moved && affected != chosen.size()) {
            throw PostgresException.unsupported(
                    "a trigger on \"" + stage.table() + "\" skipped a row whose shard key changes",
                    "Leave such rows out with a WHERE clause.");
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
        return () -> keep(parts, returned, affected, affected == chosen.size());
    }

    private List<Format> formats(Change change) {
        int added = change.relocation() == null ? 0 : change.relocation().fields();
        return Stream.concat(output.formats().stream(), Collections.nCopies(added, Format.BINARY).stream())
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

    private void keep(SortedMap<ShardId, List<Integer>> parts, List<ShardResult> results, long affected, boolean all) {
        count += affected;
        List<ShardId> shards = List.copyOf(parts.keySet());
        for (int part = 0; part < results.size(); part++) {
            ShardId shard = shards.get(part);
            results.get(part).batches().forEach(batch -> output.translate(shard, batch));
        }
        if (all && results.size() > 1 && !results.getFirst().batches().isEmpty()) {
            returnInOrder(List.copyOf(parts.values()), results);
        } else {
            results.forEach(result -> result.batches().forEach(output.store()::add));
        }
    }

    /**
     * Repeats a write on the other copies of a reference table. Row locks on the first copy serialize the writers, so a
     * different row count reveals a concurrent write that those locks did not block.
     */
    private void repeatOnCopies(List<ShardCall> repeats, long affected) {
        if (calls.context().shards().runAll(repeats).stream().anyMatch(result -> result.count() != affected)) {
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
