package dev.neki.server.engine.trigger;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.write.KeySchedule;
import dev.neki.planner.plan.write.TriggeredWrite;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.constraint.StatementKeys;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Refusals;
import dev.neki.server.engine.context.TriggerCall;
import dev.neki.server.engine.query.TextRoundTrip;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One statement's triggers that the router runs. It has the shards divert them, fires BEFORE STATEMENT triggers as it hears
 * of them, and keeps AFTER triggers for the statement's end. However many statements the shards run for the client's one,
 * each statement trigger fires once, with the transition tables of them all.
 */
public final class TriggerQueue {
    private static final long MAX_BYTES = 256 << 20;
    private static final List<String> AFTER_STATEMENT_ORDER = List.of("DELETE", "UPDATE", "INSERT");
    private static final AtomicLong STATEMENTS = new AtomicLong();

    private final List<Integer> targets;
    private final Set<Integer> reached;
    private final ExecutionContext context;
    private final long id = STATEMENTS.incrementAndGet();
    private final List<TriggerCall> afterRows = new ArrayList<>();
    private final Map<List<Object>, TriggerCall> statements = new LinkedHashMap<>();
    private final @Nullable TriggerQueue outer;
    private final StatementKeys keys;
    private final Map<List<Object>, Map<String, List<String>>> transitionsOfRows = new HashMap<>();
    private final InsertOrder insertOrder = new InsertOrder();
    private long round;
    private long bytes;
    private boolean defers;

    /** Takes the tables as a {@link TriggeredWrite} has them. */
    TriggerQueue(
            List<Integer> targets,
            Set<Integer> reached,
            KeySchedule schedule,
            ConstraintMaintenance maintenance,
            ExecutionContext context) {
        TriggerQueue acting = Acting.of(context).queue;
        this.outer = acting != null && isCaller(acting.context.frame(), context.frame()) ? acting : null;
        this.keys = new StatementKeys(context, maintenance, schedule, outer == null ? null : outer.keys);
        this.targets = targets;
        this.reached = reached;
        this.context = context;
    }

    /** The statement for which the session is running the action of a foreign key. */
    private static final class Acting {
        private @Nullable TriggerQueue queue;

        static Acting of(ExecutionContext context) {
            return context.sessionState(Acting.class, Acting::new);
        }
    }

    @SuppressWarnings("ReferenceEquality") // A frame is one attempt at one statement.
    private static boolean isCaller(Frame caller, Frame nested) {
        return nested.invocation().internal() && nested.invocation().caller() == caller;
    }

    /** Returns the statement's keys. */
    public StatementKeys keys() {
        return keys;
    }

    /** What some calls have given, and the events that they have caused. */
    public record Outcome<T>(T result, List<TriggerEvent> events) {}

    /** Fires the BEFORE STATEMENT triggers. From then on the statement's writes divert their AFTER triggers. */
    void open(TriggeredWrite plan) {
        defers = !plan.deferrable().isEmpty();
        reached.forEach(table ->
                TextRoundTrip.require(context.schema().catalog().relation(table).rowType(), context));
        DeferredTriggers.divert(plan.deferrable(), context);
        keys.open();
        divert(false);
        for (TriggeredWrite.Opening opening : plan.openings()) {
            ShardId shard = opening.shards().getFirst();
            add(write(ShardCall.write(shard, opening.sql(), Bindings.NONE), Map.of())
                    .events());
        }
    }

    /**
     * Runs a write with its BEFORE ROW triggers diverted too, and takes its events in the same round trip.
     *
     * @param answers what those triggers have returned so far, which is nothing for one that skips the row
     */
    public Outcome<ShardResult> write(ShardCall write, Map<TriggerCall, Optional<String>> answers) {
        round++;
        List<ShardCall> calls = new ArrayList<>();
        if (!answers.isEmpty()) {
            Bindings bindings =
                    Bindings.withPermit(Long.toString(id), Long.toString(round), TriggerEvent.answers(answers));
            calls.add(ShardCall.write(write.shard(), "SELECT __neki.answer_triggers($1, $2, $3, $4)", bindings)
                    .with(ShardCall.Trait.SECRET));
        }
        calls.add(write);
        calls.add(TriggerEvent.take(write.shard(), id, round, word()));
        divert(true);
        try {
            List<ShardResult> results = context.shards().runAll(calls);
            return new Outcome<>(results.get(results.size() - 2), read(write.shard(), results.getLast()));
        } finally {
            round++;
            divert(false);
        }
    }

