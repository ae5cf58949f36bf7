package dev.neki.server.engine.write;

import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.plan.write.Destination;
import dev.neki.planner.plan.write.Move;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.constraint.Violations;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Refusals;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Moves the rows whose shard key an UPDATE or MERGE changes. It deletes the locked rows on their old shard, inserts
 * them on the new one, and stores their new addresses in the batch, so that the update then finds them there.
 *
 * <p>It runs with the client's privileges, and finds rows by {@code ctid}. An upsert has no addresses and uses
 * {@code ConflictingRowMover}. Whole tables are moved by {@code RowPlacement} or by a resharding workflow.
 *
 * @param existing whether other transactions can see the rows, and so must be able to detect that they have moved
 */
record UpdatedRowMover(BatchCalls calls, Move move, String table, boolean existing) {
    /** A row's {@code tableoid} and {@code ctid}. */
    private static final int ADDRESS = 2;

    private static final String DISABLE_TRIGGERS = "SELECT __neki.silence_triggers($1, $2, true)";
    private static final String RESTORE_TRIGGERS = "SELECT __neki.silence_triggers($1, $2, false)";

    private static final String SUSPENDED = """
  SELECT pg_catalog.current_setting('session_replication_role') OPERATOR(pg_catalog.=) 'replica' OR EXISTS (
      SELECT FROM pg_catalog.pg_trigger t JOIN pg_catalog.pg_constraint c ON c.oid OPERATOR(pg_catalog.=) t.tgconstraint
      WHERE c.conname OPERATOR(pg_catalog.=) $1 AND t.tgenabled OPERATOR(pg_catalog.<>) 'O')""";

    /** Moves those of the chosen rows that are not at their destination, and returns whether there were any. */
    boolean move(RowBuffer rows, List<Integer> chosen, Destination location, Destination destination) {
        List<Integer> leaving = chosen.stream()
                .filter(index -> !StageBatches.shardOf(rows.get(index), location)
                        .equals(StageBatches.shardOf(rows.get(index), destination)))
                .toList();
        StageBatches.split(rows, leaving, location).forEach((origin, part) -> {
            move.guards().forEach(guard -> check(guard, origin, rows, part));
            move.followers().forEach(follower -> moveReferrers(follower, origin, rows, part, destination));
            if (existing) {
                calls.run(MoveWatch.recordMove(move.rows().getFirst().table(), origin, calls.context()));
            }
            moveRows(origin, rows, part, destination);
        });
        return !leaving.isEmpty();
    }

    /** Deletes all rows before it stores any new address, since a new address may equal another row's old one. */
    private void moveRows(ShardId origin, RowBuffer rows, List<Integer> leaving, Destination destination) {
        Map<ByteBuffer, Integer> byAddress = new HashMap<>();
        leaving.forEach(index -> byAddress.put(RowBuffer.prefix(rows.get(index), ADDRESS), index));
        List<RowBuffer> deleted = move.rows().stream()
                .map(transfer -> RowBuffer.of(
                        withoutTriggers(transfer, calls.write(origin, transfer.take(), rows, leaving)),
                        ADDRESS + transfer.columns()))
                .toList();
        if (deleted.stream().mapToInt(RowBuffer::size).sum() != leaving.size()) {
            throw Refusals.toPostgres(WriteRefusals.cannotMove(
                    table, "row security does not let this role delete it, or a trigger has changed it again"));
        }
        for (int member = 0; member < deleted.size(); member++) {
            RowBuffer taken = deleted.get(member);
            Move.Transfer transfer = move.rows().get(member);
            List<Integer> sources = StageBatches.all(taken).stream()
                    .map(index -> Objects.requireNonNull(byAddress.get(RowBuffer.prefix(taken.get(index), ADDRESS))))
                    .toList();
            StageBatches.all(taken).stream()
                    .collect(Collectors.groupingBy(
                            index -> StageBatches.shardOf(rows.get(sources.get(index)), destination),
                            TreeMap::new,
                            Collectors.toList()))
                    .forEach((target, arriving) -> {
                        RowBuffer addresses = RowBuffer.of(
                                withoutTriggers(transfer, calls.write(target, transfer.put(), taken, arriving)),
                                ADDRESS);
                        for (int position = 0; position < arriving.size(); position++) {
                            rows.replacePrefix(sources.get(arriving.get(position)), addresses.get(position));
                        }
                    });
        }
    }

