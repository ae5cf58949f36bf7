package dev.neki.server.connectors.file;

import dev.neki.pgwire.SqlState;
import dev.neki.server.connectors.Options;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.Source;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.PatternSyntaxException;

/** Finds files for one server. They lie under its directory, and that under a configured one, links followed. */
final class FileAccess {
    private static final int MAX_FILES = 100_000;

    /** Paths are relative to the first, and must lie under one of them. */
    private final List<Path> roots;

    FileAccess(List<Path> configured, Source source) {
        Optional<String> own = Options.ofServer(source, "directory").find("directory");
        if (configured.isEmpty()) {
            throw denied("no directory is configured for files");
        }
        List<Path> all = configured.stream()
                .map(root -> root.toAbsolutePath().normalize())
                .toList();
        this.roots = own.map(directory -> List.of(inside(all, directory))).orElse(all);
    }

    /** Returns the file that a path names, or those that its last part matches as a pattern; at least one. */
    List<Path> matching(String path) {
        Path given = lexical(roots, path);
        if (roots.contains(given)
                || Files.exists(given)
                || !given.getFileName().toString().matches("(?s).*[*?\\[{].*")) {
            return List.of(file(given.toString()));
        }
        List<Path> files = list(
                inside(roots, String.valueOf(given.getParent())),
                given.getFileName().toString());
        if (files.isEmpty()) {
            throw missing("no file matches \"" + path + "\"");
        }
        return files;
    }

    /** Returns the file of a name in the directory of a path. */
    Path beside(String path, String name) {
        return file(lexical(roots, path).resolveSibling(name).toString());
    }

    /** Returns the files of a directory. */
    List<Path> inDirectory(String path) {
        return list(inside(roots, path), "*");
    }

    /** Hidden files are left out, as a shell does, and so are the lock files of spreadsheets. */
    private List<Path> list(Path directory, String pattern) {
        List<Path> files = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory, pattern)) {
            for (Path entry : entries) {
                if (Files.isRegularFile(entry)
                        && !entry.getFileName().toString().matches("(?s)(\\.|~\\$).*")) {
                    files.add(file(entry.toString()));
                }
                if (files.size() > MAX_FILES) {
                    throw new ConnectorException(
                            SqlState.PROGRAM_LIMIT_EXCEEDED,
                            "more than " + MAX_FILES + " files match",
                            "Use a narrower pattern.");
                }
            }
        } catch (PatternSyntaxException malformed) {
            throw ConnectorException.invalidOption("\"" + pattern + "\" is not a valid pattern", "Close each [ and {.");
        } catch (IOException failure) {
            throw TextFile.explain(directory, failure);
        }
        files.sort(null);
        return files;
    }

    private Path file(String path) {
        Path file = inside(roots, path);
        if (!Files.isRegularFile(file)) {
            throw new ConnectorException(
                    ConnectorException.TABLE_NOT_FOUND,
                    "\"" + file + "\" is not a file",
                    "For the files of a directory, end the path in a pattern such as /*.csv.");
        }
        return file;
    }

    private static Path inside(List<Path> roots, String path) {
        Path resolved = lexical(roots, path);
        try {
            Path real = resolved.toRealPath();
            for (Path root : roots) {
                if (Files.exists(root) && real.startsWith(root.toRealPath())) {
                    return resolved;
                }
            }
        } catch (NoSuchFileException absent) {
            throw missing("\"" + resolved + "\" does not exist");
        } catch (IOException failure) {
            throw TextFile.explain(resolved, failure);
        }
        throw outside(path);
    }

    /** Comes before any look at the disk, so that nobody learns which files exist elsewhere. */
    private static Path lexical(List<Path> roots, String path) {
        Path resolved = roots.getFirst().resolve(path).normalize();
        if (roots.stream().noneMatch(resolved::startsWith)) {
            throw outside(path);
        }
        return resolved;
    }

    private static ConnectorException missing(String message) {
        return new ConnectorException(ConnectorException.TABLE_NOT_FOUND, message, null);
    }

    private static ConnectorException outside(String path) {
        return denied("\"" + path + "\" is outside the directories that may be read");
    }

    private static ConnectorException denied(String message) {
        return new ConnectorException(
                SqlState.INSUFFICIENT_PRIVILEGE,
                message,
                "Files must lie under the server's directory, and under one that the router or the connector is configured with.");
    }
}