    /** Takes note of the shards to which a batch of new rows goes, in the rows' order. */
    public void expectInserts(List<ShardId> shards) {
        insertOrder.add(shards);
    }

    /** Queues the events of a write that has taken effect. */
    public void add(List<TriggerEvent> events) {
        if (outer != null) {
            outer.add(events.stream()
                    .filter(event -> TriggerDepth.admits(event.call(), context))
                    .map(this::asOuterEvent)
                    .toList());
            return;
        }
        for (TriggerEvent event : events) {
            TriggerCall call = event.call();
            if (event.isFromCopy(context) || call.trigger().precedesRow()) {
                continue;
            }
            count(call);
            List<Object> key = List.of(call.table(), call.trigger().name(), call.operation());
            if (call.trigger().forEachRow()) {
                afterRows.add(call.transitionTables().isEmpty() ? call : withAllRows(call, key));
                continue;
            }
            TriggerCall known = statements.putIfAbsent(key, call);
            if (known != null) {
                call.transitionTables()
                        .forEach((name, rows) -> requireNonNull(
                                        known.transitionTables().get(name))
                                .addAll(rows));
            } else if (call.trigger().timing() == Trigger.Timing.BEFORE) {
                fire(call);
            }
        }
    }

    /** Returns the call of a row trigger with the transition tables that all of its calls share and add to. */
    private TriggerCall withAllRows(TriggerCall call, List<Object> key) {
        Map<String, List<String>> all = transitionsOfRows.computeIfAbsent(key, absent -> new HashMap<>());
        call.transitionTables()
                .forEach((name, rows) ->
                        all.computeIfAbsent(name, absent -> new ArrayList<>()).addAll(rows));
        return new TriggerCall(
                call.table(), call.trigger(), call.operation(), call.role(), call.oldRow(), call.newRow(), all);
    }

    /** Runs a trigger now, and returns the row that it has returned. */
    public Optional<String> fire(TriggerCall call) {
        return TriggerDepth.fire(call, context);
    }

    /** Before Postgres 18, an AFTER trigger under an action runs as the statement's role, and not as the table's owner. */
    private TriggerEvent asOuterEvent(TriggerEvent event) {
        TriggerCall call = event.call();
        if (call.trigger().timing() != Trigger.Timing.AFTER
                || context.schema().catalog().database().serverVersion() >= 180_000) {
            return event;
        }
        String role = requireNonNull(outer).context.frame().role();
        return new TriggerEvent(
                event.shard(),
                new TriggerCall(
                        call.table(),
                        call.trigger(),
                        call.operation(),
                        role,
                        call.oldRow(),
                        call.newRow(),
                        call.transitionTables()),
                false);
    }

    /**
     * Checks the keys and runs their actions, once the statement has written its rows. Postgres fires a row's triggers in the order of
     * their names, so those whose names come before that of a foreign key's own run first.
     */
    void checkKeys() {
        boolean anyEarlier = reached.stream()
                .flatMap(table -> context.schema().catalog().relation(table).triggers().stream())
                .anyMatch(TriggerQueue::precedesKeys);
        if (anyEarlier && outer == null) {
            keys.hold();
            if (keys.holdsChanges()) {
                takeEvents();
                fireBeforeKeys();
            }
        }
        keys.check(this::act);
    }

    /** The keys of all rows are checked at one point, so no row's later trigger may come before another row's earlier one. */
    private void fireBeforeKeys() {
        List<TriggerCall> earlier = afterRows.stream()
                .takeWhile(call -> precedesKeys(call.trigger()))
                .toList();
        afterRows.subList(0, earlier.size()).clear();
        for (TriggerCall call : afterRows) {
            if (precedesKeys(call.trigger())) {
                throw Refusals.toPostgres(
                        WriteRefusals.inSteps("each row of \"" + call.table().name()
                                + "\" has triggers both before and after its foreign keys across shards"));
            }
        }
        earlier.forEach(this::fire);
    }

