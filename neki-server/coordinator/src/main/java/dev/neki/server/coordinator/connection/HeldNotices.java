package dev.neki.server.coordinator.connection;

import dev.neki.pgwire.Diagnostic;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Passes notices on, or keeps those of a request that may be run again until it is known to count. Any thread may call it. */
public final class HeldNotices implements Consumer<Diagnostic> {
    private final Consumer<Diagnostic> client;
    private @Nullable List<Diagnostic> held;

    public HeldNotices(Consumer<Diagnostic> client) {
        this.client = client;
    }

    public synchronized void hold() {
        held = new ArrayList<>();
    }

    public synchronized void release() {
        if (held != null) {
            held.forEach(client);
            held = null;
        }
    }

    @Override
    public synchronized void accept(Diagnostic notice) {
        if (held == null) {
            client.accept(notice);
        } else {
            held.add(notice);
        }
    }
}
