package dev.neki.server.engine.catalog;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.SegmentedMap;
import java.util.Map;

/** A catalog, with what lets a later load take over its objects that have not changed. */
public final class LoadedCatalog {
    private final Catalog catalog;
    private final SegmentedMap<Integer, Origin> origins;

    /**
     * What an object was made from.
     *
     * @param version as {@code versions.sql} gives it
     * @param definitions see {@link PrintedDefinitions#of}
     */
    record Origin(String version, Map<String, String> definitions) {
        static final Origin UNKNOWN = new Origin("", Map.of());
    }

    LoadedCatalog(Catalog catalog, SegmentedMap<Integer, Origin> origins) {
        this.catalog = catalog;
        this.origins = origins;
    }

    /** Returns a catalog from which no later load takes anything over. */
    public static LoadedCatalog of(Catalog catalog) {
        return new LoadedCatalog(catalog, new SegmentedMap<>());
    }

    public Catalog catalog() {
        return catalog;
    }

    SegmentedMap<Integer, Origin> origins() {
        return origins;
    }

    Origin origin(int oid) {
        return origins.getOrDefault(oid, Origin.UNKNOWN);
    }
}
