package dev.neki.planner.schema;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.DdlReader;

/** Serves {@link Catalog#fromDdl}. */
public final class DdlCatalogReader implements DdlReader {
    @Override
    public Catalog read(String ddl) {
        return new CatalogBuilder().script(ddl).build();
    }
}
