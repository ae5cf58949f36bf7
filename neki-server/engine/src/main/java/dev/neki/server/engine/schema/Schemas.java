package dev.neki.server.engine.schema;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.permit.ShardKeys;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import dev.neki.topology.store.TopologyStore;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The databases that the router's clients use: the schema of each, and who is connected to it. */
public final class Schemas {
    /** How long Postgres waits for a database's other sessions to end. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private static final Duration POLL = Duration.ofMillis(20);

    /** Long enough for a database's last commit decisions to be removed. */
    private static final Duration AFTERCARE = Duration.ofSeconds(45);

    private final InternalSql sql;
    private final ShardKeys keys;
    private final TopologyStore store;
    private final ShardId authoritative;
    private final String maintenanceDatabase;
    private final CatalogSource catalogs;
    private final Map<String, DatabaseSchema> databases = new ConcurrentHashMap<>();
    private final Map<Long, Client> clients = new ConcurrentHashMap<>();

    private final Cache<String, Boolean> latelyLeft =
            Caffeine.newBuilder().expireAfterWrite(AFTERCARE).build();

    private record Client(String database, Consumer<Diagnostic> terminate) {}

    public Schemas(
            InternalSql sql,
            ShardKeys keys,
            TopologyStore store,
            CatalogSource catalogs,
            ShardId authoritative,
            String maintenanceDatabase) {
        this.catalogs = catalogs;
        this.keys = keys;
        this.sql = sql;
        this.store = store;
        this.authoritative = authoritative;
        this.maintenanceDatabase = maintenanceDatabase;
    }

    /** Returns a database that every shard has. */
    public String maintenanceDatabase() {
        return maintenanceDatabase;
    }

    /** Returns a database's schema, which is read when it is first needed. */
    public DatabaseSchema of(String database) {
        return databases.computeIfAbsent(
                database, name -> new DatabaseSchema(name, sql, keys, store, authoritative, catalogs));
    }

    /** Returns a database's schema if it is at hand. It leaves no trace, so the name may be a stranger's. */
    public @Nullable Schema cached(String database) {
        DatabaseSchema known = databases.get(database);
        return known == null ? null : known.cached();
    }

    /** Reads the schemas that have changed, so that they are at hand if the authoritative shard goes down. */
    public void keepCurrent() {
        if (sql.isServing(authoritative)) {
            of(maintenanceDatabase).current();
            for (DatabaseSchema database : visited()) {
                // A connection to a database without clients would be in the way of dropping or copying it.
                if (clientsOf(database.name()).isEmpty() || database.name().equals(maintenanceDatabase)) {
                    database.get();
                } else {
                    database.current();
                }
            }
        }
    }

    /** Returns the databases whose schema has been read. */
    public Collection<DatabaseSchema> inUse() {
        return databases.values().stream().filter(DatabaseSchema::wasRead).toList();
    }

    /** Returns those of them that have clients, or have had some lately. Periodic tasks cost a connection to each shard. */
    public Collection<DatabaseSchema> visited() {
        Set<String> names = new HashSet<>(latelyLeft.asMap().keySet());
        clients.values().forEach(client -> names.add(client.database()));
        return inUse().stream()
                .filter(database -> names.contains(database.name()))
                .toList();
    }

    /** Throws if the store has no room for the placements that a copy of a database would inherit. */
    public void requireRoomForCopy(String template, String copy) {
        Topology published = store.read().orElseThrow().topology();
        Topology wanted = published.withDatabaseCopied(template, copy);
        if (!wanted.equals(published)) {
            store.requireRoomFor(wanted);
        }
    }

    /** Forgets a database that has no clients, so that the router's own work leaves it alone. */
    public void forget(String database) {
        if (clientsOf(database).isEmpty()) {
            databases.remove(database);
        }
    }

    /** Takes note of a session, which holds no connection that Postgres could count. */
    public void connected(long session, String database, Consumer<Diagnostic> terminate) {
        clients.put(session, new Client(database, terminate));
    }

    public void disconnected(long session) {
        Client client = clients.remove(session);
        if (client != null) {
            latelyLeft.put(client.database(), true);
        }
    }

    /** Waits a little for a database to have no more than so many clients, and returns how many more it has. */
    public int awaitNoClients(String database, int allowed, boolean terminate) {
        if (terminate) {
            Diagnostic reason =
                    Diagnostic.fatal(SqlState.ADMIN_SHUTDOWN, "terminating connection due to administrator command");
            clientsOf(database).forEach(client -> client.terminate().accept(reason));
        }
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (clientsOf(database).size() > allowed && System.nanoTime() < deadline) {
            LockSupport.parkNanos(POLL.toNanos());
        }
        return clientsOf(database).size() - allowed;
    }

    public boolean hasSeveralClients(String database) {
        return clientsOf(database).size() > 1;
    }

    private List<Client> clientsOf(String database) {
        return clients.values().stream()
                .filter(client -> client.database().equals(database))
                .toList();
    }
}
