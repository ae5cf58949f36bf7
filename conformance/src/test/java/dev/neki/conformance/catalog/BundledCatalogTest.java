package dev.neki.conformance.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.planner.bundle.BundleWriter;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.CatalogRows;
import dev.neki.server.engine.catalog.CatalogLoader;
import dev.neki.server.jdbc.JdbcRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Checks the planner's bundled catalog. With {@code -Dregenerate=PATH} it writes a new one to that file. */
class BundledCatalogTest {

    @Test
    void isWhatPostgresHas() throws SQLException, IOException {
        List<String> rows;
        try (Connection connection = SharedPostgres.server().endpoint().connect("preferQueryMode=simple")) {
            rows = CatalogLoader.builtInRows(new JdbcRunner(connection));
        }
        String target = System.getProperty("regenerate");
        if (target != null) {
            BundleWriter.write(CatalogRows.decode(rows), Files.newOutputStream(Path.of(target)));
            return;
        }

        assertThat(portable(Catalog.builtIn().builtInObjects()))
                .isEqualTo(portable(CatalogRows.decode(rows).objects()));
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
