package dev.neki.conformance.sidecar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.pgwire.scram.ScramVerifier;
import dev.neki.pgwire.tls.ClientTls;
import dev.neki.pgwire.tls.TlsContexts;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.PostgresAddress;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Transport;
import dev.neki.sidecar.local.LocalAddress;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A sidecar's hold on its Postgres, and the ways of connecting to it. */
class ServerTest {
    private static final Login ADMIN = new Login.Internal("postgres");

    private final Rig rig = new Rig(LocalClusterOptions.Transport.LOCAL);

    @AfterEach
    void tearDown() throws SQLException {
        rig.close();
    }

    @Test
    void onlyOneSidecarServesAServer() {
        Sidecar first = rig.start(1);
        Sidecar second = rig.open(Rig.address(Rig.DATABASE), Limits.DEFAULT);
        assertThatThrownBy(() -> Waiting.result(second.ready()))
                .hasMessageContaining("another sidecar already serves shard1");
        first.close();
        assertThat(Waiting.state(second.ready())).isEqualTo("ok");
        assertThat(rig.borrower().run("SELECT 1").ending()).isEqualTo("failed 57P01 unsent");
    }

    @Test
    void worksOnNioLoops() {
        EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, NioIoHandler.newFactory());
        PostgresAddress server =
                Rig.address(Rig.DATABASE).withSocket(SharedPostgres.server().socket());
        try (Sidecar sidecar = Transport.connect(
                new LocalAddress(
                        "shard1", server, Limits.builder().clientConnections(1).build()),
                loops)) {
            String pid = new Borrower(sidecar, loops.next(), 1, Rig.ROLE_A).pid();
            assertThat(new Borrower(sidecar, loops.next(), 2, Rig.ROLE_A).pid()).isEqualTo(pid);
        } finally {
            loops.shutdownGracefully(100, 5000, TimeUnit.MILLISECONDS).syncUninterruptibly();
        }
    }

    @Test
    void speaksTlsAndOutlastsARestart() throws IOException {
        Path directory = Directories.temporary();
        try (EmbeddedPostgres server = EmbeddedPostgres.builder(directory.resolve("data"), "sécret\u00a0")
                .disposable()
                .start()) {
            PostgresAddress address = Rig.address(server.endpoint());
            ClientTls verifying = new ClientTls(TlsContexts.verifyingClient(Rig.SIDECAR.chain()), false);
            Sidecar sidecar = rig.open(
                    address.withTls(verifying),
                    Limits.builder().gateTimeout(Duration.ofMillis(50)).build());
            assertThatThrownBy(() -> Waiting.result(sidecar.ready())).hasMessageContaining("did not agree to SSL");

            enableTls(server, directory.resolve("data"));
            Borrower client = new Borrower(sidecar, Rig.loop(0), 1, ADMIN);
            assertThat(client.run("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
                            .value())
                    .isEqualTo("t");
            Transcript sleep = client.run("SELECT pg_sleep(100)");
            client.use(Conversation::cancel);
            assertThat(sleep.state()).isEqualTo("57014");

            client.query("BEGIN; PREPARE TRANSACTION 'neki:restart'").await();
            server.stop();
            Eventually.until(() -> Waiting.state(sidecar.ready()).equals("08001"));
            assertThat(client.run("SELECT 1").ending()).isEqualTo("failed 08001 unsent");
            server.restart();
            assertThat(client.run("SELECT 1").value()).isEqualTo("1");
            assertThat(Waiting.state(sidecar.enterToSnapshot("postgres"))).isEqualTo("55P03");
            sidecar.close();

            ClientTls doubting = new ClientTls(TlsContexts.verifyingClient(Rig.ROUTER.chain()), false);
            assertThat(Waiting.state(
                            rig.open(address.withTls(doubting), Limits.DEFAULT).ready()))
                    .isEqualTo("08001");
            ClientTls direct = new ClientTls(TlsContexts.encryptingClient(), true);
            assertThat(Waiting.state(
                            rig.open(address.withTls(direct), Limits.DEFAULT).ready()))
                    .isEqualTo("ok");
        } finally {
            Directories.delete(directory);
        }
    }

    @Test
    void channelBindingStandsInForATrustedCertificate(@TempDir Path directory) throws IOException {
        ScramVerifier verifier = ScramVerifier.compute("other");
        Login client = new Login.Client(
                "postgres",
                "app",
                Base64.getEncoder()
                        .encodeToString(verifier.check("other").orElseThrow().array()));
        Path data = directory.resolve("data");
        try (EmbeddedPostgres server =
                EmbeddedPostgres.builder(data, "secret").disposable().start()) {
            SharedPostgres.execute(server.endpoint(), "CREATE ROLE app LOGIN PASSWORD '" + verifier.format() + "'");
            Sidecar sidecar = rig.open(
                    Rig.address(server.endpoint()).withTls(new ClientTls(TlsContexts.encryptingClient(), false, true)),
                    Limits.DEFAULT);
            assertThatThrownBy(() -> Waiting.result(sidecar.ready())).hasMessageContaining("?sslmode=disable");
            enableTls(server, data);
            String encrypted = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
            assertThat(new Borrower(sidecar, Rig.loop(0), 1, client)
                            .run(encrypted)
                            .value())
                    .isEqualTo("t");

            // A certificate that no login with the password has seen is not believed on a client's key alone.
            Files.delete(data.resolve("server.crt"));
            Files.delete(data.resolve("server.key"));
            Rig.ROUTER.write(data.resolve("server.crt"), data.resolve("server.key"));
            Files.setOwner(data.resolve("server.key"), Files.getOwner(data));
            Files.writeString(
                    data.resolve("pg_hba.conf"), "host all postgres all trust\nhost all all all scram-sha-256\n");
            SharedPostgres.execute(server.endpoint(), "SELECT pg_reload_conf()");
            Eventually.until(() -> opensNoConnection(sidecar, client));

            Files.writeString(data.resolve("pg_hba.conf"), "host all all all scram-sha-256\n");
            SharedPostgres.execute(server.endpoint(), "SELECT pg_reload_conf()");
            Eventually.until(() -> !opensNoConnection(sidecar, client));
        }
    }

    private static boolean opensNoConnection(Sidecar sidecar, Login login) {
        Waiting.result(sidecar.closeIdle(login.database()));
        return new Borrower(sidecar, Rig.loop(0), 2, login)
                .run("SELECT 1")
                .ending()
                .equals("failed 08001 unsent");
    }

    /** Postgres reads a key only from a file that is its own. */
    private static void enableTls(EmbeddedPostgres server, Path data) throws IOException {
        Rig.SIDECAR.write(data.resolve("server.crt"), data.resolve("server.key"));
        Files.setOwner(data.resolve("server.key"), Files.getOwner(data));
        SharedPostgres.execute(server.endpoint(), "ALTER SYSTEM SET ssl = on");
        server.restart();
    }
}
