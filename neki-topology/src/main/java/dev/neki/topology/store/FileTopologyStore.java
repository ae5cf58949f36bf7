package dev.neki.topology.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.neki.topology.PublishedTopology;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Keeps the topology in one file, which several processes may share. The file is a topology document with two more
 * fields, {@code version} and {@code epoch}, and is replaced by a rename so that no reader sees half of it.
 *
 * <p>A person may have written or edited the file. The store knows its own text by a digest in {@code FILE.sha256}, and
 * keeps any other as {@code FILE.1}, {@code FILE.2} and so on before it replaces it.
 */
public final class FileTopologyStore implements TopologyStore {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final String DIGEST = ".sha256";
    private static final System.Logger LOG = System.getLogger(FileTopologyStore.class.getName());

    /** A file lock excludes other processes, but throws when another thread of this one holds it. */
    private static final ReentrantLock IN_PROCESS = new ReentrantLock();

    private final Path file;

    /** Uses a file that need not exist yet, in a directory that does. */
    public FileTopologyStore(Path file) {
        this.file = file.toAbsolutePath();
    }

    @Override
    public Optional<PublishedTopology> read() {
        try {
            return Optional.of(PublishedTopology.fromJson(Files.readAllBytes(file)));
        } catch (NoSuchFileException absent) {
            return Optional.empty();
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot read " + file + ": " + failure.getMessage(), failure);
        }
    }

    @Override
    public boolean publish(PublishedTopology published) {
        return locked(() -> {
            if (read().filter(stored -> stored.epoch() >= published.epoch()).isPresent()) {
                return false;
            }
            if (isEdited()) {
                keepEdited();
            }
            byte[] text = published.toJson().getBytes(UTF_8);
            Path partial = sibling(".partial");
            Files.write(partial, text, CREATE, TRUNCATE_EXISTING, SYNC);
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
            Files.writeString(sibling(DIGEST), digest(text));
            try (FileChannel directory = FileChannel.open(file.getParent(), READ)) {
                directory.force(true);
            }
            return true;
        });
    }

    /** Whether the file has another text than the store last wrote. The caller holds the lock. */
    private boolean isEdited() throws IOException {
        Path recorded = sibling(DIGEST);
        return Files.exists(file)
                && !(Files.exists(recorded) && Files.readString(recorded).equals(digest(Files.readAllBytes(file))));
    }

    private void keepEdited() throws IOException {
        Path copy = Stream.iterate(1, number -> number + 1)
                .map(number -> sibling("." + number))
                .filter(name -> !Files.exists(name))
                .findFirst()
                .orElseThrow();
        Files.copy(file, copy);
        LOG.log(
                System.Logger.Level.WARNING,
                "replacing {0} with the topology that the shards have committed. The text that was written by hand is"
                        + " kept as {1}; `neki reshard topology {1}` would apply it",
                file,
                copy);
    }

    private static String digest(byte[] text) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text));
        } catch (NoSuchAlgorithmException absent) {
            throw new IllegalStateException("every Java has SHA-256", absent);
        }
    }

    private interface FileWork {
        boolean run() throws IOException;
    }

    private boolean locked(FileWork work) {
        IN_PROCESS.lock();
        try (FileChannel lock = FileChannel.open(sibling(".lock"), CREATE, WRITE)) {
            lock.lock();
            return work.run();
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot write " + file + ": " + failure.getMessage(), failure);
        } finally {
            IN_PROCESS.unlock();
        }
    }

    @Override
    public Watch watch(Consumer<PublishedTopology> listener) {
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
                Thread.ofVirtual().name("topology-watch").factory());
        var unused = timer.scheduleWithFixedDelay(new Poll(listener), 0, POLL.toMillis(), TimeUnit.MILLISECONDS);
        return timer::close;
    }

    private Path sibling(String suffix) {
        return file.resolveSibling(file.getFileName() + suffix);
    }

    /** Reads the file only when its attributes have changed, so a bad one is reported once. */
    private final class Poll implements Runnable {
        private final Consumer<PublishedTopology> listener;
        private List<Object> seen = List.of();
        private long epoch = Long.MIN_VALUE;

        Poll(Consumer<PublishedTopology> listener) {
            this.listener = listener;
        }

        @Override
        public void run() {
            try {
                List<Object> stamp = stamp();
                if (!stamp.equals(seen)) {
                    boolean changed = !seen.isEmpty();
                    seen = stamp;
                    read().filter(published -> published.epoch() > epoch).ifPresent(published -> {
                        epoch = published.epoch();
                        listener.accept(published);
                    });
                    if (changed && locked(FileTopologyStore.this::isEdited)) {
                        LOG.log(
                                System.Logger.Level.WARNING,
                                "{0} has been edited, which changes no database that is in use. Apply the edit with"
                                        + " `neki reshard topology {0}`",
                                file);
                    }
                }
            } catch (RuntimeException failure) {
                LOG.log(System.Logger.Level.WARNING, "keeping the last topology of {0}: {1}", file, failure);
            }
        }

        private List<Object> stamp() {
            try {
                BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
                return Arrays.asList(attributes.fileKey(), attributes.lastModifiedTime(), attributes.size());
            } catch (IOException unreadable) {
                return List.of(unreadable.toString());
            }
        }
    }
}
