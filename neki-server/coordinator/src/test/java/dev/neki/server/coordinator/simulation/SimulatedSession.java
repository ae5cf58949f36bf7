package dev.neki.server.coordinator.simulation;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A client that runs random writes and reads through one router, and records them. */
record SimulatedSession(Transaction transaction, List<ShardId> shards, History history, Random random) {
    private static final String READ = "SELECT all that has committed";
    private static final String READ_IN_SNAPSHOT = "SELECT all in the transaction's snapshot";

    /** Has a shard answer these sessions' reads with the writes that they can see. */
    static void script(ScriptedShard shard) {
        Map<Long, List<String>> snapshots = new ConcurrentHashMap<>();
        shard.on("pg_current_snapshot").responds(statement -> {
            snapshots.put(statement.owner(), shard.committed());
            return Response.ofValue("1:1:");
        });
        shard.on(READ).responds(statement -> rows(shard.committed()));
        shard.on(READ_IN_SNAPSHOT).responds(statement -> rows(snapshots.get(statement.owner())));
    }

    private static Response rows(List<String> writes) {
        return Response.ofValue(String.join(";", writes));
    }

    void run(int transactions) {
        for (int count = 0; count < transactions; count++) {
            List<ShardId> some = new ArrayList<>(shards);
            Collections.shuffle(some, random);
            some = some.subList(0, random.nextInt(1, some.size() + 1));
            if (random.nextBoolean()) {
                write(some);
            } else {
                read(some);
            }
        }
    }

    private void write(List<ShardId> some) {
        String sql = "UPDATE t SET n = " + history.now();
        TableSet table = anyTable();
        long commitSent = Long.MAX_VALUE;
        History.Outcome outcome = History.Outcome.COMMITTED;
        try {
            List<ShardCall> calls = some.stream()
                    .map(shard -> ShardCall.write(shard, sql, Bindings.NONE))
                    .toList();
            if (random.nextInt(3) == 0) {
                commitSent = history.now();
                if (statement(false, table).tryAsOneShot(calls).isPresent()) {
                    calls = List.of();
                }
            }
            calls.forEach(call -> statement(false, table).run(call));
            if (random.nextInt(8) == 0) {
                transaction.setCharacteristics(transaction.characteristics().withReadOnly(true));
            }
            commitSent = calls.isEmpty() ? commitSent : history.now();
            transaction.commit();
        } catch (PostgresException failure) {
            transaction.rollBack();
            outcome = failure.sqlState().equals(SqlState.TRANSACTION_RESOLUTION_UNKNOWN)
                    ? History.Outcome.UNKNOWN
                    : History.Outcome.ROLLED_BACK;
        }
        history.add(new History.Write(sql, table, Set.copyOf(some), commitSent, history.now(), outcome));
    }

    private void read(List<ShardId> some) {
        long began = history.now();
        Map<ShardId, Set<String>> seen = new HashMap<>();
        TableSet tables = anyTable().and(anyTable());
        try {
            if (random.nextInt(3) == 0) {
                transaction.setCharacteristics(transaction.characteristics().withIsolation(Isolation.REPEATABLE_READ));
                some.forEach(shard ->
                        seen.put(shard, writes(statement(false, tables).run(call(shard, READ_IN_SNAPSHOT)))));
            } else if (some.size() == 1) {
                seen.put(some.getFirst(), writes(statement(false, tables).run(call(some.getFirst(), READ))));
            } else {
                statement(random.nextBoolean(), tables)
                        .openTogether(
                                some.stream().map(shard -> call(shard, READ)).toList())
                        .forEach(rows -> seen.put(rows.shard(), writes(rows.collect())));
            }
            history.add(new History.Read(tables, seen, began, history.now()));
            transaction.commit();
        } catch (PostgresException failure) {
            transaction.rollBack();
        }
    }

    /** One of two tables, of which the first is used far more. */
    private TableSet anyTable() {
        return TableSet.of(random.nextInt(4) / 3);
    }

    private StatementShards statement(boolean isWholeRead, TableSet tables) {
        return new StatementShards(
                transaction,
                new StatementScope(0, ShardStatement.ONCE, isWholeRead, isWholeRead, true, false, null, tables));
    }

    private static ShardCall call(ShardId shard, String sql) {
        return ShardCall.read(shard, sql, Bindings.NONE).with(Trait.DRAINED);
    }

    private static Set<String> writes(ShardResult result) {
        return Set.copyOf(List.of(result.value().split(";", -1)));
    }
}
