package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.QualifiedName;
import dev.neki.planner.catalog.TableStatistics;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.permit.ShardKeys;
import dev.neki.server.engine.catalog.ChangeScope;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.catalog.StatisticsLoader;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.schema.SchemaReader.Reading;
import dev.neki.topology.InvalidTopologyException;
import dev.neki.topology.PublishedTopology;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import dev.neki.topology.store.TopologyStore;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One database's committed schema, which all sessions share. It is read again when a later epoch is heard of. */
public final class DatabaseSchema {
    private static final Logger LOG = LoggerFactory.getLogger(DatabaseSchema.class);

    /** New statistics cost every cached plan, so they are taken only when some table's size is off by this factor. */
    private static final double NOTABLE_GROWTH = 1.5;

    private static final String ROLES = """
  SELECT md5(concat(ARRAY(SELECT (rolname, rolsuper, rolinherit, rolbypassrls) FROM pg_roles ORDER BY oid),
      ARRAY(SELECT m::text FROM pg_auth_members m ORDER BY 1)))""";

    /** Changes when the keys are rotated, and when a shard joins, which may bring another key than it once had. */
    private static final String KEYS_VERSION = "SELECT concat(rotated_at, ' ', __neki.moves()) FROM __neki.key_salts";

    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final String name;
    private final InternalSql sql;
    private final ShardKeys keys;
    private final TopologyStore store;
    private final ShardId authoritative;
    private final CatalogSource catalogs;
    private final SchemaReader reader;
    private final ReentrantLock loading = new ReentrantLock();
    private final AtomicLong latestEpoch = new AtomicLong();
    private volatile @Nullable Schema loaded;

    private volatile boolean expired;
    private volatile @Nullable String roles;
    private volatile CompletableFuture<Boolean> hold = CompletableFuture.completedFuture(true);
    private volatile boolean doubted;
    private volatile boolean unpublished;
    private String keysVersion = "";
    private Map<QualifiedName, TableStatistics> statistics = Map.of();

    /** Numbers the readings of the statistics, so that a slow one from before an ANALYZE does not replace the one after it. */
    private final AtomicLong statisticsReadings = new AtomicLong();

    private long takenReading;

    DatabaseSchema(
            String name,
            InternalSql sql,
            ShardKeys keys,
            TopologyStore store,
            ShardId authoritative,
            CatalogSource catalogs) {
        this.name = name;
        this.reader = new SchemaReader(name, catalogs);
        this.sql = sql;
        this.keys = keys;
        this.store = store;
        this.authoritative = authoritative;
        this.catalogs = catalogs;
    }

    public String name() {
        return name;
    }

    /** Returns the schema if it is at hand and not known to be out of date. It never blocks. */
    public @Nullable Schema cached() {
        Schema schema = loaded;
        return schema != null && !expired && schema.epoch() >= latestEpoch.get() ? schema : null;
    }

    boolean hasPublications() {
        Schema schema = loaded;
        return schema != null && schema.catalog().database().hasPublications();
    }

    boolean wasRead() {
        return loaded != null;
    }

    /** Returns the schema, reading it if need be. */
    public Schema get() {
        Schema schema = cached();
        if (schema != null) {
            return schema;
        }
        loading.lock();
        try {
            schema = cached();
            return schema == null ? load() : schema;
        } finally {
            loading.unlock();
        }
    }

    /** Returns the schema as {@link #get} does, or null if reading it takes so long that it may be waiting for a lock. */
    public @Nullable Schema getUnlessBlocked() {
        return unlessBlocked(this::get);
    }

    /** Does the same for {@link #current}. */
    @Nullable
    Schema currentUnlessBlocked() {
        return unlessBlocked(this::current);
    }

