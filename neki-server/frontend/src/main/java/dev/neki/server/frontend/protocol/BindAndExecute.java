package dev.neki.server.frontend.protocol;

import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.TransactionStatus;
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
        } else if (!current || !relay.tryStart(this)) {
            handler.offload(() -> run(session, output));
        }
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
