package dev.neki.server.embedded;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.regex.Pattern;

/** Copies a running server's data directory on this machine, as pg_basebackup would, which is not bundled. */
final class BaseBackup {
    /** The standby streams the WAL, and the rest belongs to the running server. */
    private static final Pattern LEFT_OUT = Pattern.compile(
            "postmaster\\..*|backup_label.*|pg_wal/(?:.+/)?[^/]*[0-9A-F]{24}.*|pg_wal/xlogtemp.*|pg_(?:replslot|dynshmem|stat_tmp)/.+|.*pgsql_tmp.*|.*pg_internal\\.init.*");

    private BaseBackup() {}

    /** Copies into a directory that does not exist. */
    static void take(Endpoint login, Path source, Path target) throws IOException, SQLException {
        try (Connection connection = login.connect("options=-c%20statement_timeout=0%20-c%20idle_session_timeout=0");
                Statement statement = connection.createStatement()) {
            statement.execute("SELECT pg_catalog.pg_backup_start('neki', true)");
            copy(source, target);
            ResultSet label = statement.executeQuery("SELECT labelfile FROM pg_catalog.pg_backup_stop(false)");
            label.next();
            Files.writeString(target.resolve("backup_label"), label.getString(1));
        }
    }

    private static void copy(Path source, Path target) throws IOException {
        Files.walkFileTree(source, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes)
                    throws IOException {
                return copy(directory) ? FileVisitResult.CONTINUE : FileVisitResult.SKIP_SUBTREE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                if (attributes.isSymbolicLink()) {
                    throw new IOException("two servers on one machine cannot share the link " + file);
                }
                if (attributes.isRegularFile() && !file.getFileName().toString().startsWith(".s.PGSQL")) {
                    copy(file);
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
                if (failure instanceof NoSuchFileException) {
                    return FileVisitResult.CONTINUE;
                }
                throw failure;
            }

            // A file that goes away meanwhile is one whose removal the WAL repeats.
            private boolean copy(Path path) throws IOException {
                Path relative = source.relativize(path);
                if (LEFT_OUT.matcher(relative.toString()).matches()) {
                    return false;
                }
                try {
                    Files.copy(path, target.resolve(relative), StandardCopyOption.COPY_ATTRIBUTES);
                    return true;
                } catch (NoSuchFileException gone) {
                    return false;
                }
            }
        });
    }
}
