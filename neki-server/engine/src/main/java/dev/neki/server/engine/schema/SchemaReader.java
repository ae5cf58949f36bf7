package dev.neki.server.engine.schema;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.server.engine.catalog.ChangeScope;
import dev.neki.server.engine.catalog.LoadedCatalog;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one database's catalog and topology as of one epoch, building on its earlier reads. Any thread may call it. */
final class SchemaReader {
    private final String database;
    private final CatalogSource catalogs;
    private final AtomicReference<@Nullable Reading> lastCommitted = new AtomicReference<>();
    private final AtomicReference<@Nullable Reading> lastUncommitted = new AtomicReference<>();
    private final AtomicReference<@Nullable Committed> justCommitted = new AtomicReference<>();
    private final LoadingCache<String, Topology> topologies =
            Caffeine.newBuilder().maximumSize(2).build(Topology::fromJson);

    /** A catalog, with the version that the connection showed both before and after it was loaded. */
    record Reading(SchemaVersion version, LoadedCatalog load) {}

    private record Committed(long epoch, LoadedCatalog load) {}

    SchemaReader(String database, CatalogSource catalogs) {
        this.catalogs = catalogs;
        this.database = database;
    }

    /** Identities name prepared statements on connections that other routers share, so they are random. */
    static long newIdentity() {
        return ThreadLocalRandom.current().nextLong();
    }

    /**
     * Reads the catalog that a connection to the authoritative shard sees.
     *
     * @param base gives the built-ins and the statistics
     * @param uncommitted whether the connection is a client's
     * @param previous the last reading on that connection, if it has not rolled back to a savepoint since
     * @param scope that of all the DDL of the connection's transaction, if it has one
     */
    Reading read(
            Catalog base,
            SqlRunner connection,
            boolean uncommitted,
            @Nullable Reading previous,
            @Nullable ChangeScope scope) {
        SchemaVersion version = SchemaVersion.read(connection);
        if (previous != null && version.ownWrites() != null && version.equals(previous.version())) {
            return previous;
        }
        while (true) {
            Reading reading = new Reading(version, load(base, connection, version, scope));
            SchemaVersion after = SchemaVersion.read(connection);
            if (after.equals(version)) {
                if (version.inSnapshot()) {
                    (uncommitted ? lastUncommitted : lastCommitted).set(reading);
                }
                return reading;
            }
            version = after;
        }
    }

    private LoadedCatalog load(Catalog base, SqlRunner connection, SchemaVersion version, @Nullable ChangeScope scope) {
        Reading committed = lastCommitted.get();
        LoadedCatalog changed = scope != null
                        && committed != null
                        && version.inSnapshot()
                        && version.epoch() == committed.version().epoch()
                        && version.topology().equals(committed.version().topology())
                ? catalogs.loadChanges(base, committed.load(), scope, connection)
                : null;
        if (changed != null) {
            return changed;
        }
        List<LoadedCatalog> earlier = Stream.of(committed, lastUncommitted.get())
                .filter(Objects::nonNull)
                .map(Reading::load)
                .toList();
        return catalogs.load(base, earlier, connection);
    }

    /** Takes note that a transaction has committed, as an epoch, exactly what its last reading shows. */
    void committed(long epoch, Reading reading) {
        justCommitted.set(new Committed(epoch, reading.load()));
    }

    /**
     * Returns the committed catalog without loading it, or null. That works when the transaction that began the latest
     * epoch has left its own reading here, and neither temporary objects nor other roles are in it.
     *
     * @param earlier has the roles that the caller knows to be current
     */
    @Nullable
    Reading takeCommitted(Catalog earlier, SqlRunner connection) {
        Committed committed = justCommitted.getAndSet(null);
        if (committed == null) {
            return null;
        }
        Catalog catalog = committed.load().catalog();
        if (catalog.schema(PgSchema.TEMPORARY).isPresent()
                || !catalog.userObjects().roles().equals(earlier.userObjects().roles())) {
            return null;
        }
        SchemaVersion version = SchemaVersion.read(connection);
        if (version.epoch() != committed.epoch() || !version.inSnapshot()) {
            return null;
        }
        Reading reading = new Reading(version, committed.load());
        lastCommitted.set(reading);
        return reading;
    }

    /** Returns what a reading shows, under a new identity. */
    Schema schemaOf(Reading reading, boolean uncommitted) {
        SchemaVersion version = reading.version();
        return new Schema(
                database,
                version.epoch(),
                version.moves(),
                reading.load().catalog(),
                topologies.get(version.topology()),
                newIdentity(),
                uncommitted);
    }
}
