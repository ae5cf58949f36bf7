package dev.neki.server.engine.replication;

import dev.neki.pgwire.Diagnostic;

/** Serves the replication commands of one connection. Its other queries run in its session, as anybody's do. */
public interface WalSender {
    /** Serves replication connections. */
    interface Factory {
        /** Throws unless the client's role may replicate. It blocks. */
        WalSender open(ReplicationClient client);
    }

    /** Takes note of each simple query, on the event loop, and tells whether it is a command for {@link #run}. */
    boolean accept(String query);

    /** Runs a command, and sends all of its answer but ReadyForQuery. It blocks. */
    void run(String command);

    /** Fails the command that is running. Any thread may call it. */
    void cancel(Diagnostic reason);

    /** Releases all that the connection holds, once no command runs. It blocks. */
    void close();
}