    private static @Nullable Schema unlessBlocked(Supplier<@Nullable Schema> reader) {
        CompletableFuture<@Nullable Schema> read = CompletableFuture.supplyAsync(reader, Thread::startVirtualThread);
        return Futures.await(read.completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS));
    }

    /** Returns the schema as it is committed now, whether or not a change has been heard of. */
    public Schema current() {
        if (wasRead()) {
            heardOf(Long.parseLong(
                    sql.script(authoritative, name, "SELECT __neki.epoch()").value()));
        }
        return get();
    }

    /** Has the schema read again, although no epoch has begun. */
    public void expire() {
        expired = true;
    }

    /** Has the schema read again if the roles have changed, as another router may have done in another database. */
    private void checkRoles() {
        if (!sql.script(authoritative, name, ROLES).value().equals(roles)) {
            expire();
        }
    }

    /** Returns the latest epoch that has been heard of. */
    public long latestEpoch() {
        return latestEpoch.get();
    }

    /** Takes note that an epoch has begun. */
    public void heardOf(long epoch) {
        latestEpoch.accumulateAndGet(epoch, Math::max);
    }

    /** Takes note of what the store has. If that differs, the schema may be out of date. */
    public void heardOf(Topology published) {
        Schema schema = loaded;
        if (schema != null
                && !schema.topology().withOtherDatabasesOf(published, name).equals(published)) {
            doubted = true;
        }
    }

    /** Reads the schema again if the store has cast doubt on it, and publishes what the store could not take. */
    public void reconcile() {
        if (doubted || unpublished) {
            doubted = false;
            Schema schema = current();
            if (unpublished) {
                publish(schema);
            }
        }
    }

    /** Has this router's new transactions wait for at most so long. Zero lets them go on. One thread calls it. */
    public void hold(Duration time) {
        if (time.isZero()) {
            hold.complete(true);
        } else if (hold.isDone()) {
            hold = new CompletableFuture<Boolean>().completeOnTimeout(true, time.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /** Whether new transactions are to wait, since a workflow is about to switch. */
    public boolean isHeld() {
        return !hold.isDone();
    }

    /** Blocks for as long as {@link #isHeld}. */
    public void awaitRelease() {
        hold.join();
    }

    /** Returns the shards of the topology that is committed now, without reading the catalog. */
    public List<ShardId> committedShards() {
        if (!wasRead()) {
            get();
        }
        return Topology.fromJson(sql.script(authoritative, name, "SELECT __neki.topology()")
                        .value())
                .shards();
    }

    /** Reads the schema as a client's own connection sees it: with its uncommitted DDL and temporary objects. */
    public Schema loadThrough(SqlRunner connection) {
        return reader.schemaOf(readThrough(connection, null, null), true);
    }

    Reading readThrough(SqlRunner connection, @Nullable Reading previous, @Nullable ChangeScope scope) {
        return reader.read(loaded == null ? get().catalog() : loaded.catalog(), connection, true, previous, scope);
    }

    SchemaReader reader() {
        return reader;
    }

    /**
     * Reads the shards' statistics.
     *
     * @param always takes them even if no table's size has changed much
     */
    public void refreshStatistics(boolean always) {
        checkRoles();
        Schema known = get();
        long reading = statisticsReadings.incrementAndGet();
        Map<QualifiedName, TableStatistics> fresh = readStatistics(known);
        loading.lock();
        try {
            if (fresh != null && reading > takenReading && (always || differsNotably(fresh))) {
                takenReading = reading;
                statistics = fresh;
                loaded = withStatistics(requireNonNull(loaded), fresh);
            }
        } finally {
            loading.unlock();
        }
    }

    private Schema load() {
        SqlRunner connection = runner(authoritative);
        Schema earlier = loaded;
        Reading committed = earlier == null || expired ? null : reader.takeCommitted(earlier.catalog(), connection);
        String rolesBefore =
                committed == null ? sql.script(authoritative, name, ROLES).value() : roles;
        Schema schema;
        if (earlier == null) {
            Catalog builtIns = catalogs.open(name, store.read().orElseThrow().topology(), connection);
            schema = reader.schemaOf(reader.read(builtIns, connection, false, null, null), false);
            Map<QualifiedName, TableStatistics> first = readStatistics(schema);
            statistics = first == null ? Map.of() : first;
            schema = withStatistics(schema, statistics);
        } else if (committed != null) {
            schema = withStatistics(reader.schemaOf(committed, false), statistics);
        } else {
            schema = reader.schemaOf(reader.read(earlier.catalog(), connection, false, null, null), false);
        }
        String version = sql.script(authoritative, name, KEYS_VERSION).value();
        if (!version.equals(keysVersion)) {
            keys.forget(name);
            keysVersion = version;
        }
        if (earlier == null || !schema.topology().equals(earlier.topology())) {
            publish(schema);
        }
        loaded = schema;
        roles = rolesBefore;
        expired = false;
        heardOf(schema.epoch());
        return schema;
    }

    /**
     * The store has one document for all databases, whose epochs are counted apart. The shards have the last word, so
     * statements go on while it is down.
     */
    private void publish(Schema schema) {
        boolean wasUnpublished = unpublished;
        unpublished = false;
        try {
            while (true) {
                PublishedTopology known = store.read().orElseThrow();
                Topology whole = schema.topology().withOtherDatabasesOf(known.topology(), name);
                if (whole.equals(known.topology())
                        || store.publish(new PublishedTopology(Math.max(schema.epoch(), known.epoch() + 1), whole))) {
                    return;
                }
            }
        } catch (InvalidTopologyException refused) {
            if (!wasUnpublished) {
                LOG.error("cannot publish the topology of {}: {}", name, refused.getMessage());
            }
            unpublished = true;
        } catch (UncheckedIOException down) {
            LOG.debug("cannot yet publish the topology of {}: {}", name, down.getMessage());
            unpublished = true;
        }
    }

    /** Throws if this database's topology would grow too large for the store, where it could never be published. */
    public void requireRoomFor(Topology wanted) {
        Schema committed = loaded;
        if (committed == null
                || (!wanted.equals(committed.topology())
                        && wanted.toJson().length()
                                > committed.topology().toJson().length())) {
            store.requireRoomFor(
                    wanted.withOtherDatabasesOf(store.read().orElseThrow().topology(), name));
        }
    }

    private @Nullable Map<QualifiedName, TableStatistics> readStatistics(Schema schema) {
        try {
            if (!schema.topology().shards().stream().allMatch(sql::isServing)) {
                return null;
            }
            return StatisticsLoader.load(schema.placements(), this::runner);
        } catch (PostgresException unreachable) {
            LOG.debug("cannot read the statistics of {}: {}", name, unreachable.getMessage());
            return null;
        }
    }

    private boolean differsNotably(Map<QualifiedName, TableStatistics> fresh) {
        return fresh.entrySet().stream().anyMatch(table -> {
            TableStatistics old = statistics.get(table.getKey());
            double ratio = (table.getValue().rows() + 100) / ((old == null ? 0 : old.rows()) + 100);
            return ratio > NOTABLE_GROWTH || ratio < 1 / NOTABLE_GROWTH;
        });
    }

    private Schema withStatistics(Schema schema, Map<QualifiedName, TableStatistics> tables) {
        return new Schema(
                name,
                schema.epoch(),
                schema.moves(),
                schema.catalog().withStatistics(tables),
                schema.topology(),
                SchemaReader.newIdentity(),
                false);
    }

    private SqlRunner runner(ShardId shard) {
        return text -> sql.script(shard, name, text).text();
    }
}
