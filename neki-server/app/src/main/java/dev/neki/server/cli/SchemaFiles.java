package dev.neki.server.cli;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.jdbc.Catalogs;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options by which a command gets a catalog with no database. */
@SuppressWarnings("NullAway.Init") // Picocli fills the required fields in.
final class SchemaFiles {
    @Option(
            names = "--schema",
            paramLabel = "FILE",
            required = true,
            description = "A script of DDL, a plain dump, or a folder of migrations. Several are read in turn.")
    List<Path> paths;

    @Option(
            names = "--database",
            paramLabel = "NAME",
            description = "The database that has this schema (default: the one that a dump connects to, or postgres).")
    @Nullable
    String database;

    Catalog read() {
        Catalog catalog = Catalogs.fromPaths(paths);
        CatalogObjects objects = catalog.userObjects();
        if (objects.relations().isEmpty()
                && objects.functions().isEmpty()
                && objects.types().isEmpty()) {
            throw new StartupException(
                    paths.stream().map(Path::toString).collect(Collectors.joining(" with "))
                            + " defines no table, type or function. Give the output of pg_dump --schema-only, or a folder of migrations.");
        }
        return database == null ? catalog : catalog.withDatabaseName(database);
    }
}
