package dev.neki.sidecar.grpc;

import dev.neki.pgwire.tls.Identity;
import dev.neki.pgwire.tls.Pem;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolConfig.Protocol;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectedListenerFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectorFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLException;

/** One end's credentials, for either transport. A router that a sidecar trusts has a superuser's rights on its Postgres. */
public final class MutualTls {
    private volatile Credentials credentials;

    private record Credentials(Identity identity, List<X509Certificate> trusted, Map<Use, SslContext> contexts) {}

    private record Use(boolean server, List<String> protocols) {}

    /**
     * Takes an identity and whom it trusts.
     *
     * @param trusted the peers' own certificates, or those of authorities that issue to such peers only; never empty
     */
    public MutualTls(Identity identity, List<X509Certificate> trusted) {
        if (trusted.isEmpty()) {
            throw new IllegalArgumentException("the list of trusted certificates is empty, so no peer could connect");
        }
        credentials = new Credentials(identity, List.copyOf(trusted), new ConcurrentHashMap<>());
        // Credentials that TLS cannot use are reported now, and not at the first connection.
        context(new Use(true, List.of(ApplicationProtocolNames.HTTP_2)));
    }

    /** Reads PEM files. */
    public static MutualTls read(Path certificateFile, Path keyFile, Path trustedFile) throws IOException {
        return new MutualTls(Identity.read(certificateFile, keyFile), Pem.readCertificates(trustedFile));
    }

    /** Has new connections use other credentials. Those that are open stay. */
    public void replaceWith(MutualTls renewed) {
        credentials = renewed.credentials;
    }

    /** Returns a context for a gRPC server that admits only trusted clients. It follows {@link #replaceWith}. */
    public SslContext serverContext() {
        return new ReplaceableContext(() -> currentServerContext(ApplicationProtocolNames.HTTP_2));
    }

    /** Returns a context for a gRPC client that talks only to trusted servers. It follows {@link #replaceWith}. */
    public SslContext clientContext() {
        return new ReplaceableContext(() -> currentClientContext(ApplicationProtocolNames.HTTP_2));
    }

    /** Returns the context for a connection that a server has just accepted, which may speak any of these ALPN protocols. */
    public SslContext currentServerContext(String... protocols) {
        return context(new Use(true, List.of(protocols)));
    }

    /** Returns the context for a connection that a client is about to make, to speak an ALPN protocol. */
    public SslContext currentClientContext(String protocol) {
        return context(new Use(false, List.of(protocol)));
    }

    private SslContext context(Use use) {
        Credentials current = credentials;
        return current.contexts().computeIfAbsent(use, absent -> build(current, use));
    }

    private static SslContext build(Credentials credentials, Use use) {
        Identity identity = credentials.identity();
        SslContextBuilder builder = use.server()
                ? SslContextBuilder.forServer(identity.key(), identity.chain()).clientAuth(ClientAuth.REQUIRE)
                : SslContextBuilder.forClient()
                        .keyManager(identity.key(), identity.chain())
                        .endpointIdentificationAlgorithm("HTTPS");
        try {
            return builder.trustManager(credentials.trusted())
                    .protocols("TLSv1.3")
                    .applicationProtocolConfig(new ApplicationProtocolConfig(
                            Protocol.ALPN,
                            SelectorFailureBehavior.NO_ADVERTISE,
                            SelectedListenerFailureBehavior.ACCEPT,
                            use.protocols()))
                    .build();
        } catch (SSLException failure) {
            throw new IllegalArgumentException(
                    "cannot use the certificate of " + identity + ": " + failure.getMessage(), failure);
        }
    }
}
