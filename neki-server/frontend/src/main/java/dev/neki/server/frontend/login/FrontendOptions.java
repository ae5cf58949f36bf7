package dev.neki.server.frontend.login;

import dev.neki.pgwire.Frames;
import dev.neki.pgwire.tls.Identity;
import dev.neki.server.frontend.access.AccessRules;
import java.net.InetSocketAddress;
import java.time.Duration;

/**
 * Where the router listens, and whom it lets in.
 *
 * @param address port 0 picks a free one
 * @param loginTimeout from the connection to the end of authentication
 */
public record FrontendOptions(
        InetSocketAddress address,
        Identity identity,
        AccessRules rules,
        int maxClients,
        Duration loginTimeout,
        int maxMessageBytes) {
    public static final int DEFAULT_MAX_CLIENTS = 20_000;
    public static final Duration DEFAULT_LOGIN_TIMEOUT = Duration.ofSeconds(60);

    /** A message is copied several times on its way, and must leave room for the other clients. */
    public static final int DEFAULT_MAX_MESSAGE_BYTES =
            (int) Math.min(Frames.MAX_LENGTH, Runtime.getRuntime().maxMemory() / 16);
}
