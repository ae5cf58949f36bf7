package dev.neki.conformance.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.jdbc.Catalogs;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

/** Checks the extensions that the planner bundles. With {@code -Dregenerate=PATH} it writes them anew to that file. */
class BundledExtensionsTest {
    /** Those of Postgres's own that a schema may use, each after any that it requires. */
    private static final List<String> EXTENSIONS = List.of(
            "btree_gin",
            "btree_gist",
            "citext",
            "cube",
            "dblink",
            "earthdistance",
            "file_fdw",
            "fuzzystrmatch",
            "hstore",
            "intarray",
            "isn",
            "lo",
            "ltree",
            "moddatetime",
            "pg_buffercache",
            "pg_prewarm",
            "pg_stat_statements",
            "pg_trgm",
            "pgcrypto",
            "pgstattuple",
            "postgres_fdw",
            "seg",
            "tablefunc",
            "tsm_system_rows",
            "tsm_system_time",
            "unaccent",
            "uuid-ossp");

    private static final String SCHEMA = "CREATE SCHEMA extension_schema";

    @Test
    void areWhatPostgresHas() throws SQLException, IOException {
        Endpoint database = SharedPostgres.freshDatabase(SCHEMA);
        List<String> statements = EXTENSIONS.stream()
                .map(name -> "CREATE EXTENSION \"" + name + "\" SCHEMA extension_schema")
                .toList();
        String target = System.getProperty("regenerate");
        if (target == null) {
            SharedPostgres.execute(database, statements.toArray(String[]::new));
            assertThat(signatures(Catalog.fromDdl(SCHEMA + ";" + String.join(";", statements))))
                    .isEqualTo(signatures(load(database)));
            return;
        }
        List<String> rows = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        for (int index = 0; index < EXTENSIONS.size(); index++) {
            SharedPostgres.execute(database, statements.get(index));
            rows.add(Sql.value(
                    database,
                    "SELECT concat_ws(' ', 'extension', name, array_to_string(requires, ' '))"
                            + " FROM pg_available_extension_versions WHERE installed AND name = '"
                            + EXTENSIONS.get(index) + "'"));
            CatalogObjects objects = load(database).userObjects();
            Stream.of(
                            rows("type", objects.types()),
                            rows("function", objects.functions()),
                            rows("operator", objects.operators()),
                            rows("cast", objects.casts()),
                            rows("relation", objects.relations()))
                    .flatMap(List::stream)
                    .filter(seen::add)
                    .forEach(rows::add);
        }
        try (OutputStream file = new GZIPOutputStream(Files.newOutputStream(Path.of(target)))) {
            file.write(String.join("\n", rows).getBytes(UTF_8));
        }
    }

    private static Catalog load(Endpoint database) throws SQLException {
        try (Connection connection = database.connect()) {
            return Catalogs.fromConnection(connection);
        }
    }

    /** Writes each record's components, and nothing that its other methods compute. */
    private static List<String> rows(String kind, List<?> objects) {
        ObjectMapper json = new ObjectMapper().setVisibility(PropertyAccessor.IS_GETTER, Visibility.NONE);
        return objects.stream()
                .map(object -> kind + " " + json.valueToTree(object))
                .toList();
    }

    private static Set<String> signatures(Catalog catalog) {
        CatalogObjects objects = catalog.userObjects();
        Function<List<Integer>, List<String>> names = types -> types.stream()
                .map(type -> type == 0 ? "" : catalog.type(type).name())
                .toList();
        return Stream.of(
                        objects.types().stream()
                                .map(type -> type.schema() + "." + type.name() + type.category() + type.indexMethods()),
                        objects.functions().stream()
                                .map(each -> each.name()
                                        + names.apply(each.argumentTypes())
                                        + names.apply(List.of(each.result()))),
                        objects.operators().stream()
                                .map(each ->
                                        each.name() + names.apply(List.of(each.left(), each.right(), each.result()))),
                        objects.casts().stream()
                                .map(each -> each.context() + "" + names.apply(List.of(each.source(), each.target()))),
                        objects.relations().stream().map(each -> each + each.viewSql()))
                .flatMap(Function.identity())
                .collect(Collectors.toSet());
    }
}
