package dev.neki.server.cluster;

import dev.neki.server.config.ProcessConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reloads a service when its config file, or a certificate or rules file that this names, has changed. */
public final class ConfigWatch<C extends ProcessConfig> implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigWatch.class);
    private static final Duration POLL = Duration.ofMillis(500);

    private final Path file;
    private final Supplier<C> reader;
    private final Service<C> service;
    private final C first;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofVirtual().name("neki-reload").factory());
    private C current;
    private List<String> loaded;
    private List<String> seen;
    private String complaint = "";

    /** Starts to watch for a service that runs with a config. */
    public ConfigWatch(Path file, Supplier<C> reader, C config, Service<C> service) {
        this.file = file.toAbsolutePath();
        this.reader = reader;
        this.service = service;
        this.first = config;
        this.current = config;
        this.loaded = stamps();
        this.seen = loaded;
        var unused = timer.scheduleWithFixedDelay(this::poll, POLL.toMillis(), POLL.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Reloads now, whether or not anything has changed. */
    public void reloadSoon() {
        timer.execute(() -> {
            complaint = "";
            reload();
        });
    }

    @Override
    public void close() {
        timer.close();
    }

    /** A file is read once it has stayed the same for two polls, so that none is taken while it is being written. */
    private void poll() {
        List<String> before = seen;
        seen = stamps();
        if (seen.equals(before) && !seen.equals(loaded)) {
            reload();
        }
    }

    private void reload() {
        try {
            List<String> stamps = stamps();
            C config = reader.get();
            service.reload(config);
            current = config;
            loaded = stamps;
            complaint = "";
            LOG.info("reloaded {}", file);
            config.fixed().forEach((field, value) -> {
                if (!value.equals(first.fixed().get(field))) {
                    LOG.warn("the change of {} takes effect at the next start", field);
                }
            });
        } catch (RuntimeException failure) {
            String message = String.valueOf(failure.getMessage());
            if (!message.equals(complaint)) {
                LOG.error("keeping the last config: {}", message);
            }
            complaint = message;
        }
    }

    private List<String> stamps() {
        return Stream.concat(Stream.of(file), current.files().stream().map(file::resolveSibling))
                .map(ConfigWatch::stamp)
                .toList();
    }

    private static String stamp(Path path) {
        try {
            BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
            return attributes.fileKey() + " " + attributes.lastModifiedTime() + " " + attributes.size();
        } catch (IOException unreadable) {
            return unreadable.toString();
        }
    }
}
