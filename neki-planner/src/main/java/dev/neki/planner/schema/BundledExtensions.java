package dev.neki.planner.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.CatalogRows;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/**
 * The objects of the extensions that ship with Postgres 18. They were all read from one database, so no two share an OID. In the
 * resource, a line {@code extension NAME REQUIRED...} precedes each one's {@link CatalogRows}.
 */
final class BundledExtensions {
    /** No bundled object has a higher OID. */
    static final int LAST_OID = 99_999;

    /** The schema that they were installed in. */
    private static final String PLACEHOLDER = "extension_schema";

    private static final Map<List<String>, CatalogObjects> DECODED = new ConcurrentHashMap<>();

    /** An extension, and those that must be installed before it. */
    record Extension(List<String> requires, CatalogObjects objects) {}

    private BundledExtensions() {}

    static Optional<Extension> find(String name) {
        return Optional.ofNullable(Rows.BY_EXTENSION.get(name))
                .map(rows -> new Extension(
                        Stream.of(rows.getFirst().split(" ")).skip(2).toList(), inSchema(name, "public")));
    }

    static CatalogObjects inSchema(String name, String schema) {
        String asName = new String(JsonStringEncoder.getInstance().quoteAsString(schema));
        String inSql = new String(JsonStringEncoder.getInstance().quoteAsString(Quoting.identifier(schema)));
        return DECODED.computeIfAbsent(
                List.of(name, schema),
                absent -> CatalogRows.decodeObjects(Objects.requireNonNull(Rows.BY_EXTENSION.get(name)).stream()
                        .map(row -> row.replace(PLACEHOLDER + ".", inSql + ".").replace(PLACEHOLDER, asName))
                        .toList()));
    }

    /** Read when a script first creates an extension. */
    private static final class Rows {
        static final Map<String, List<String>> BY_EXTENSION = read();

        private static Map<String, List<String>> read() {
            Map<String, List<String>> extensions = new HashMap<>();
            try (InputStream bytes = new GZIPInputStream(
                    Objects.requireNonNull(BundledExtensions.class.getResourceAsStream("extensions.txt.gz")))) {
                List<String> rows = new ArrayList<>();
                for (String row :
                        new String(bytes.readAllBytes(), UTF_8).lines().toList()) {
                    if (row.startsWith("extension ")) {
                        rows = new ArrayList<>();
                        extensions.put(row.split(" ", -1)[1], rows);
                    }
                    rows.add(row);
                }
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
            return extensions;
        }
    }
}
