package dev.neki.server.engine.statement;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Option;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.server.coordinator.call.Description;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.engine.execution.Schema;
import dev.neki.server.engine.settings.SettingValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prepares a session's statements. Types, columns and errors are Postgres's own: it describes the client's text. */
public final class Preparer {
    private static final Map<String, Integer> EXPLAIN_TYPES = Map.of("json", 114, "xml", 142);

    private Preparer() {}

    /** Returns the statement if the plan cache has it. It never blocks. */
    public static @Nullable Prepared cached(Session session, String sql, List<Integer> declaredTypes) {
        Prepared known = session.services().plans().get(key(session, sql, declaredTypes));
        return known != null && isCurrent(session, known) ? known : null;
    }

    /** Whether a statement holds for the session's present schema and settings. */
    public static boolean isCurrent(Session session, Prepared prepared) {
        return prepared.holdsFor(
                session.schema().cached(), session.sessionSettings().current().planningKey());
    }

    /** Parses and prepares the text of one statement. */
    public static Prepared prepare(Session session, String sql, List<Integer> declaredTypes) {
        boolean standard = session.sessionSettings().current().standardConformingStrings();
        return prepare(session, StatementText.parse(sql, standard), declaredTypes);
    }

    /** Prepares a statement, from the cache if it can. */
    public static Prepared prepare(Session session, StatementText text, List<Integer> declaredTypes) {
        if (session.block().status() == TransactionStatus.FAILED && !text.endsFailure()) {
            throw TransactionBlock.failed();
        }
        Prepared prepared = cached(session, text.sql(), declaredTypes);
        if (prepared != null) {
            return prepared;
        }
        prepared = switch (text.syntax()) {
            case CursorStatement.Fetch fetch when !fetch.move() -> fetch(session, text, fetch, declaredTypes);
            case SessionStatement.Execute execute ->
                local(
                        text,
                        declaredTypes,
                        session.statement(execute.name()).current(session).columns());
            case Explain explain -> explain(session, text, explain, declaredTypes);
            case null, default ->
                text.isPlanned() || SessionStatements.isDescribedByShard(text)
                        ? describe(session, text, declaredTypes)
                        : local(text, declaredTypes, null);
        };
        if (!text.refersToSession()
                && !(prepared.dependsOnSchema() && prepared.schema().uncommitted())) {
            session.services().plans().put(key(session, text.sql(), declaredTypes), prepared);
        }
        return prepared;
    }

    /** Prepares a statement that stands inside the client's, where the positions in its errors would be wrong. */
    static Prepared prepareInner(Session session, Statement inner, List<Integer> declaredTypes) {
        try {
            return prepare(session, inner.toSql(), declaredTypes);
        } catch (PostgresException failure) {
            throw failure.diagnostic().withPosition(0).toException();
        }
    }

    private static Prepared local(StatementText text, List<Integer> types, @Nullable List<ColumnDescription> columns) {
        return new Prepared(text, types, new Description(types, columns), null);
    }

    private static Prepared fetch(
            Session session, StatementText text, CursorStatement.Fetch fetch, List<Integer> types) {
        Cursor cursor = session.portals().cursor(fetch.cursor());
        return cursor == null
                ? describe(session, text, types)
                : local(text, types, cursor.portal().prepared().columns());
    }

    /** Postgres does not know the router's options, so it describes only the statement that is explained. */
    private static Prepared explain(Session session, StatementText text, Explain explain, List<Integer> declaredTypes) {
        Prepared inner = prepareInner(session, explain.statement(), declaredTypes);
        String format =
                Option.find(explain.options(), "format").map(Option::text).orElse("text");
        int type = EXPLAIN_TYPES.getOrDefault(format, Oid.TEXT);
        // A generic plan's parameters are never bound.
        boolean generic = Option.find(explain.options(), "generic_plan")
                .filter(Option::isOn)
                .isPresent();
        Description description = new Description(
                generic ? declaredTypes : inner.parameterTypes(),
                List.of(ColumnDescription.of("QUERY PLAN", type, -1)));
        return new Prepared(
                text,
                declaredTypes,
                description,
                basis(session, text, session.schema().get(), description));
    }

    private static Prepared.Basis basis(Session session, StatementText text, Schema schema, Description description) {
        SettingValues settings = session.sessionSettings().current();
        PlanOptions options = PlanOptions.of(
                        settings.searchPath(), settings.currentUser(), description.parameterTypes(), false)
                .forcing(settings.forcedPlan());
        return new Prepared.Basis(
                schema,
                settings.planningKey(),
                options,
                settings.routing(),
                SessionCalls.in(text, schema, settings, session.ownSettings().keySet()));
    }

    private static Prepared describe(Session session, StatementText text, List<Integer> declaredTypes) {
        while (true) {
            Schema schema = session.schema().get();

            try {
                Description description = new Describer(session, schema).describe(text, declaredTypes);
                return new Prepared(text, declaredTypes, description, basis(session, text, schema, description));
            } catch (StaleSchemaException stale) {
                session.schema().heardOf(stale.epoch());
                if (session.schema().get().epoch() == schema.epoch()) {
                    throw stale;
                }
            }
        }
    }

    static PlanCache.Key key(Session session, String sql, List<Integer> declaredTypes) {
        return new PlanCache.Key(
                session.login().database(), session.sessionSettings().current().planningKey(), sql, declaredTypes);
    }
}
