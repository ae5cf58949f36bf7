package dev.neki.server.engine.catalog;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogRows;

/** What ships with Postgres. It is slow to load and large, so the databases that have the same share it. */
public final class BuiltIns {
    private static final String VERSION = IsolatedQuery.of(IsolatedQuery.resource("built-in-version.sql"));
    private static final int KEPT = 4;

    private final Cache<String, Catalog> byVersion =
            Caffeine.newBuilder().maximumSize(KEPT).build();

    /** Returns a catalog with the built-ins of the connection's database, to be given to {@link CatalogLoader#load}. */
    public Catalog of(SqlRunner connection) {
        String version = connection.values(VERSION).getFirst();
        // The cache's own loading would hold a lock of its map while this waits for Postgres.
        Catalog catalog = byVersion.getIfPresent(version);
        if (catalog == null) {
            catalog = CatalogRows.decode(CatalogLoader.builtInRows(connection)).toBuiltInCatalog();
            byVersion.put(version, catalog);
        }
        return catalog;
    }
}
