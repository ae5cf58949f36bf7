package dev.neki.server.engine.notification;

import com.google.common.primitives.Ints;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.BackendMessage.NotificationResponse;
import org.jspecify.annotations.Nullable;

/**
 * Tells which client has sent a notification, where Postgres names only the pooled connection.
 *
 * <p>Postgres delivers a transaction's notifications together and in order. So a transaction that may send any puts two
 * of the router's own around them: the first has the client's process id, and the last nothing.
 */
public final class Signatures {
    static final String CHANNEL = "__neki.sender";

    /** The statement that follows a transaction's notifications. */
    public static final String CLOSING = "NOTIFY " + Quoting.identifier(CHANNEL);

    private int backend;
    private @Nullable Integer client;

    Signatures() {}

    /** Returns the statement that goes before a client's notifications. Postgres drops its repetitions. */
    public static String opening(int processId) {
        return CLOSING + ", '" + processId + "'";
    }

    /** Takes a connection's next notification, and returns it as clients see it, or null if it is the router's own. */
    @Nullable
    NotificationResponse read(NotificationResponse next) {
        if (next.channel().equals(CHANNEL)) {
            backend = next.processId();
            client = Ints.tryParse(next.payload());
            return null;
        }
        return client != null && backend == next.processId()
                ? new NotificationResponse(client, next.channel(), next.payload())
                : next;
    }
}
