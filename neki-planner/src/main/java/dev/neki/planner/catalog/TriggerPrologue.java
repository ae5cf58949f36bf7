package dev.neki.planner.catalog;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.FunctionOption;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Source;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Lets the router run a trigger's function in place of the shard, by wrapping the body that the shards store.
 *
 * <pre>
 * BEGIN ... END    =&gt;    BEGIN IF diverted THEN RETURN __neki.divert_trigger(...); END IF; BEGIN ... END; END
 * </pre>
 *
 * The scripts {@code triggers.sql} and {@code event-triggers.sql} have the functions that it calls, and {@code clock.sql} takes it out again for clients. In
 * a {@link Catalog} it is collapsed to a mark, so that analysis and the interpreter see only what the author wrote.
 */
public final class TriggerPrologue {
    /** The OID of the type {@code trigger}. */
    static final int TRIGGER = 2279;

    /** The OID of the type {@code event_trigger}. */
    public static final int EVENT_TRIGGER = 3838;

    /** That of an event trigger's function. */
    public static final String EVENT_PROLOGUE =
            "/*neki*/BEGIN IF __neki.divert_event(TG_EVENT, TG_TAG) THEN RETURN; END IF; /*neki*/";

    /** It is one line, so that line numbers stay. */
    public static final String PROLOGUE = """
            /*neki*/BEGIN IF __neki.diverts_triggers() THEN \
            IF __neki.diverts_trigger(TG_TABLE_SCHEMA, TG_TABLE_NAME, TG_NAME, TG_WHEN, TG_LEVEL) THEN \
            DECLARE neki_query pg_catalog.text; neki_old pg_catalog.text[]; neki_new pg_catalog.text[]; neki_answer pg_catalog.text; \
            BEGIN neki_query := __neki.transition_query(TG_RELID, TG_NAME); \
            IF neki_query IS NOT NULL THEN EXECUTE neki_query INTO neki_old, neki_new; END IF; \
            neki_answer := __neki.divert_trigger(TG_OP, TG_RELID, TG_NAME, CURRENT_USER, \
            pg_catalog.format('%s', OLD), pg_catalog.format('%s', NEW), neki_old, neki_new); \
            IF neki_answer IS NULL THEN RETURN NULL; END IF; NEW := neki_answer; RETURN NEW; END; END IF; END IF; /*neki*/""";

    private static final Map<Integer, String> BY_RESULT = Map.of(TRIGGER, PROLOGUE, EVENT_TRIGGER, EVENT_PROLOGUE);

    private static final String COLLAPSED = "/*__neki.diverts_triggers*/BEGIN ";
    private static final String EPILOGUE = "/*neki*/; END/*neki*/";

    /** What may stand before the prologue. Anything else could declare variables that take the place of NEW and its kin. */
    private static final Pattern DIRECTIVES = Pattern.compile("(?:\\s|--[^\\n\\r]*+|#\\s*+\\w++\\s++\\w++)*+");

    private TriggerPrologue() {}

    /** Whether the shards can divert the calls of a function to the router. */
    public static boolean isIn(PgFunction function) {
        return function.language().equals("plpgsql")
                && function.body().startsWith(COLLAPSED, afterDirectives(function.body()));
    }

    /** Whether the shards can do that for the event trigger's event with this name. */
    public static boolean divertsEvent(String event) {
        return event.equals("sql_drop") || event.equals("ddl_command_end");
    }

    /** Gives the function of an event trigger its prologue at once, since it may fire for the very statement that replaces it. */
    public static Statement adapt(Statement statement) {
        if (!(statement instanceof CreateFunction function
                && function.replace()
                && function.returns() != null
                && function.returns().name().name().equals("event_trigger")
                && function.language().equals("plpgsql"))) {
            return statement;
        }
        return (Statement) Trees.rewrite(
                function,
                part -> part instanceof FunctionOption.Source source
                        ? new FunctionOption.Source(
                                addTo(source.definition(), EVENT_PROLOGUE).orElse(source.definition()), source.symbol())
                        : part);
    }

    /** Returns the body that the shards should store for a function, if it needs the prologue and lacks it. */
    public static Optional<String> bodyFor(PgFunction function) {
        String prologue = BY_RESULT.get(function.result());
        return prologue != null && function.language().equals("plpgsql") && !isIn(function)
                ? addTo(function.body(), prologue)
                : Optional.empty();
    }

    /** Returns a body with the prologue, unless it has one or cannot be read. */
    public static Optional<String> addTo(String body, String prologue) {
        Source source;
        try {
            source = Plpgsql.parseSource(body, true);
        } catch (SqlSyntaxException leftForPostgresToReport) {
            return Optional.empty();
        }
        Source.Span block = source.span(source.body());
        int start = source.body().directives().isEmpty() ? 0 : block.start();
        return body.contains(prologue)
                        || !DIRECTIVES.matcher(body.substring(0, start)).matches()
                ? Optional.empty()
                : Optional.of(new StringBuilder(body)
                        .insert(block.end(), EPILOGUE)
                        .insert(start, prologue)
                        .toString());
    }

    /** Returns a stored body as the catalog has it. An author's own comment must not pass for the mark. */
    static String collapse(String body, int resultType) {
        String prologue = BY_RESULT.get(resultType);
        if (prologue == null) {
            return body;
        }
        int start = afterDirectives(body);
        if (body.startsWith(prologue, start)) {
            return body.substring(0, start) + COLLAPSED + body.substring(start + prologue.length());
        }
        return body.startsWith(COLLAPSED, start) ? body.substring(0, start) + "/**/" + body.substring(start) : body;
    }

    private static int afterDirectives(String body) {
        Matcher directives = DIRECTIVES.matcher(body);
        return directives.lookingAt() ? directives.end() : 0;
    }
}
