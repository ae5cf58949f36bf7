package dev.neki.server.embedded;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.zip.CRC32;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.XZInputStream;

/** Unpacks the Postgres that Maven put on the class path for this platform. */
final class BundledArchive {
    private static final int EXECUTABLE = 0100;

    private static @Nullable Path unpacked;

    private BundledArchive() {}

    static synchronized Path unpacked() {
        if (unpacked == null) {
            try {
                unpacked = unpackOnce(read());
            } catch (IOException failure) {
                throw new StartupException(
                        "cannot unpack Postgres into " + cache() + " (XDG_CACHE_HOME moves it): " + failure, failure);
            }
        }
        return unpacked;
    }

    private static byte[] read() throws IOException {
        String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        String arch = System.getProperty("os.arch");
        String platform = (os.startsWith("mac") ? "darwin" : os) + "-"
                + switch (arch) {
                    case "aarch64" -> "arm_64";
                    case "amd64" -> "x86_64";
                    default -> arch;
                };
        try (InputStream archive = BundledArchive.class.getResourceAsStream("/postgres-" + platform + ".txz")) {
            if (archive == null) {
                throw new StartupException("no Postgres is bundled for " + platform + "; name one with --postgres-bin");
            }
            return archive.readAllBytes();
        }
    }

    /** Unpacks beside the final place and renames, so that no process ever sees half of the files. */
    private static Path unpackOnce(byte[] archive) throws IOException {
        CRC32 checksum = new CRC32();
        checksum.update(archive);
        Path home = cache().resolve("postgres-" + Long.toHexString(checksum.getValue()));
        if (Files.isDirectory(home)) {
            return home;
        }
        Path partial = Files.createTempDirectory(Files.createDirectories(cache()), "partial-");
        try {
            extract(archive, partial);
            Files.move(partial, home, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException failure) {
            // Another process may have finished first.
            if (!Files.isDirectory(home)) {
                throw failure;
            }
        } finally {
            Directories.delete(partial);
        }
        return home;
    }

    private static void extract(byte[] archive, Path directory) throws IOException {
        try (var tar = new TarArchiveInputStream(new XZInputStream(new ByteArrayInputStream(archive)))) {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                if (entry.isDirectory()) {
                    continue;
                }
                Path path = entry.resolveIn(directory);
                Files.createDirectories(path.getParent());
                if (entry.isSymbolicLink()) {
                    Files.createSymbolicLink(path, Path.of(entry.getLinkName()));
                } else if (entry.isLink()) {
                    Files.createLink(path, directory.resolve(entry.getLinkName()));
                } else {
                    Files.copy(tar, path);
                    path.toFile().setExecutable((entry.getMode() & EXECUTABLE) != 0);
                }
            }
        }
    }

    private static Path cache() {
        String configured = System.getenv("XDG_CACHE_HOME");
        return configured == null || configured.isEmpty()
                ? Path.of(System.getProperty("user.home"), ".cache", "neki")
                : Path.of(configured, "neki").toAbsolutePath();
    }
}
