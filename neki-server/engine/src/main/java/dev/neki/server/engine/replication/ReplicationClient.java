package dev.neki.server.engine.replication;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.server.engine.session.Session;
import dev.neki.sidecar.Login;
import java.time.Duration;
import java.util.List;

/** A replication connection, as a running command sees it. One thread may receive while another sends. */
public interface ReplicationClient {
    Login.Client login();

    /** Returns the process id by which clients know the session. */
    int processId();

    Session session();

    /** Runs a statement in the session, and returns its first row as text. With no rows, the list is empty. */
    List<String> query(String sql);

    /** Sends a message at once. */
    void send(BackendMessage message);

    /** Sends whole messages at once, and blocks while the client is behind. */
    void write(byte[] messages, int length);

    /** Blocks for the client's next messages, and returns none if it is silent for so long. It throws at a cancel. */
    List<FrontendMessage> receive(Duration patience);

    /** Returns the CopyData that has come and not been received, even if the client is gone. */
    List<FrontendMessage.CopyData> takeUnread();

    /** Sends a last error and closes the connection. Any thread may call it. */
    void terminate(Diagnostic cause);
}
