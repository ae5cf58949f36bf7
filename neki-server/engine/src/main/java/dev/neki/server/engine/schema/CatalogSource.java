package dev.neki.server.engine.schema;

import dev.neki.planner.catalog.Catalog;
import dev.neki.server.engine.catalog.ChangeScope;
import dev.neki.server.engine.catalog.LoadedCatalog;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.topology.Topology;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a router gets the catalogs of its databases. Any thread but an event loop may call it. */
public interface CatalogSource {
    /**
     * Makes a database ready for the router, by installing or upgrading its schema {@code __neki}.
     *
     * @param connection one to the authoritative shard
     * @return a catalog with the database's built-in objects
     */
    Catalog open(String database, Topology topology, SqlRunner connection);

    /** Loads the catalog that a connection to the authoritative shard sees, as {@link CatalogLoader#load} does. */
    LoadedCatalog load(Catalog base, List<LoadedCatalog> earlier, SqlRunner connection);

    /** Loads only what the connection's transaction has changed, as {@link CatalogLoader#loadChanges} does, or returns null. */
    @Nullable
    LoadedCatalog loadChanges(Catalog base, LoadedCatalog before, ChangeScope scope, SqlRunner connection);
}
