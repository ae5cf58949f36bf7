package dev.neki.server.frontend.protocol;

import dev.neki.parser.SourceStatement;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.plancache.SettingsUpdate;
import dev.neki.server.engine.plancache.StatementText;
import dev.neki.server.engine.plancache.Templates;
import dev.neki.server.engine.portal.Portal;
import dev.neki.server.engine.session.Session;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Runs a Query message's statements in turn. Each is prepared only when the one before it has run. */
final class SimpleQueries {
    private final ProtocolHandler handler;
    private final Session session;
    private final ClientOutput output;
    private final Relay relay;
    private final Queue<SourceStatement> remaining = new ArrayDeque<>();
    private @Nullable SourceStatement current;
    private @Nullable NamedStatement prepared;
    private @Nullable String tag;

    /** Whether the shards get another text than the client has sent, so that the positions in their errors mean nothing. */
    private boolean rewritten;

    private boolean started;

    SimpleQueries(ProtocolHandler handler, Session session, ClientOutput output, Relay relay) {
        this.handler = handler;
        this.session = session;
        this.output = output;
        this.relay = relay;
    }

    void start(String sql) {
        started = true;
        current = null;
        session.statements().remove("");
        session.block().startQuery();
        session.meter().progress().received(sql);
        Templates.Match match = Templates.match(session.preparer(), sql);
        rewritten = match != null;
        if (match != null) {
            run(named(match.prepared()), match.bindings());
            return;
        }
        Prepared cached = session.preparer().cached(sql, List.of());
        if (cached != null) {
            run(named(cached), Bindings.NONE);
        } else {
            handler.offload(() -> split(sql));
        }
    }

    private NamedStatement named(Prepared statement) {
        return new NamedStatement(session.preparer(), statement);
    }

    private void split(String sql) {
        prepared = handler.prepareWithArrays(sql);
        if (prepared != null) {
            rewritten = true;
            return;
        }
        List<SourceStatement> statements =
                StatementText.split(sql, session.settings().current().standardConformingStrings());
        if (statements.size() > 1) {
            session.block().setSeveralStatements(true);
            remaining.addAll(statements);
        } else {
            StatementText text = new StatementText(
                    sql, statements.isEmpty() ? null : statements.getFirst().statement());
            Prepared only = session.preparer().prepare(text, List.of());
            Templates.learn(session.preparer(), only);
            prepared = named(only);
        }
    }

    boolean hasNext() {
        return prepared != null || !remaining.isEmpty();
    }

    void next() {
        NamedStatement ready = prepared;
        prepared = null;
        if (ready == null) {
            SourceStatement source = remaining.remove();
            current = source;
            StatementText text = new StatementText(source.text(), source.statement());
            Prepared cached = session.preparer().cached(text.sql(), List.of());
            if (cached == null) {
                handler.offload(() -> prepared = named(session.preparer().prepare(text, List.of())));
                return;
            }
            ready = named(cached);
        }
        run(ready, ready.bindings(Bindings.NONE));
    }

    private void run(NamedStatement named, Bindings bindings) {
        Prepared statement = named.last();
        session.preparer().requireAllowed(statement.text());
        if (statement.parameterTypes().size() > bindings.count()) {
            throw Diagnostic.error("42P02", "there is no parameter $1").toException();
        }
        String setConfig = SettingsUpdate.query(statement);
        if (setConfig != null) {
            tag = SettingsUpdate.TAG;
            handler.offload(() -> prepared = named(session.preparer().prepare(setConfig, List.of())));
            return;
        }
        boolean last = remaining.isEmpty();
        boolean alone = last && current == null && session.block().isFresh();
        Portal portal = session.newPortal(
                named, session.portals().inSimpleQuery(statement, bindings), Invocation.top(alone, true));
        if (tag != null) {
            portal.standFor(tag);
            tag = null;
        }
        session.portals().add("", portal);
        // The tag of a relayed statement goes out at once, so one that a commit must follow is not relayed.
        boolean commitFollows = last && !alone && session.block().isImplicit();
        new BindAndExecute(portal, last ? BindAndExecute.Style.LAST_OF_SIMPLE : BindAndExecute.Style.SIMPLE, 0)
                .start(
                        handler,
                        session,
                        output,
                        relay,
                        !commitFollows && session.preparer().isCurrent(statement));
    }

    /** Drops the statements that are left, and returns the error with its position counted in the whole query. */
    Diagnostic abandon(Diagnostic error) {
        SourceStatement failed = current;
        remaining.clear();
        tag = null;
        prepared = null;
        current = null;
        if (rewritten) {
            return error.withPosition(0);
        }
        return failed == null || error.position() == 0
                ? error
                : error.withPosition(error.position() + failed.source().codePointCount(0, failed.start()));
    }

    /** Forgets the query that has ended. */
    void finish() {
        if (started) {
            started = false;
            session.portals().close("");
        }
        rewritten = false;
        session.block().setSeveralStatements(false);
        current = null;
    }
}
