package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.neki.planner.catalog.Catalog;
import dev.neki.server.engine.catalog.CatalogLoader;
import dev.neki.server.engine.catalog.LoadedCatalog;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.execution.Schema;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one database's catalog and topology as of one epoch, building on its earlier reads. Any thread may call it. */
final class SchemaReader {
    /** The last field tells whether the snapshot shows the epoch by whose names Postgres prints definitions. */
    private static final String STATE = """
            SELECT epoch, __neki.topology(), __neki.moves(),
                pg_catalog.strpos(prosrc, epoch::pg_catalog.text) OPERATOR(pg_catalog.>) 0
            FROM __neki.epoch() epoch, pg_catalog.pg_proc
            WHERE oid OPERATOR(pg_catalog.=) '__neki.epoch'::pg_catalog.regproc::pg_catalog.oid""";

    private final String database;
    private final AtomicReference<@Nullable LoadedCatalog> lastCommitted = new AtomicReference<>();
    private final AtomicReference<@Nullable LoadedCatalog> lastUncommitted = new AtomicReference<>();
    private final LoadingCache<String, Topology> topologies =
            Caffeine.newBuilder().maximumSize(2).build(Topology::fromJson);

    SchemaReader(String database) {
        this.database = database;
    }

    /** Identities name prepared statements on connections that other routers share, so they are random. */
    static long newIdentity() {
        return ThreadLocalRandom.current().nextLong();
    }

    /**
     * Returns the schema that a connection to the authoritative shard sees.
     *
     * @param base gives the built-ins and the statistics
     * @param uncommitted whether the connection is a client's
     */
    Schema read(Catalog base, SqlRunner connection, boolean uncommitted) {
        List<@Nullable String> state = connection.rows(STATE).getFirst();
        while (true) {
            List<LoadedCatalog> earlier = Stream.of(lastCommitted.get(), lastUncommitted.get())
                    .filter(Objects::nonNull)
                    .toList();
            LoadedCatalog load = CatalogLoader.load(base, earlier, connection);
            List<@Nullable String> after = connection.rows(STATE).getFirst();
            if (after.equals(state)) {
                if ("t".equals(state.getLast())) {
                    (uncommitted ? lastUncommitted : lastCommitted).set(load);
                }
                long epoch = Long.parseLong(requireNonNull(state.get(0)));
                Topology topology = topologies.get(requireNonNull(state.get(1)));
                long moves = Long.parseLong(requireNonNull(state.get(2)));
                return new Schema(database, epoch, moves, load.catalog(), topology, newIdentity(), uncommitted);
            }
            state = after;
        }
    }
}
