package dev.neki.planner.extension;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bundle.BundleReader;
import dev.neki.planner.catalog.CatalogObjects;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The objects of the extensions that ship with Postgres 18. They were all read from one database, so no two share an OID. */
public record BundledExtensions(List<Extension> all) {
    /** No bundled object has a higher OID. */
    public static final int LAST_OID = 99_999;

    /** The schema that they were installed in. */
    public static final String PLACEHOLDER = "extension_schema";

    private static final Map<String, BundledExtensions> BY_SCHEMA = new ConcurrentHashMap<>();

    /** An extension, and those that must be installed before it. */
    public record Extension(String name, List<String> requires, CatalogObjects objects) {}

    /** Returns an extension as it is once installed in a schema. */
    public static Optional<Extension> find(String name, String schema) {
        return BY_SCHEMA.computeIfAbsent(schema, BundledExtensions::read).all.stream()
                .filter(extension -> extension.name.equals(name))
                .findFirst();
    }

    private static BundledExtensions read(String schema) {
        String qualifier = Quoting.identifier(schema) + ".";
        return BundleReader.read(
                BundledExtensions.class,
                "extensions.bundle",
                text -> text.equals(PLACEHOLDER) ? schema : text.replace(PLACEHOLDER + ".", qualifier));
    }
}
