package dev.neki.server.engine.trigger;

import static java.util.Objects.requireNonNullElse;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The objects that the event of a running event trigger is about. A shard tells them only while its statement runs, so they are
 * written out in the statements of the trigger's code.
 *
 * <pre>
 * FROM pg_event_trigger_dropped_objects()    =&gt;    FROM (SELECT * FROM jsonb_to_recordset($1) AS (classid oid, ...)) AS ...
 * </pre>
 */
final class EventObjects {
    private static final String DROPPED = "pg_event_trigger_dropped_objects";
    private static final String COMMANDS = "pg_event_trigger_ddl_commands";

    private static final String DROPPED_COLUMNS = """
            classid pg_catalog.oid, objid pg_catalog.oid, objsubid integer, original boolean, normal boolean, is_temporary boolean, \
            object_type pg_catalog.text, schema_name pg_catalog.text, object_name pg_catalog.text, object_identity pg_catalog.text, \
            address_names pg_catalog.text[], address_args pg_catalog.text[]""";

    /** Only C can read the last column, which is NULL here. */
    private static final String COMMAND_COLUMNS = """
            classid pg_catalog.oid, objid pg_catalog.oid, objsubid integer, command_tag pg_catalog.text, object_type pg_catalog.text, \
            schema_name pg_catalog.text, object_identity pg_catalog.text, in_extension boolean, command pg_catalog.text""";

    private @Nullable Event current;

    /** An event, with its objects as a JSON array. */
    private record Event(String trigger, boolean drops, String objects) {
        boolean isListedBy(FunctionCall call) {
            return isCallOf(call, drops ? DROPPED : COMMANDS);
        }
    }

    static EventObjects of(ExecutionContext context) {
        return context.sessionState(EventObjects.class, EventObjects::new);
    }

    /** Runs a trigger's function for an event. */
    void during(String trigger, boolean drops, String objects, Runnable function) {
        Event outer = current;
        current = new Event(trigger, drops, objects);
        try {
            function.run();
        } finally {
            current = outer;
        }
    }

    /** Returns a statement with the objects in place of the function that lists them. */
    TriggerStatement writtenOut(TriggerStatement given) {
        Event event = current;
        if (event == null) {
            return given;
        }
        int number = given.bindings().count() + 1;
        Statement statement = (Statement) Trees.rewrite(given.statement(), node -> listing(node, event, number));
        if (Trees.findAll(statement, FunctionCall.class).stream()
                .anyMatch(call -> event.isListedBy(call) || isCallOf(call, COMMANDS))) {
            throw EventTriggers.refusal(event.trigger(), "lists objects in another way than as an item of FROM");
        }
        if (statement.equals(given.statement())) {
            return given;
        }
        List<Bindings.Parameter> parameters = new ArrayList<>(given.bindings().parameters());
        parameters.add(Bindings.Parameter.text(Oid.JSONB, event.objects()));
        return new TriggerStatement(
                statement,
                statement.toSql(),
                new Bindings(parameters, given.bindings().resultFormats()));
    }

    private static Node listing(Node node, Event event, int parameter) {
        if (!(node instanceof FunctionTable table
                && table.calls().size() == 1
                && table.calls().getFirst().function() instanceof FunctionCall call
                && event.isListedBy(call))) {
            return node;
        }
        String rows = "SELECT * FROM ROWS FROM (pg_catalog.jsonb_to_recordset($%d) AS (%s)) %s"
                .formatted(
                        parameter,
                        event.drops() ? DROPPED_COLUMNS : COMMAND_COLUMNS,
                        table.ordinality() ? "WITH ORDINALITY" : "");
        return new DerivedTable(
                false,
                (Query) Parser.parse(rows).getFirst(),
                requireNonNullElse(table.alias(), Alias.of(call.name().name())));
    }

    private static boolean isCallOf(FunctionCall call, String builtIn) {
        return call.name().name().equals(builtIn)
                && requireNonNullElse(call.name().schema(), PgSchema.CATALOG).equals(PgSchema.CATALOG);
    }
}
