package dev.neki.server.engine.session;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.engine.activity.Link;
import dev.neki.server.engine.context.ClientChannel;
import dev.neki.server.engine.notification.NotificationSink;

/** What a session needs from the client's connection. */
public interface ClientLink extends ClientChannel, NotificationSink {
    /** Fails the running statement, if there is one. Any thread may call it. */
    void cancel(Diagnostic reason);

    /** Returns the connection's addresses and encryption. */
    Link link();
}
