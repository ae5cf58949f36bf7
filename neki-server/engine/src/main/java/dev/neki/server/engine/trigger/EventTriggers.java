package dev.neki.server.engine.trigger;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Selection;
import dev.neki.planner.catalog.TriggerPrologue;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.EventTriggerCall;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.ReportSettings;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the event triggers that need more than the authoritative shard has, which is the only one that fires them. The router
 * can do that for the events at a statement's end, as the script {@code event-triggers.sql} explains.
 */
public record EventTriggers(ExecutionContext context) {
    private static final AtomicLong STATEMENTS = new AtomicLong();
    private static final String SQL_DROP = "sql_drop";

    private static final String ENABLED = """
            SELECT evtname, evtfoid, evtevent FROM pg_catalog.pg_event_trigger WHERE evtenabled OPERATOR(pg_catalog.<>) 'D' \
            AND ($1 OPERATOR(pg_catalog.=) '' OR evttags IS NULL OR $1 OPERATOR(pg_catalog.=) ANY (evttags))""";

    /** An enabled trigger, with what its function does. */
    private record Enabled(String name, String event, PgFunction function, Footprint code) {
        boolean suitsRouter() {
            return TriggerPrologue.divertsEvent(event) && function.language().equals("plpgsql");
        }

        /** A shard would list the router's own objects among them. */
        boolean listsDroppedObjects() {
            return event.equals(SQL_DROP) && code.has(Footprint.Trait.EVENT_OBJECTS);
        }
    }

    /** Keeps the triggers in PL/pgSQL from firing for the rest of a statement, which the router runs in several steps. */
    public static void silence(ExecutionContext context) {
        context.frame().shards().words().tellWrites(List.of("no_events"));
    }

    /** Refuses a schema or a placement under which neither that shard nor the router could run some trigger. */
    public void check() {
        refuse("", trigger -> !trigger.suitsRouter());
    }

    /** Refuses a command outside any transaction that would fire a trigger which needs the router. */
    public void checkStandalone(String tag) {
        refuse(tag, trigger -> true);
    }

    /** Runs DDL, and then the triggers that it has fired, if one of them needs the router. */
    public <T> T around(Supplier<T> ddl) {
        if (functions().findAny().isEmpty()) {
            return ddl.get();
        }
        Statement statement = context.frame().statement();
        // A trigger's function fires with its new body for the statement that replaces it.
        boolean replacesOne = statement instanceof CreateFunction create
                && functions()
                        .anyMatch(
                                function -> function.name().equals(create.name().name()));
        boolean diverts = replacesOne
                || enabled("")
                        .anyMatch(trigger -> obstacle(trigger.code()).isPresent() || trigger.listsDroppedObjects());
        if (!diverts) {
            T result = ddl.get();
            if (!isAboutEventTrigger(statement)) {
                // One that has come to need the router may have fired on the shard.
                refuse("", trigger -> true);
            }
            return result;
        }
        long id = STATEMENTS.incrementAndGet();
        context.frame().shards().words().tellAllWrites("events_" + id);
        T result = ddl.get();
        List<List<@Nullable String>> events = take(id);
        context.frame().shards().words().tellAllWrites(null);
        for (int next = 0; next < events.size(); ) {
            next += fire(events.get(next));
        }
        return result;
    }

    static PostgresException refusal(String trigger, String cause) {
        return PostgresException.unsupported(
                "event trigger \"" + trigger + "\" " + cause,
                "The router runs PL/pgSQL for sql_drop and ddl_command_end, inside a transaction. Otherwise use only unsharded tables.");
    }

    private List<List<@Nullable String>> take(long statement) {
        ShardCall call = ShardCall.write(
                context.schema().topology().authoritativeShard(),
                "SELECT * FROM __neki.take_events($1, $2)",
                Bindings.withPermit(Long.toString(statement)));
        return context.shards()
                .run(call.with(ShardCall.Trait.SECRET).with(ShardCall.Trait.ANY_EPOCH))
                .text();
    }

    /** Runs the functions of all triggers that have fired for an event, and returns their number. */
    private int fire(List<@Nullable String> noted) {
        String event = requireNonNull(noted.get(0));
        List<String> functions = Splitter.on(',').omitEmptyStrings().splitToList(requireNonNull(noted.get(3)));
        for (String oid : functions) {
            PgFunction function = context.schema().catalog().function(Integer.parseUnsignedInt(oid));
            EventTriggerCall call = new EventTriggerCall(function, event, requireNonNull(noted.get(1)));
            EventObjects.of(context)
                    .during(
                            function.name(),
                            event.equals(SQL_DROP),
                            requireNonNull(noted.get(2)),
                            () -> context.routines().fire(call));
        }
        return Math.max(1, functions.size());
    }

    private static boolean isAboutEventTrigger(@Nullable Statement statement) {
        return statement instanceof RuleStatement.CreateEventTrigger
                || statement instanceof RuleStatement.AlterEventTrigger
                || (statement instanceof ObjectStatement about && about.kind() == ObjectKind.EVENT_TRIGGER);
    }

    private void refuse(String tag, Predicate<Enabled> refused) {
        enabled(tag)
                .filter(refused)
                .forEach(trigger -> obstacle(trigger.code()).ifPresent(cause -> {
                    throw refusal(trigger.name(), cause);
                }));
    }

    /**
     * Returns the triggers that fire for the command with this tag, or for any if it is empty. It returns none, and asks no shard,
     * unless some function may need the router.
     */
    private Stream<Enabled> enabled(String tag) {
        if (functions()
                .allMatch(function ->
                        codeOf(function).obstacle(context.schema().placements()).isEmpty())) {
            return Stream.empty();
        }
        Catalog catalog = context.schema().catalog();
        return ReportSettings.ask(context, ENABLED, tag).text().stream().map(row -> {
            PgFunction function = catalog.function(Integer.parseUnsignedInt(requireNonNull(row.get(1))));
            return new Enabled(requireNonNull(row.get(0)), requireNonNull(row.get(2)), function, codeOf(function));
        });
    }

    /** With one shard, that shard runs them all. */
    private Stream<PgFunction> functions() {
        return context.schema().topology().shards().size() == 1
                ? Stream.empty()
                : Selection.USERS_FUNCTIONS.in(context.schema().catalog()).stream()
                        .filter(function -> function.result() == TriggerPrologue.EVENT_TRIGGER);
    }

    private Footprint codeOf(PgFunction function) {
        return Names.of(context).footprints().of(function);
    }

    private Optional<String> obstacle(Footprint code) {
        return code.obstacleInEventTrigger(context.schema().placements());
    }
}
