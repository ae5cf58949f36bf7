package dev.neki.conformance.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.tls.Identity;
import dev.neki.server.config.EtcdConfig;
import dev.neki.server.embedded.ChildProcess;
import dev.neki.server.embedded.EmbeddedPostgres;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.ClientBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** An etcd of one member on loopback, which takes only TLS with a client certificate, and then a password. */
final class EtcdServer implements AutoCloseable {
    private static final String PASSWORD = "etcd secret";

    private final Path directory;
    private final String url = "https://127.0.0.1:" + EmbeddedPostgres.freePort();
    private final String peerUrl = "http://127.0.0.1:" + EmbeddedPostgres.freePort();
    private ChildProcess process;

    EtcdServer(Path directory) throws Exception {
        this.directory = directory;
        for (String name : List.of("etcd", "client")) {
            Identity.generate(List.of("127.0.0.1"))
                    .write(directory.resolve(name + ".crt"), directory.resolve(name + ".key"));
        }
        start();
        try (Client client = builder().build()) {
            client.getAuthClient().userAdd(bytes("root"), bytes(PASSWORD)).get();
            client.getAuthClient().userGrantRole(bytes("root"), bytes("root")).get();
            client.getAuthClient().authEnable().get();
        }
    }

    /** Returns the field {@code etcd} of a config file in its directory. */
    EtcdConfig config(String prefix) {
        return config(prefix, PASSWORD, "etcd.crt");
    }

    EtcdConfig config(String prefix, String password, String trusted) {
        return new EtcdConfig(
                List.of(url), prefix, "root", password, List.of(trusted), "client.crt", "client.key", null);
    }

    Client client() throws IOException {
        return builder().user(bytes("root")).password(bytes(PASSWORD)).build();
    }

    void start() {
        List<String> command = List.of(
                "env",
                "ETCD_UNSUPPORTED_ARCH=arm64",
                "etcd",
                "--data-dir=" + directory.resolve("etcd"),
                "--listen-client-urls=" + url,
                "--advertise-client-urls=" + url,
                "--listen-peer-urls=" + peerUrl,
                "--enable-grpc-gateway=false",
                "--bcrypt-cost=4",
                "--heartbeat-interval=20",
                "--election-timeout=200",
                "--cert-file=" + directory.resolve("etcd.crt"),
                "--key-file=" + directory.resolve("etcd.key"),
                "--client-cert-auth",
                "--trusted-ca-file=" + directory.resolve("client.crt"));
        process = ChildProcess.start("etcd", command, ChildProcess.StopSignal.TERM, directory.resolve("etcd.log"));
        process.awaitReady(() -> process.output().contains("serving client requests"));
    }

    void kill() {
        process.kill();
    }

    @Override
    public void close() {
        kill();
    }

    static ByteSequence bytes(String text) {
        return ByteSequence.from(text, UTF_8);
    }

    private ClientBuilder builder() throws IOException {
        Identity own = Identity.read(directory.resolve("client.crt"), directory.resolve("client.key"));
        return Client.builder()
                .endpoints(url)
                .sslContext(tls ->
                        tls.trustManager(directory.resolve("etcd.crt").toFile()).keyManager(own.key(), own.chain()));
    }
}
