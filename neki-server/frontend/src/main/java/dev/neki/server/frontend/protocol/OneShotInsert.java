package dev.neki.server.frontend.protocol;

import dev.neki.planner.plan.Fanout;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.transaction.OneShotTransactions;
import dev.neki.server.engine.constraint.InsertedKeys;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.plancache.RelayPlan;
import dev.neki.server.engine.plancache.SerialInsert;
import dev.neki.server.engine.session.Session;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a cached INSERT that is a whole transaction, together with its {@link InsertedKeys}, without leaving the event loop. The
 * client hears nothing until it has committed. If the attempt fails, the executor runs the statement.
 */
record OneShotInsert(ProtocolHandler handler, Session session, ClientOutput output, BindAndExecute statement) {
    /**
     * Returns the calls, with the INSERT first, or null if the statement is not to be tried.
     *
     * @param given the values of the plan's parameters
     */
    @Nullable
    List<ShardCall> calls(RelayPlan planned, InsertedKeys keys, Bindings given, ShardId shard) {
        List<ShardCall> ofKeys = keys.calls(given, shard);
        if (ofKeys == null || session.settings().current().routing().fanout() != Fanout.SCATTER) {
            return null;
        }
        List<Integer> types = planned.statement().parameterTypes();
        List<Bindings.Parameter> values =
                planned.bindings(given, session.clock()).parameters();
        List<Bindings.Parameter> typed = IntStream.range(0, values.size())
                .mapToObj(index -> new Bindings.Parameter(
                        types.get(index),
                        values.get(index).format(),
                        values.get(index).value()))
                .toList();
        List<ShardCall> calls = new ArrayList<>(ofKeys);
        calls.addFirst(ShardCall.write(shard, planned.statement().sql(), new Bindings(typed, given.resultFormats())));
        return session.transaction().oneShots().admit(calls) ? calls : null;
    }

    void start(RelayPlan planned, List<ShardCall> calls) {
        Prepared prepared = statement.portal().prepared();
        session.meter().running(prepared);
        long startedAt = System.nanoTime();
        handler.suspend();
        OneShotTransactions.Work work = new OneShotTransactions.Work(
                calls,
                prepared.schema().epoch(),
                planned.statement().scope(),
                planned.tables(),
                results -> IntStream.range(1, calls.size())
                        .allMatch(index -> InsertedKeys.hasSucceeded(calls.get(index), results.get(index))));
        Futures.detach(session.transaction().oneShots().start(work).whenComplete((results, failure) -> {
            if (failure != null) {
                handler.resumeWithFailure(Futures.unwrap(failure));
            } else if (results.isEmpty()) {
                handler.resumeWith(() -> leaveToExecutor(planned));
            } else {
                int shards =
                        (int) calls.stream().map(ShardCall::shard).distinct().count();
                statement.answer(session, output, results.get().getFirst(), System.nanoTime() - startedAt, shards);
                handler.resume();
            }
        }));
    }

    private void leaveToExecutor(RelayPlan planned) {
        session.transaction().oneShots().undo();
        SerialInsert serial = planned.serial();
        if (serial == null) {
            statement.run(session, output);
        } else {
            session.reservedValues().repeatingLast(serial.sequence(), () -> statement.run(session, output));
        }
    }
}
