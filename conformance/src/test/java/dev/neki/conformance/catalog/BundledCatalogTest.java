package dev.neki.conformance.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.CatalogRows;
import dev.neki.server.engine.catalog.CatalogLoader;
import dev.neki.server.jdbc.JdbcRunner;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

/** Checks the planner's bundled catalog. With {@code -Dregenerate=PATH} it writes a new one to that file. */
class BundledCatalogTest {
    private static final Set<String> ASSUMED = Set.of("null", "0", "false", "[]");

    @Test
    void isWhatPostgresHas() throws SQLException, IOException {
        List<String> rows;
        try (Connection connection = SharedPostgres.server().endpoint().connect("preferQueryMode=simple")) {
            rows = CatalogLoader.builtInRows(new JdbcRunner(connection));
        }
        String target = System.getProperty("regenerate");
        if (target != null) {
            try (OutputStream file = new GZIPOutputStream(Files.newOutputStream(Path.of(target)))) {
                file.write(rows.stream()
                        .map(BundledCatalogTest::compact)
                        .collect(joining("\n"))
                        .getBytes(UTF_8));
            }
        }

        assertThat(portable(Catalog.builtIn().builtInObjects()))
                .isEqualTo(portable(CatalogRows.decode(rows).objects()));
    }

    /** Leaves out the members that a reader assumes, which halves what each JVM has to decode. */
    private static String compact(String row) {
        int start = row.indexOf(' ') + 1;
        try {
            return row.substring(0, start) + compact(new ObjectMapper().readTree(row.substring(start)));
        } catch (IOException malformed) {
            throw new UncheckedIOException(malformed);
        }
    }

    private static JsonNode compact(JsonNode node) {
        if (node.isObject()) {
            node.properties()
                    .removeIf(member -> ASSUMED.contains(member.getValue().toString()));
        }
        node.forEach(BundledCatalogTest::compact);
        return node;
    }

    /** The OIDs that initdb assigns depend on the machine's locales, so objects that have them count by name only. */
    private static Set<Object> portable(CatalogObjects objects) {
        Set<Object> parts = new HashSet<>(objects.casts());
        parts.addAll(objects.operators());
        objects.types().forEach(type -> parts.add(type.isBuiltIn() ? type : type.name()));
        objects.functions()
                .forEach(function -> parts.add(Catalog.isFixedOid(function.oid()) ? function : function.name()));
        objects.collations().stream()
                .filter(collation -> Catalog.isFixedOid(collation.oid()))
                .forEach(parts::add);
        objects.relations()
                .forEach(relation -> parts.add(List.of(
                        relation.name(),
                        relation.columns().stream().map(Attribute::name).toList())));
        return parts;
    }
}