    private static boolean precedesKeys(Trigger trigger) {
        return trigger.forEachRow()
                && trigger.timing() == Trigger.Timing.AFTER
                && trigger.name().compareTo("RI_ConstraintTrigger") < 0;
    }

    /** Runs an action inside the trigger of its key. Its AFTER triggers and keys join this statement's. */
    private void act(Runnable statement) {
        Acting acting = Acting.of(context);
        TriggerQueue before = acting.queue;
        // The events so far come before those of the action.
        takeEvents();
        acting.queue = this;
        try {
            TriggerDepth.inside(context, () -> {
                statement.run();
                return true;
            });
        } finally {
            acting.queue = before;
        }
    }

    private void takeEvents() {
        List<ShardId> written = context.shards().written().stream().sorted().toList();
        List<ShardResult> taken = context.shards()
                .runAll(written.stream()
                        .map(shard -> TriggerEvent.take(shard, id, 0, word()))
                        .toList());
        round++;
        divert(false);
        List<TriggerEvent> events = new ArrayList<>();
        for (int index = 0; index < written.size(); index++) {
            events.addAll(read(written.get(index), taken.get(index)));
        }
        add(insertOrder.restore(events));
    }

    /** Takes the events that are left, and runs all AFTER triggers: table by table, first for the rows. */
    void close() {
        takeEvents();
        context.frame().shards().words().tellWrites(List.of());
        if (defers) {
            DeferredTriggers.expect(context.shards().written().stream().sorted().toList(), context);
        }
        Stream<TriggerCall> afterStatements = statements.values().stream()
                .filter(call -> call.trigger().timing() == Trigger.Timing.AFTER)
                .sorted(Comparator.comparingInt(call -> AFTER_STATEMENT_ORDER.indexOf(call.operation())));
        Map<Relation, Integer> ranks = new HashMap<>();
        Stream.concat(afterRows.stream(), afterStatements)
                .sorted(Comparator.comparing(call -> ranks.computeIfAbsent(call.table(), this::rank)))
                .forEachOrdered(this::fire);
    }

    /** The tables that only the actions of foreign keys change come after those that the statement names. */
    private int rank(Relation table) {
        Catalog catalog = context.schema().catalog();
        return IntStream.range(0, targets.size())
                .filter(index -> catalog.withDescendants(catalog.relation(targets.get(index)))
                        .contains(table))
                .findFirst()
                .orElse(targets.size());
    }

    private List<TriggerEvent> read(ShardId shard, ShardResult taken) {
        List<TriggerEvent> events = TriggerEvent.read(shard, taken, context);
        for (TriggerEvent event : events) {
            event.requireRoleAmong(Set.of(context.frame().role()));
            if (!reached.contains(event.call().table().oid())) {
                throw event.unexpected();
            }
        }
        return events;
    }

    private void count(TriggerCall call) {
        bytes += 100
                + String.valueOf(call.oldRow()).length()
                + String.valueOf(call.newRow()).length();
        call.transitionTables().values().forEach(rows -> rows.forEach(row -> bytes += 40 + row.length()));
        if (bytes > MAX_BYTES) {
            throw Diagnostic.error(
                            "53400",
                            "the triggers that the router runs for one statement may have at most 256 MB of rows")
                    .withHint("Write fewer rows in each statement.")
                    .toException();
        }
    }

    private void divert(boolean beforeRows) {
        List<String> words = new ArrayList<>(keys.words());
        words.addAll(beforeRows ? List.of(word(), "before_row") : List.of(word()));
        context.frame().shards().words().tellWrites(words);
    }

    /** Taking events makes a shard forget the word. So each round has its own, which the shard is told anew. */
    private String word() {
        return "triggers_" + id + "_" + round;
    }
}
