package dev.neki.server.connectors.file;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * DuckDB's driver copies its 50 MB library to a temporary file, and leaves it to the JVM to delete at exit. A server that
 * halts on a signal, or is killed, would leave one behind at each start.
 */
final class ExtractedLibrary {
    private static final Logger LOG = LoggerFactory.getLogger(ExtractedLibrary.class);
    private static final Pattern MAPPED = Pattern.compile("/.*/libduckdb_java\\d+\\.so$");
    private static final AtomicBoolean DONE = new AtomicBoolean();

    private ExtractedLibrary() {}

    /** Removes the file that this process has loaded, where the system says which that is. */
    static void unlink() {
        if (DONE.getAndSet(true)) {
            return;
        }
        try {
            for (String mapping : Files.readAllLines(Path.of("/proc/self/maps"))) {
                Matcher library = MAPPED.matcher(mapping);
                if (library.find()) {
                    Files.deleteIfExists(Path.of(library.group()));
                }
            }
        } catch (IOException unknown) {
            LOG.debug("cannot remove DuckDB's temporary file: {}", unknown.toString());
        }
    }
}
