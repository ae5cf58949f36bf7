package dev.neki.pgwire.tls;

import io.netty.channel.ChannelHandler;
import io.netty.handler.ssl.SslContext;

/**
 * How a client encrypts its connections. It never falls back to plain text.
 *
 * @param context from {@link TlsContexts}
 * @param direct starts the handshake without an SSLRequest, which Postgres takes from version 17
 * @param requiresBinding refuses a server that does not use SCRAM with channel binding. Where the context takes any
 *     certificate, that is what shows that nobody sits between the two
 */
public record ClientTls(SslContext context, boolean direct, boolean requiresBinding) {
    /** Uses channel binding if the server offers it. */
    public ClientTls(SslContext context, boolean direct) {
        this(context, direct, false);
    }

    /**
     * Returns the first handler for a pipeline that is not yet connected. The handlers behind it see {@code
     * channelActive} when the handshake is over.
     */
    public ChannelHandler negotiation(String host, int port) {
        return new ClientNegotiation(this, host, port);
    }
}
