package dev.neki.sidecar.local;

import dev.neki.pgwire.FrontendMessage;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.pool.Connection;
import dev.neki.sidecar.pool.Pool;
import dev.neki.sidecar.pool.Slot;
import java.util.concurrent.CompletableFuture;

/** Returns a connection to its pool, without any state that its session has left. */
final class Handback {
    private Handback() {}

    /** Rolls back and resets as needed. A connection on which that fails is closed. No batch may be in flight. */
    static void end(Pool pool, Slot slot) {
        Connection connection = slot.connection();
        connection.hold(0, null);
        connection.setPaused(false);
        CompletableFuture<?> cleaning;
        if (connection.status() != 'I') {
            cleaning = connection.query(batch -> batch.add(new FrontendMessage.Query("ROLLBACK")));
        } else if (connection.session().isDirty()) {
            cleaning = connection.wipe();
        } else if (connection.session().needsProbe()) {
            cleaning = connection.probeCustomSettings();
        } else {
            pool.giveBack(slot);
            return;
        }
        var unused = cleaning.whenComplete((done, failure) -> {
            if (failure == null) {
                end(pool, slot);
            } else {
                connection.abort(Failures.of(failure));
            }
        });
    }
}
