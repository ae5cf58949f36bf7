package dev.neki.server.engine.activity;

import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** This router's sessions. Any thread may use it. */
public final class Clients {
    private final Map<Long, Client> byOwner = new ConcurrentHashMap<>();

    public void add(Client client) {
        byOwner.put(client.owner(), client);
    }

    public void remove(Client client) {
        byOwner.remove(client.owner());
    }

    public @Nullable Client find(long owner) {
        return byOwner.get(owner);
    }

    /** Returns a live view. */
    public Collection<Client> all() {
        return Collections.unmodifiableCollection(byOwner.values());
    }
}
