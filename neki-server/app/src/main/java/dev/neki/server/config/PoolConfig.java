package dev.neki.server.config;

import dev.neki.sidecar.Limits;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The limits of one sidecar's pool that differ from the defaults. */
public record PoolConfig(
        @Nullable Integer clientConnections,
        @Nullable Integer internalConnections,
        @Nullable Integer preparedStatements,
        @Nullable Integer maxUses,
        @Nullable Integer maxAgeSeconds,
        @Nullable Integer idleTimeoutSeconds,
        @Nullable Integer queueTimeoutSeconds) {
    public PoolConfig {
        if (Stream.of(
                        clientConnections,
                        internalConnections,
                        preparedStatements,
                        maxUses,
                        maxAgeSeconds,
                        idleTimeoutSeconds,
                        queueTimeoutSeconds)
                .anyMatch(value -> value != null && value < 1)) {
            throw new IllegalArgumentException("every size and timeout must be at least 1");
        }
    }

    /** Changes only the number of connections for clients. */
    public static PoolConfig ofSize(@Nullable Integer clientConnections) {
        return new PoolConfig(clientConnections, null, null, null, null, null, null);
    }

    Limits limits() {
        Limits.Builder limits = Limits.builder();
        Optional.ofNullable(clientConnections).ifPresent(limits::clientConnections);
        Optional.ofNullable(internalConnections).ifPresent(limits::internalConnections);
        Optional.ofNullable(preparedStatements).ifPresent(limits::preparedStatements);
        Optional.ofNullable(maxUses).ifPresent(limits::maxUses);
        Optional.ofNullable(maxAgeSeconds).map(Duration::ofSeconds).ifPresent(limits::maxAge);
        Optional.ofNullable(idleTimeoutSeconds).map(Duration::ofSeconds).ifPresent(limits::idleTimeout);
        Optional.ofNullable(queueTimeoutSeconds).map(Duration::ofSeconds).ifPresent(limits::queueTimeout);
        return limits.build();
    }
}
