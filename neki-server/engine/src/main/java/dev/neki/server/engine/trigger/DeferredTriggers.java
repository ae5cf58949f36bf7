package dev.neki.server.engine.trigger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Runs a transaction's deferred constraint triggers. Their events wait in the shards' own queues, so savepoints and SET
 * CONSTRAINTS need no state here except which shards to ask.
 */
public final class DeferredTriggers implements TransactionHook, Runnable {
    /** The statement that a shard files an event under if the trigger fires after its own statement. */
    private static final long NO_STATEMENT = 0;

    private static final String WORD = "deferred_";

    private final Set<ShardId> shards = new TreeSet<>();
    private final Set<String> roles = new HashSet<>();
    /** The OID of each diverted trigger's table, by the name under which the shards divert the trigger. */
    private final Map<String, Integer> diverted = new HashMap<>();

    private ExecutionContext latest;

    private DeferredTriggers(ExecutionContext context) {
        this.latest = context;
    }

    /** Has the shards divert these triggers whenever they fire, until the transaction ends. */
    static void divert(Set<String> triggers, ExecutionContext context) {
        for (String name : triggers) {
            of(context)
                    .diverted
                    .computeIfAbsent(
                            name,
                            absent -> context.schema().catalog().userObjects().relations().stream()
                                    .filter(table -> has(table, name))
                                    .findFirst()
                                    .orElseThrow()
                                    .oid());
        }
        triggers.forEach(name ->
                context.frame().shards().tellUntilEnd(WORD + HexFormat.of().formatHex(name.getBytes(UTF_8))));
    }

    /** Takes note that these shards may have events pending. */
    static void expect(List<ShardId> written, ExecutionContext context) {
        DeferredTriggers pending = of(context);
        pending.shards.addAll(written);
        pending.roles.add(context.frame().role());
        context.beforeCommit(pending);
    }

    /** Runs the triggers that SET CONSTRAINTS has just made immediate. */
    public static void constraintsSet(ExecutionContext context) {
        of(context).fire(List.of());
    }

    /** Runs all that are left, as the transaction commits. */
    @Override
    public void run() {
        fire(shards.stream()
                .map(shard -> ShardCall.write(shard, "SET CONSTRAINTS ALL IMMEDIATE", Bindings.NONE)
                        .with(ShardCall.Trait.ANY_EPOCH))
                .toList());
    }

    private static DeferredTriggers of(ExecutionContext context) {
        DeferredTriggers pending = context.shards().hook(DeferredTriggers.class, () -> new DeferredTriggers(context));
        pending.latest = context;
        return pending;
    }

    /** Refuses DDL that has just given a diverted trigger another name, under which a shard would run it on its own rows. */
    public static void requireSameNames(ExecutionContext context) {
        if (context.frame().isWholeTransaction()) {
            return;
        }
        context.shards()
                .hook(DeferredTriggers.class, () -> new DeferredTriggers(context))
                .diverted
                .forEach((name, oid) -> context.schema()
                        .catalog()
                        .findRelation(oid)
                        .filter(table ->
                                !has(table, name) && table.triggers().stream().anyMatch(Trigger::deferrable))
                        .ifPresent(table -> {
                            throw PostgresException.unsupported(
                                    "table \"" + table.name()
                                            + "\" or its deferrable trigger cannot be renamed or replaced after a write whose triggers the router runs",
                                    "Make that change in a transaction of its own.");
                        }));
    }

    private static boolean has(Relation table, String name) {
        return table.triggers().stream()
                .anyMatch(trigger -> nameOf(table, trigger).equals(name));
    }

    private static String nameOf(Relation table, Trigger trigger) {
        return table.schema() + "." + table.name() + "." + trigger.name();
    }

    private void fire(List<ShardCall> first) {
        ExecutionContext context = latest;
        List<ShardId> asked = List.copyOf(shards);
        List<ShardResult> results = context.shards()
                .runAll(Stream.concat(
                                first.stream(),
                                asked.stream().map(shard -> TriggerEvent.take(shard, NO_STATEMENT, 0, WORD)))
                        .toList());
        for (int index = 0; index < asked.size(); index++) {
            for (TriggerEvent event : TriggerEvent.read(asked.get(index), results.get(first.size() + index), context)) {
                event.requireRoleAmong(roles);
                if (!diverted.containsKey(
                        nameOf(event.call().table(), event.call().trigger()))) {
                    throw event.unexpected();
                }
                if (!event.isFromCopy(context)) {
                    TriggerDepth.fire(event.call(), context);
                }
            }
        }
    }
}
