package dev.neki.server.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Makes data directories into standbys of an embedded server, and tells what they are. */
public final class Standbys {
    private static final String SIGNAL = "standby.signal";
    private static final String CONNINFO = "primary_conninfo";

    private Standbys() {}

    /** Whether a data directory is a standby's. Postgres removes the mark when it is promoted. */
    public static boolean isStandby(Path data) {
        return Files.exists(data.resolve(SIGNAL));
    }

    /** Returns the latest timeline of a data directory. */
    public static long timeline(Path data) {
        try (Stream<Path> files = Files.list(data.resolve("pg_wal"))) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.matches("[0-9A-F]{8}\\.history"))
                    .mapToLong(name -> Long.parseLong(name.substring(0, name.indexOf('.')), 16))
                    .max()
                    .orElse(1);
        } catch (IOException failure) {
            throw new StartupException("cannot read " + data + ": " + failure, failure);
        }
    }

    /**
     * Fills the directory of a server that does not run with a copy of the primary. What was there is kept with the
     * suffix {@code .old} until the next time, since it may hold commits that never reached the primary.
     */
    public static void copy(EmbeddedPostgres primary, Path data) {
        Path partial = data.resolveSibling(data.getFileName() + ".partial");
        Path old = data.resolveSibling(data.getFileName() + ".old");
        try {
            Directories.delete(partial);
            BaseBackup.take(primary.endpoint(), primary.data(), partial);
            Files.writeString(partial.resolve(SIGNAL), "");
            if (Files.exists(data)) {
                Directories.delete(old);
                Files.move(data, old, StandardCopyOption.ATOMIC_MOVE);
            }
            Files.move(partial, data, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException | SQLException failure) {
            throw new StartupException(
                    "cannot copy " + primary.data() + " to " + data + ": " + failure.getMessage(), failure);
        }
    }

    /** Has a standby stream from a primary when it next starts. Its directory's name is its name in replication. */
    public static void follow(EmbeddedPostgres primary, Path data) {
        Path file = data.resolve("postgresql.auto.conf");
        // The URL is percent-encoded, so it needs no quoting; the command line would show its password.
        String url = primary.endpoint().url() + "?application_name="
                + URLEncoder.encode(data.getFileName().toString(), UTF_8);
        try {
            List<String> lines = new ArrayList<>(Files.readAllLines(file));
            lines.removeIf(line -> line.startsWith(CONNINFO));
            lines.add(CONNINFO + " = '" + url + "'");
            Files.write(file, lines);
        } catch (IOException failure) {
            throw new StartupException("cannot write " + file + ": " + failure, failure);
        }
    }
}
