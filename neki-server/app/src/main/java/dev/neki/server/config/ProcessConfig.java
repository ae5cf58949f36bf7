package dev.neki.server.config;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the files of {@code neki router} and {@code neki sidecar} have in common. */
public interface ProcessConfig {
    /** Returns the other files whose changes are to be followed. */
    List<String> files();

    /** Returns the fields that hold until a restart, by name. */
    Map<String, Optional<?>> fixed();

    @Nullable
    Integer drainSeconds();

    /** Returns how long open transactions may go on after SIGTERM. */
    default Duration drainTime() {
        return Duration.ofSeconds(requireNonNullElse(drainSeconds(), 30));
    }
}
