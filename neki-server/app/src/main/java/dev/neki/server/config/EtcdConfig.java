package dev.neki.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.neki.pgwire.tls.Identity;
import dev.neki.server.embedded.StartupException;
import dev.neki.topology.store.Etcd;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.ClientBuilder;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * How to reach etcd.
 *
 * @param endpoints URLs, all {@code http} or all {@code https}
 * @param prefix of the keys, which sets one cluster apart from others
 * @param trusted certificate files that etcd's must match; without them, the JVM's authorities are trusted
 * @param certificate with {@code key}, what etcd sees of this client
 * @param copyDirectory where a copy of the keys is kept, from which a process starts while etcd is down
 */
public record EtcdConfig(
        List<String> endpoints,
        @Nullable String prefix,
        @Nullable String user,
        @Nullable String password,
        @Nullable List<String> trusted,
        @Nullable String certificate,
        @Nullable String key,
        @Nullable String copyDirectory) {
    private static final String DEFAULT_PREFIX = "/neki";
    private static final Pattern ENDPOINT = Pattern.compile("https?://(\\[[0-9a-fA-F:]+]|[\\w.-]+):\\d{1,5}");

    public EtcdConfig {
        JsonFile.require(endpoints, "endpoints");
        if (endpoints.isEmpty() || !endpoints.stream().allMatch(ENDPOINT.asMatchPredicate())) {
            throw new IllegalArgumentException("endpoints must be one or more URLs like https://host:2379");
        }
        long secure = endpoints.stream().filter(url -> url.startsWith("https:")).count();
        if (secure < endpoints.size() && (secure > 0 || trusted != null || certificate != null)) {
            throw new IllegalArgumentException("with TLS, every endpoint must start with https://");
        }
        if ((user == null) != (password == null) || (certificate == null) != (key == null)) {
            throw new IllegalArgumentException("user goes with password, and certificate with key");
        }
    }

    /** Connects and reads. Paths are relative to a directory, and their files are read at each new connection. */
    public Etcd open(Path base) {
        return open(base, null);
    }

    /** Returns the file of the copy, which is another for each cluster. */
    public Path copyFile(Path base) {
        UUID cluster = UUID.nameUUIDFromBytes(
                (new TreeSet<>(endpoints) + requireNonNullElse(prefix, DEFAULT_PREFIX)).getBytes(UTF_8));
        return base.resolve(requireNonNullElse(copyDirectory, "")).resolve("etcd-" + cluster + ".json");
    }

    /** Connects and reads, or else starts from a copy of the keys if there is one. */
    public Etcd open(Path base, @Nullable Map<String, String> copy) {
        try {
            return Etcd.open(() -> client(base), requireNonNullElse(prefix, DEFAULT_PREFIX), copy);
        } catch (UncheckedIOException failure) {
            throw new StartupException(failure.getMessage() + " (at " + String.join(", ", endpoints) + ")", failure);
        }
    }

    private Client client(Path base) {
        ClientBuilder builder = Client.builder()
                .endpoints(endpoints.stream().map(URI::create).toList())
                .loadBalancerPolicy("round_robin")
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .waitForReady(false)
                .retryMaxAttempts(1);
        if (user != null && password != null) {
            builder.user(ByteSequence.from(user, UTF_8)).password(ByteSequence.from(password, UTF_8));
        }
        if (endpoints.getFirst().startsWith("https:")) {
            try {
                builder.sslContext(tls -> {
                    if (trusted != null) {
                        tls.trustManager(TlsConfig.readCertificates(base, trusted));
                    }
                    if (certificate != null && key != null) {
                        Identity identity = new TlsConfig(certificate, key, null).identity(base);
                        tls.keyManager(identity.key(), identity.chain());
                    }
                });
            } catch (SSLException failure) {
                throw new StartupException("cannot set up TLS for etcd: " + failure.getMessage(), failure);
            }
        }
        return builder.build();
    }

    @Override
    public String toString() {
        return endpoints.toString();
    }
}
