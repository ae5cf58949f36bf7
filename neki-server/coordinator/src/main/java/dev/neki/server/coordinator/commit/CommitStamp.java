package dev.neki.server.coordinator.commit;

import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.PreludeStatement;
import dev.neki.server.coordinator.participant.SessionContext;
import java.util.concurrent.CompletableFuture;

/**
 * Logs the {@link CommitClock}'s time in a transaction that is about to commit. It is taken after all that the transaction has
 * read on other shards, and before anybody can see its writes. So whatever follows from the transaction gets a later one. A
 * stamp needs a permit, since a client that could log one could hold back the transactions that follow it on its shard.
 */
public record CommitStamp(SessionContext session, CommitClock clock) {
    /** Whether a change stream may have to merge several shards' logs of the session's database. */
    public boolean isNeeded() {
        return session.client().isPublished() && session.sidecars().shards().size() > 1;
    }

    /** Has a shard's next request log the stamp. Call it on the event loop, where it also completes. */
    public CompletableFuture<Void> addTo(Participant writer) {
        String database = session.client().login().database();
        return session.keys()
                .fetch(database, writer.shard())
                .thenComposeAsync(
                        key -> clock.read(session.loop(), database)
                                .thenAccept(time ->
                                        time.ifPresent(micros -> writer.runBeforeCommit(new PreludeStatement.Opaque(
                                                key.inPrelude("SELECT __neki.mark_commit($1, " + micros + ")"))))),
                        step -> Futures.runOn(session.loop(), step));
    }
}
