package dev.neki.server.engine.notification;

import dev.neki.pgwire.BackendMessage.NotificationResponse;
import dev.neki.pgwire.Diagnostic;

/** A session that listens. It is called on any event loop, and must not block. */
public interface Subscriber {
    /** Takes a notification on one of its channels. They come in the order of their commits. */
    void notified(NotificationResponse notification);

    /** Hears that the shared connection is gone, so that it would miss notifications from now on. */
    void lost(Diagnostic cause);
}
