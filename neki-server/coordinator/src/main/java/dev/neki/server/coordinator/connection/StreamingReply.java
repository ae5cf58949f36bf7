package dev.neki.server.coordinator.connection;

import dev.neki.sidecar.Reply;

/** A reply whose rows a cursor may read, and which therefore survives a rollback to a savepoint that came after it. */
public interface StreamingReply extends Reply {
    /** Returns its place among the session's savepoints, which take their numbers from the same counter. */
    long number();

    /** Records that a rollback has discarded some of its rows. */
    void markAbandoned();
}
