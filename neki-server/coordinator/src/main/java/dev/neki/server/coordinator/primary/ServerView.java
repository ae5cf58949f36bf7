package dev.neki.server.coordinator.primary;

import java.time.Duration;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A server as of its shard's last probe.
 *
 * @param lag a replica's, if it is known
 * @param completeAsOf the {@code nanoTime} by which a replica has every commit that was acknowledged, if there is one
 */
public record ServerView(Server server, Role role, @Nullable Duration lag, OptionalLong completeAsOf) {}
