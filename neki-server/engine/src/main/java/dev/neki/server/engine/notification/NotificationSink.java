package dev.neki.server.engine.notification;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import java.util.Set;

/** The client's connection, as its notifications see it. */
public interface NotificationSink {
    /** Sends a notification when the client is next outside a transaction; on the event loop. */
    void notification(BackendMessage.NotificationResponse notification);

    /** Makes sure that the notifications which are waiting now will be sent, whatever is dropped later; on the event loop. */
    void keepNotifications();

    /** Forgets the other notifications on these channels that have not been sent; on the event loop. */
    void dropNotifications(Set<String> channels);

    /** Ends the connection with this error. Any thread may call it. */
    void terminate(Diagnostic cause);
}
