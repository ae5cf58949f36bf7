package dev.neki.server.engine.statement;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.engine.activity.Link;
import dev.neki.server.engine.execution.ClientCopy;
import java.nio.charset.Charset;
import java.util.Set;

/** What a session needs from the client's connection. */
public interface ClientLink {
    /** Sends a notice before the next row or tag. Any thread may call it. */
    void notice(Diagnostic notice);

    /** Sends a notification when the client is next outside a transaction; on the event loop. */
    void notification(BackendMessage.NotificationResponse notification);

    /** Forgets the notifications on these channels that have not been sent; on the event loop. */
    void dropNotifications(Set<String> channels);

    /** Fails the running statement, if there is one. Any thread may call it. */
    void cancel(Diagnostic reason);

    Link link();

    /** Ends the connection with this error. Any thread may call it. */
    void terminate(Diagnostic cause);

    ClientCopy copy();

    /** Returns the client's encoding. */
    Charset charset();
}
