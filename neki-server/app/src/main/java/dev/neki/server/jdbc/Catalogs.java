package dev.neki.server.jdbc;

import dev.neki.parser.SqlSyntaxException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.schema.CatalogBuilder;
import dev.neki.server.config.TextFile;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.engine.catalog.CatalogLoader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Loads a {@link Catalog} from where it takes I/O, which the planner leaves to its caller. */
public final class Catalogs {
    private static final byte[] ARCHIVE = {'P', 'G', 'D', 'M', 'P'};

    private Catalogs() {}

    /**
     * Reads the database that a connection is to, on Postgres 15 to 18 or through a router. Any role can do so. Inside a transaction it
     * sees that transaction's DDL. DDL that others commit meanwhile may make it fail.
     */
    public static Catalog fromConnection(Connection connection) throws SQLException {
        try {
            return CatalogLoader.load(Catalog.builtIn(), List.of(), new JdbcRunner(connection))
                    .catalog();
        } catch (IllegalStateException failure) {
            if (failure.getCause() instanceof SQLException cause) {
                throw cause;
            }
            throw failure;
        }
    }

    /**
     * Reads a script, a plain dump, or a folder of migrations with its subfolders. It throws {@link StartupException} for any mistake,
     * with the file and the line.
     */
    public static Catalog fromPath(Path path) {
        return fromPaths(List.of(path));
    }

    /** Does the same for several in turn, such as a script of the objects that a host provides and then the migrations. */
    public static Catalog fromPaths(List<Path> paths) {
        CatalogBuilder builder = new CatalogBuilder().includes(Catalogs::included);
        try {
            for (Path path : paths) {
                if (Files.isDirectory(path)) {
                    builder.migrations(scripts(path));
                } else {
                    builder.script(name(path), script(path));
                }
            }
            return builder.build();
        } catch (SqlSyntaxException invalid) {
            throw new StartupException(invalid.report(), invalid);
        } catch (BindException invalid) {
            throw new StartupException(
                    invalid.getMessage() + (invalid.hint() == null ? "" : ". " + invalid.hint()), invalid);
        }
    }

    private static String name(Path file) {
        return file.normalize().toString().replace(file.getFileSystem().getSeparator(), "/");
    }

    private static @Nullable String included(String name) {
        Path file = Path.of(name);
        return Files.isRegularFile(file) ? TextFile.read(file) : null;
    }

    private static Map<String, String> scripts(Path folder) {
        if (Files.exists(folder.resolve("toc.dat"))) {
            throw archive(folder);
        }
        try (Stream<Path> files = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
            return files.filter(file -> Files.isRegularFile(file)
                            && file.toString().toLowerCase(Locale.ROOT).endsWith(".sql"))
                    .collect(Collectors.toMap(Catalogs::name, TextFile::read));
        } catch (IOException | UncheckedIOException failure) {
            throw new StartupException("cannot list " + folder + ": " + failure.getMessage(), failure);
        }
    }

    private static String script(Path file) {
        if (Files.isRegularFile(file) && Files.isReadable(file)) {
            try (InputStream bytes = Files.newInputStream(file)) {
                if (Arrays.equals(bytes.readNBytes(ARCHIVE.length), ARCHIVE)) {
                    throw archive(file);
                }
            } catch (IOException failure) {
                throw new StartupException("cannot read " + file + ": " + failure.getMessage(), failure);
            }
        }
        return TextFile.read(file);
    }

    private static StartupException archive(Path path) {
        return new StartupException(
                path + " is an archive of pg_dump. Make a script of it with pg_restore --schema-only --file FILE.");
    }
}
