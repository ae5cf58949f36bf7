package dev.neki.planner.catalog;

import dev.neki.planner.bundle.BundleReader;
import java.util.function.UnaryOperator;

/** The built-ins of Postgres 18, read on first use. They are what the server's catalog query has produced. */
final class BundledCatalog {
    static final Catalog CATALOG = BundleReader.read(CatalogRows.class, "built-in.bundle", UnaryOperator.identity())
            .toBuiltInCatalog();

    private BundledCatalog() {}
}
