package dev.neki.server.engine.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.Format;
import dev.neki.eval.Settings;
import dev.neki.eval.type.ArrayValue;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Hands computed values to portals that are already bound, and so already have the statement's snapshot. Each value goes
 * into a transaction-local setting, which the portal's SQL reads when it first runs.
 */
final class LateValues implements AutoCloseable {
    private static final String PREFIX = "__neki.value_";
    private static final String SET = "SELECT FROM pg_catalog.set_config($1, $2, true)";

    private final Shards shards;

    private final ParameterValues parameters;
    private final Map<Integer, Integer> slots = new HashMap<>();
    private Slots shared = new Slots();

    /** The settings of a transaction's open statements. Postgres never frees a setting's name, so names are reused. */
    private static final class Slots implements TransactionHook {
        final BitSet taken = new BitSet();
        int rollbacks;

        @Override
        public void afterRollbackToSavepoint() {
            rollbacks++;
        }
    }

    LateValues(Shards shards, ParameterValues parameters) {
        this.shards = shards;
        this.parameters = parameters;
    }

    /** Returns the name of the setting that will hold the value. */
    Bindings.Parameter name(RouteParameter.Setting setting) {
        shared = shards.hook(Slots.class, Slots::new);
        int slot = slots.computeIfAbsent(setting.number(), number -> shared.taken.nextClearBit(0));
        shared.taken.set(slot);
        return text(PREFIX + slot);
    }

    /** Counts the rollbacks to a savepoint. Each may undo a setting that a cursor has yet to read. */
    int rollbacks() {
        return shared.rollbacks;
    }

    /** Sets the values on these shards. */
    void send(List<RouteParameter.Setting> settings, List<ShardId> targets) {
        List<ShardCall> calls = new ArrayList<>();
        for (RouteParameter.Setting setting : settings) {
            Bindings bindings = new Bindings(List.of(name(setting), text(print(setting))), List.of());
            targets.forEach(shard -> shards.hideFromCaller(shard, PREFIX + slots.get(setting.number())));
            targets.forEach(
                    shard -> calls.add(ShardCall.read(shard, SET, bindings).with(ShardCall.Trait.DRAINED)));
        }

        shards.runAll(calls);
    }

    /** Prints under the default settings, since Postgres parses that text the same way under any others. */
    private String print(RouteParameter.Setting setting) {
        ValueType array = Types.get(setting.arrayType());
        Object value = parameters.value(setting.number(), 0);
        return array.print(
                value instanceof ArrayValue
                        ? value
                        : ArrayValue.of(Stream.ofNullable(value).toList()),
                Settings.DEFAULT);
    }

    private static Bindings.Parameter text(String value) {
        return new Bindings.Parameter(Oid.TEXT, Format.TEXT, value.getBytes(UTF_8));
    }

    @Override
    public void close() {
        slots.values().forEach(shared.taken::clear);
        slots.clear();
    }
}
