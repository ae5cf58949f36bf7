package dev.neki.server.engine.write;

import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Destination;
import dev.neki.planner.plan.write.Move;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Carries locked rows to the shards of their new keys, and points the source's rows to them there.
 *
 * @param existing whether other transactions may know the rows, and so must learn that rows have moved
 */
record RowMover(BatchCalls calls, Move move, String table, boolean existing) {
    /** A row's {@code tableoid} and {@code ctid}. */
    private static final int ADDRESS = 2;

    private static final String SILENCE = """
            SELECT pg_catalog.set_config('neki_saved.replication_role', pg_catalog.current_setting('session_replication_role'), true),
                   __neki.set_local($1, 'session_replication_role', 'replica')""";
    private static final String RESTORE =
            "SELECT __neki.set_local($1, 'session_replication_role', pg_catalog.current_setting('neki_saved.replication_role'))";

    private static final String SUSPENDED = """
  SELECT pg_catalog.current_setting('session_replication_role') OPERATOR(pg_catalog.=) 'replica' OR EXISTS (
      SELECT FROM pg_catalog.pg_trigger t JOIN pg_catalog.pg_constraint c ON c.oid OPERATOR(pg_catalog.=) t.tgconstraint
      WHERE c.conname OPERATOR(pg_catalog.=) $1 AND t.tgenabled OPERATOR(pg_catalog.<>) 'O')""";

    /** Moves those of the chosen rows that are not at their destination, and returns whether there were any. */
    boolean move(Rows rows, List<Integer> chosen, Destination location, Destination destination) {
        List<Integer> leaving = chosen.stream()
                .filter(index -> !Batches.shardOf(rows.get(index), location)
                        .equals(Batches.shardOf(rows.get(index), destination)))
                .toList();
        Batches.split(rows, leaving, location).forEach((origin, part) -> {
            move.guards().forEach(guard -> check(guard, origin, rows, part));
            move.followers().forEach(follower -> bring(follower, origin, rows, part, destination));
            if (existing) {
                calls.run(MoveWatch.noting(move.rows().getFirst().table(), origin, calls.context()));
            }
            carry(origin, rows, part, destination);
        });
        return !leaving.isEmpty();
    }

    /** Takes all rows before any gets its new address, which on the old shard may be another's. */
    private void carry(ShardId origin, Rows rows, List<Integer> leaving, Destination destination) {
        Map<ByteBuffer, Integer> byAddress = new HashMap<>();
        leaving.forEach(index -> byAddress.put(Rows.prefix(rows.get(index), ADDRESS), index));
        List<Rows> loads = move.rows().stream()
                .map(transfer -> Rows.of(
                        silently(calls.write(origin, transfer.take(), rows, leaving)), ADDRESS + transfer.columns()))
                .toList();
        if (loads.stream().mapToInt(Rows::size).sum() != leaving.size()) {
            throw forbidden("row security does not let it delete the row, or a trigger has changed the row again");
        }
        for (int member = 0; member < loads.size(); member++) {
            Rows taken = loads.get(member);
            Route put = move.rows().get(member).put();
            List<Integer> sources = Batches.all(taken).stream()
                    .map(index -> Objects.requireNonNull(byAddress.get(Rows.prefix(taken.get(index), ADDRESS))))
                    .toList();
            Batches.all(taken).stream()
                    .collect(Collectors.groupingBy(
                            index -> Batches.shardOf(rows.get(sources.get(index)), destination),
                            TreeMap::new,
                            Collectors.toList()))
                    .forEach((target, arriving) -> {
                        Rows addresses = Rows.of(silently(calls.write(target, put, taken, arriving)), ADDRESS);
                        for (int position = 0; position < arriving.size(); position++) {
                            rows.replacePrefix(sources.get(arriving.get(position)), addresses.get(position));
                        }
                    });
        }
    }

