package dev.neki.conformance.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.planner.bundle.BundleWriter;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.extension.BundledExtensions;
import dev.neki.planner.extension.BundledExtensions.Extension;
import dev.neki.planner.extension.OperatorClasses;
import dev.neki.planner.extension.OperatorClasses.OperatorClass;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.jdbc.Catalogs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Checks the extensions and operator classes that the planner bundles. With {@code -Dregenerate=FOLDER} it writes them anew there. */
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

    private static final String SCHEMA = "CREATE SCHEMA " + BundledExtensions.PLACEHOLDER;

    @Test
    void areWhatPostgresHas() throws SQLException, IOException {
        Endpoint database = SharedPostgres.freshDatabase(SCHEMA);
        List<String> statements = EXTENSIONS.stream()
                .map(name -> "CREATE EXTENSION \"" + name + "\" SCHEMA " + BundledExtensions.PLACEHOLDER)
                .toList();
        String target = System.getProperty("regenerate");
        if (target == null) {
            SharedPostgres.execute(database, statements.toArray(String[]::new));
            assertThat(signatures(Catalog.fromDdl(SCHEMA + ";" + String.join(";", statements))))
                    .isEqualTo(signatures(load(database)));
            assertThat(OperatorClasses.bundled()).isEqualTo(operatorClasses(database));
            return;
        }
        List<Extension> extensions = new ArrayList<>();
        Set<Object> seen = new HashSet<>();
        for (int index = 0; index < EXTENSIONS.size(); index++) {
            String name = EXTENSIONS.get(index);
            SharedPostgres.execute(database, statements.get(index));
            String requires = Sql.value(
                    database,
                    "SELECT concat(array_to_string(requires, ' ')) FROM pg_available_extension_versions"
                            + " WHERE installed AND name = '" + name + "'");
            CatalogObjects all = load(database).userObjects();
            extensions.add(new Extension(
                    name,
                    requires.isEmpty() ? List.of() : List.of(requires.split(" ")),
                    new CatalogObjects(
                            List.of(),
                            List.of(),
                            added(all.types(), seen),
                            List.of(),
                            added(all.casts(), seen),
                            added(all.operators(), seen),
                            added(all.functions(), seen),
                            added(all.relations(), seen),
                            List.of())));
        }
        BundleWriter.write(
                new BundledExtensions(extensions), Files.newOutputStream(Path.of(target, "extensions.bundle")));
        BundleWriter.write(
                operatorClasses(database), Files.newOutputStream(Path.of(target, "operator-classes.bundle")));
    }

    private static OperatorClasses operatorClasses(Endpoint database) throws SQLException {
        List<OperatorClass> classes = new ArrayList<>();
        try (Connection connection = database.connect();
                ResultSet rows = connection.createStatement().executeQuery("""
                        SELECT extname, amname, opcname, typname, opcdefault
                        FROM pg_opclass c JOIN pg_am m ON m.oid = opcmethod JOIN pg_type t ON t.oid = opcintype
                        LEFT JOIN pg_depend ON classid = c.tableoid AND objid = c.oid AND deptype = 'e'
                        LEFT JOIN pg_extension e ON e.oid = refobjid
                        ORDER BY 1, 2, 3""")) {
            while (rows.next()) {
                classes.add(new OperatorClass(
                        rows.getString(1),
                        rows.getString(2),
                        rows.getString(3),
                        rows.getString(4),
                        rows.getBoolean(5)));
            }
        }
        return new OperatorClasses(classes);
    }

    private static Catalog load(Endpoint database) throws SQLException {
        try (Connection connection = database.connect()) {
            return Catalogs.fromConnection(connection);
        }
    }

    private static <T> List<T> added(List<T> objects, Set<Object> seen) {
        return objects.stream().filter(seen::add).toList();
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
