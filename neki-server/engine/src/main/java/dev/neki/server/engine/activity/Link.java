package dev.neki.server.engine.activity;

import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * A client's connection to the router.
 *
 * @param tls null if it is not encrypted
 */
public record Link(
        InetSocketAddress client,
        InetSocketAddress server,
        @Nullable SSLSession tls) {
    /** Returns the client's address as {@code inet} reads it. */
    public String clientHost() {
        return NetUtil.toAddressString(client.getAddress());
    }

    /** Returns the router's address in the same way. */
    public String serverHost() {
        return NetUtil.toAddressString(server.getAddress());
    }
}