    /** Streams the referencing rows to the new shard first. The update there then cascades to them. */
    private void moveReferrers(
            Move.Follower follower, ShardId origin, RowBuffer rows, List<Integer> leaving, Destination destination) {
        Map<ByteBuffer, ShardId> targets = new HashMap<>();
        leaving.forEach(index -> targets.put(
                RowBuffer.prefix(rows.get(index), ADDRESS), StageBatches.shardOf(rows.get(index), destination)));
        Move.Transfer transfer = follower.rows();
        boolean any = false;
        calls.context().shards().runAll(before(origin, transfer, true));
        try (ShardRows stream = calls.context().shards().start(calls.write(origin, transfer.take(), rows, leaving))) {
            for (RowBatch batch = stream.next(); batch != null; batch = stream.next()) {
                any = true;
                RowBuffer taken = RowBuffer.of(new ShardResult(List.of(batch), ""), ADDRESS + transfer.columns());
                StageBatches.all(taken).stream()
                        .collect(Collectors.groupingBy(index ->
                                Objects.requireNonNull(targets.get(RowBuffer.prefix(taken.get(index), ADDRESS)))))
                        .forEach((target, arriving) ->
                                withoutTriggers(transfer, calls.write(target, transfer.put(), taken, arriving)));
            }
        } catch (PostgresException failure) {
            throw explained(failure);
        }
        calls.context().shards().runAll(after(origin, transfer, true));
        if (any) {
            calls.run(MoveWatch.recordMove(transfer.table(), origin, calls.context()));
            refuseIfSwitchedOff(follower.key(), origin);
        }
    }

    private void refuseIfSwitchedOff(ForeignKey key, ShardId shard) {
        ShardCall ask =
                ShardCall.read(shard, SUSPENDED, Bindings.ofText(key.name())).with(ShardCall.Trait.DRAINED);
        if (calls.run(ask).value().equals("t")) {
            throw Refusals.toPostgres(
                    WriteRefusals.cannotMove(table, "foreign key \"" + key.name() + "\" is switched off"));
        }
    }

    private void check(Move.Guard guard, ShardId origin, RowBuffer rows, List<Integer> leaving) {
        ShardResult referred = calls.run(calls.read(origin, guard.referrers(), rows, leaving));
        if (referred.count() == 0) {
            return;
        }
        ForeignKey key = guard.key();
        if (!guard.fails()) {
            String referrer =
                    calls.context().schema().catalog().relation(key.relation()).name();
            throw Refusals.toPostgres(WriteRefusals.cannotMove(table, "rows of \"" + referrer + "\" refer to it"));
        }
        refuseIfSwitchedOff(key, origin);
        throw Violations.stillReferenced(calls.context(), key, referred.value());
    }

    private ShardResult withoutTriggers(Move.Transfer transfer, ShardCall call) {
        try {
            List<ShardCall> all = new ArrayList<>(before(call.shard(), transfer, move.silenced()));
            int index = all.size();
            all.add(call);
            all.addAll(after(call.shard(), transfer, move.silenced()));
            return calls.context().shards().runAll(all).get(index);
        } catch (PostgresException failure) {
            throw explained(failure);
        }
    }

    /** Returns the calls that hide what follows from the change stream, and if so asked from triggers. */
    private List<ShardCall> before(ShardId shard, Move.Transfer transfer, boolean silenced) {
        ShardCall mark =
                StreamMarks.beforeMove(shard, calls.context().schema().catalog().relation(transfer.table()));
        return silenced ? List.of(mark, setting(shard, DISABLE_TRIGGERS, transfer)) : List.of(mark);
    }

    private List<ShardCall> after(ShardId shard, Move.Transfer transfer, boolean silenced) {
        ShardCall mark = StreamMarks.afterMove(shard);
        return silenced ? List.of(setting(shard, RESTORE_TRIGGERS, transfer), mark) : List.of(mark);
    }

    /** The client has only updated the row, so an error about deleting or inserting it would not be Postgres's. */
    private PostgresException explained(PostgresException failure) {
        String message = failure.diagnostic().message();
        return switch (failure.sqlState()) {
            case "23502", "23514" ->
                Refusals.toPostgres(WriteRefusals.cannotMove(table, "it violates a constraint until it is updated"));
            case SqlState.INSUFFICIENT_PRIVILEGE ->
                Refusals.toPostgres(
                        WriteRefusals.lacksRight(table, "to delete and insert a row that moves (" + message + ")"));
            case SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "42P10" ->
                Refusals.toPostgres(WriteRefusals.cannotMove(table, "its shard will not delete it (" + message + ")"));
            default -> failure;
        };
    }

    private ShardCall setting(ShardId shard, String sql, Move.Transfer transfer) {
        String written = Names.sql(calls.context().schema().catalog().relation(transfer.table()));
        return ShardCall.read(shard, sql, Bindings.withPermit(written))
                .with(ShardCall.Trait.DRAINED)
                .with(ShardCall.Trait.SECRET);
    }
}
