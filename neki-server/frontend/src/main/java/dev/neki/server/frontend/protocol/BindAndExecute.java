package dev.neki.server.frontend.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.portal.Portal;
import dev.neki.server.engine.session.Session;

/**
 * A portal that is opened and run in one step, because the client has asked for both.
 *
 * @param maxRows the most rows to send, or 0 for all
 */
record BindAndExecute(Portal portal, Style style, int maxRows) {
    /** The messages that the step answers. */
    enum Style {
        BIND_EXECUTE,
        BIND_DESCRIBE_EXECUTE,
        SIMPLE,
        /** The last statement of a simple query, whose tag follows the commit. */
        LAST_OF_SIMPLE
    }

    /** Takes the step on the event loop if it can, and otherwise hands it to a virtual thread. */
    void start(ProtocolHandler handler, Session session, ClientOutput output, Relay relay, boolean current) {
        Statement syntax = portal.prepared().text().syntax();
        boolean atOnce = syntax instanceof TransactionStatement control
                ? session.block().runsAtOnce(control)
                : syntax == null && session.block().endsAtOnce();
        if (atOnce) {
            run(session, output);
        } else if (syntax instanceof TransactionStatement.Commit
                && current
                && session.block().status() == TransactionStatus.IN_TRANSACTION) {
            portal.open();
            opened(output);
            handler.commit(() -> execute(session, output));
        } else if (!current || !(relay.tryStart(this) || tryKnownSettings(session, output))) {
            handler.offload(() -> run(session, output));
        }
    }

    private boolean tryKnownSettings(Session session, ClientOutput output) {
        ShardResult result = maxRows == 0 && output.charset().equals(UTF_8)
                ? session.knownSettings().tryRun(portal.prepared(), portal.bindings())
                : null;
        if (result != null) {
            answer(session, output, result, 0, 0);
        }
        return result != null;
    }

    /** Gives the client a whole result that the event loop has got, with one row to a batch. */
    void answer(Session session, ClientOutput output, ShardResult result, long nanos, int shards) {
        opened(output);
        result.batches().forEach(rows -> output.buffer().writeBytes(rows.bytes(), rows.start(), rows.length()));
        Results.complete(portal, result.tag(), output);
        ended(session, nanos, result.batches().size(), shards);
    }

    /** Takes note that the event loop has run the statement to its end, without the executor. */
    void ended(Session session, long nanos, long rows, int shards) {
        portal.markRelayed();
        session.meter().completed(portal.prepared(), nanos, rows, shards);
        session.block().markUsed();
    }

    /** Takes the step, blocking if the statement needs to. */
    void run(Session session, ClientOutput output) {
        portal.open();
        opened(output);
        execute(session, output);
    }

    private void execute(Session session, ClientOutput output) {
        String tag = Results.send(portal, maxRows, output);
        if (style == Style.LAST_OF_SIMPLE
                || (portal.invocation().wholeTransaction()
                        && portal.prepared().text().commitsAtOnce())) {
            session.block().endImplicit();
        }
        Results.complete(portal, tag, output);
        output.setCharset(session.settings().current().charset());
    }

    /** Writes what comes before the rows. */
    void opened(ClientOutput output) {
        switch (style) {
            case BIND_EXECUTE -> output.write(BackendMessage.BindComplete.INSTANCE);
            case BIND_DESCRIBE_EXECUTE -> {
                output.write(BackendMessage.BindComplete.INSTANCE);
                Results.describe(portal, output);
            }
            case SIMPLE, LAST_OF_SIMPLE -> {
                if (portal.describe() != null) {
                    Results.describe(portal, output);
                }
            }
        }
    }
}