    /** Sends the referring rows ahead, as they come. The update on the new shard then cascades to them. */
    private void bring(
            Move.Follower follower, ShardId origin, Rows rows, List<Integer> leaving, Destination destination) {
        Map<ByteBuffer, ShardId> targets = new HashMap<>();
        leaving.forEach(index ->
                targets.put(Rows.prefix(rows.get(index), ADDRESS), Batches.shardOf(rows.get(index), destination)));
        Move.Transfer transfer = follower.rows();
        boolean any = false;
        calls.run(setting(origin, SILENCE));
        try (ShardRows stream = calls.context().shards().start(calls.write(origin, transfer.take(), rows, leaving))) {
            for (RowBatch batch = stream.next(); batch != null; batch = stream.next()) {
                any = true;
                Rows taken = Rows.of(new ShardResult(List.of(batch), ""), ADDRESS + transfer.columns());
                Batches.all(taken).stream()
                        .collect(Collectors.groupingBy(
                                index -> Objects.requireNonNull(targets.get(Rows.prefix(taken.get(index), ADDRESS)))))
                        .forEach((target, arriving) -> silently(calls.write(target, transfer.put(), taken, arriving)));
            }
        } catch (PostgresException failure) {
            throw explained(failure);
        }
        calls.run(setting(origin, RESTORE));
        if (any) {
            calls.run(MoveWatch.noting(transfer.table(), origin, calls.context()));
            if (calls.run(ShardCall.read(
                                    origin,
                                    SUSPENDED,
                                    Bindings.ofText(follower.key().name()))
                            .with(ShardCall.Trait.DRAINED))
                    .value()
                    .equals("t")) {
                throw PostgresException.unsupported(
                        "cannot move a row of \"" + table + "\" to another shard while foreign key \""
                                + follower.key().name() + "\" is switched off",
                        "Enable its triggers, so that the referring rows get the new key.");
            }
        }
    }

    private void check(Move.Guard guard, ShardId origin, Rows rows, List<Integer> leaving) {
        if (calls.run(calls.read(origin, guard.referrers(), rows, leaving)).count() == 0) {
            return;
        }
        ForeignKey key = guard.key();
        String referrer =
                calls.context().schema().catalog().relation(key.relation()).name();
        boolean failsAtOnce = key.onUpdate() == ForeignKey.Action.RESTRICT
                || (key.onUpdate() == ForeignKey.Action.NO_ACTION
                        && !key.deferrable()
                        && key.relation() != key.referenced());
        if (!failsAtOnce) {
            throw PostgresException.unsupported(
                    "cannot move a row of \"" + table + "\" to another shard while rows of \"" + referrer
                            + "\" refer to it",
                    "Insert a row with the new key, point the referring rows to it, and delete the old row.");
        }
        boolean restricts = key.onUpdate() == ForeignKey.Action.RESTRICT
                && calls.context().schema().catalog().database().serverVersion() >= 180_000;
        throw Diagnostic.error(
                        restricts ? "23001" : SqlState.FOREIGN_KEY_VIOLATION,
                        "update or delete on table \""
                                + calls.context()
                                        .schema()
                                        .catalog()
                                        .relation(key.referenced())
                                        .name() + "\" violates "
                                + (restricts ? "RESTRICT setting of " : "") + "foreign key constraint \"" + key.name()
                                + "\" on table \"" + referrer + "\"")
                .with(Diagnostic.Field.CONSTRAINT, key.name())
                .with(Diagnostic.Field.TABLE, referrer)
                .toException();
    }

    private ShardResult silently(ShardCall call) {
        try {
            return move.silenced()
                    ? calls.context()
                            .shards()
                            .runAll(List.of(setting(call.shard(), SILENCE), call, setting(call.shard(), RESTORE)))
                            .get(1)
                    : calls.run(call);
        } catch (PostgresException failure) {
            throw explained(failure);
        }
    }

    private PostgresException explained(PostgresException failure) {
        return failure.sqlState().equals(SqlState.INSUFFICIENT_PRIVILEGE)
                ? forbidden(failure.diagnostic().message())
                : failure;
    }

    private ShardCall setting(ShardId shard, String sql) {
        return ShardCall.read(shard, sql, Bindings.ofText(calls.context().secret()))
                .with(ShardCall.Trait.DRAINED)
                .with(ShardCall.Trait.SECRET);
    }

    private PostgresException forbidden(String cause) {
        return PostgresException.unsupported(
                "this role cannot move a row of \"" + table + "\" to another shard: " + cause,
                "Grant it INSERT and DELETE on the table, under policies that admit the row.");
    }
}
