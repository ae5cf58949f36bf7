package dev.neki.server.cluster;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.neki.pgwire.tls.Identity;
import dev.neki.server.config.JsonFile;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.StartupException;
import dev.neki.topology.ShardId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The files of a local cluster, which one process at a time may use. */
final class ClusterDirectory implements AutoCloseable {
    /** Closing any channel to a file drops this process's lock on it, so a second attempt must not open one. */
    private static final Set<Path> HELD_HERE = ConcurrentHashMap.newKeySet();

    private final Path root;
    private final FileChannel lock;

    private ClusterDirectory(Path root, FileChannel lock) {
        this.root = root;
        this.lock = lock;
    }

    /** Makes the directory if need be, and locks it until it is closed or the process ends. */
    static ClusterDirectory lock(Path directory) {
        try {
            Files.createDirectories(
                    directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            Path root = directory.toRealPath();
            if (!HELD_HERE.add(root)) {
                throw inUse(directory);
            }
            try {
                return new ClusterDirectory(root, lockFile(root, directory));
            } catch (IOException | RuntimeException failure) {
                HELD_HERE.remove(root);
                throw failure;
            }
        } catch (FileAlreadyExistsException file) {
            throw new StartupException(directory + " is not a directory", file);
        } catch (IOException failure) {
            throw new StartupException(
                    "cannot use the directory " + directory + ": " + JsonFile.reason(failure), failure);
        }
    }

    private static FileChannel lockFile(Path root, Path asGiven) throws IOException {
        FileChannel channel = FileChannel.open(root.resolve("neki.lock"), CREATE, WRITE);
        if (channel.tryLock() == null) {
            channel.close();
            throw inUse(asGiven);
        }
        return channel;
    }

    private static StartupException inUse(Path directory) {
        return new StartupException("the directory " + directory
                + " is in use by a running cluster; stop it, or choose another with --dir");
    }

    Path root() {
        return root;
    }

    /** Returns the file that tells other commands how to reach a cluster while it runs. */
    static Path routerLogin(Path root) {
        return root.resolve("router-login.json");
    }

    Path manifest() {
        return root.resolve("neki-cluster.json");
    }

    /** Returns the topology store's file, which is written once every shard has its data directory. */
    Path publishedTopology() {
        return root.resolve("published-topology.json");
    }

    Path data(ShardId shard) {
        return root.resolve(shard.name());
    }

    Path files() {
        return subdirectory("files");
    }

    Path spill() {
        return subdirectory("spill");
    }

    /** Returns where a router or a sidecar that runs as a process has its config file or log. */
    Path processFile(String name) {
        return subdirectory("processes").resolve(name);
    }

    Path certificate(String name) {
        return subdirectory("tls").resolve(name + ".crt");
    }

    Path key(String name) {
        return subdirectory("tls").resolve(name + ".key");
    }

    /** Generates a certificate for loopback and its key, unless they are there. */
    void ensureIdentity(String name) {
        try {
            if (Files.notExists(certificate(name))) {
                Files.deleteIfExists(key(name));
                Identity.generate(List.of("localhost", EmbeddedPostgres.HOST)).write(certificate(name), key(name));
            }
        } catch (IOException failure) {
            throw new StartupException("cannot write " + certificate(name) + ": " + JsonFile.reason(failure), failure);
        }
    }

    private Path subdirectory(String name) {
        try {
            return Files.createDirectories(root.resolve(name));
        } catch (IOException failure) {
            throw new StartupException("cannot make " + root.resolve(name) + ": " + JsonFile.reason(failure), failure);
        }
    }

    @Override
    public void close() {
        try {
            lock.close();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } finally {
            HELD_HERE.remove(root);
        }
    }
}
