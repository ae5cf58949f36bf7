package dev.neki.conformance.sidecar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.pgwire.tls.Identity;
import dev.neki.server.cluster.LocalClusterOptions.Transport;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.grpc.MutualTls;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What only the transports to another process have: certificates, versions, and a network that can fail. */
@ParameterizedClass(name = "{0}")
@EnumSource(names = {"TCP", "GRPC"})
class LinkTest {
    private final Rig rig = new Rig(Transport.LOCAL);

    @Parameter
    Transport transport;

    @AfterEach
    void tearDown() throws SQLException {
        rig.close();
    }

    @Test
    void eachEndTakesOnlyCertificatesThatItTrusts() {
        int port = rig.serve(transport, rig.start(1), 0).port();
        Identity stranger = Identity.generate(List.of("router"));
        Sidecar untrusted = rig.connect(transport, port, new MutualTls(stranger, Rig.SIDECAR.chain()));
        assertThat(borrower(untrusted).run("INSERT INTO items VALUES (1)").ending())
                .isEqualTo("failed 08001 unsent");
        assertThat(Waiting.state(rig.connect(transport, port, new MutualTls(Rig.ROUTER, stranger.chain()))
                        .ready()))
                .isEqualTo("08001");
        assertThat(borrower(rig.connect(transport, port, Rig.ROUTER_TLS))
                        .run("SELECT count(*) FROM items")
                        .value())
                .isEqualTo("0");
    }

    @Test
    void aSidecarsCertificateMustNameItsHost() {
        Identity elsewhere = Identity.generate(List.of("db7.example"));
        MutualTls before = new MutualTls(Rig.SIDECAR, Rig.ROUTER.chain());
        int port = rig.serve(transport, rig.start(1), 0).port();
        Rig.SIDECAR_TLS.replaceWith(new MutualTls(elsewhere, Rig.ROUTER.chain()));
        try {
            Sidecar router = rig.connect(transport, port, new MutualTls(Rig.ROUTER, elsewhere.chain()));
            assertThat(Waiting.state(router.ready())).isEqualTo("08001");
        } finally {
            Rig.SIDECAR_TLS.replaceWith(before);
        }
    }

    @Test
    void aSidecarOnTheOtherTransportIsNamedAsSuch() {
        Transport other = transport == Transport.TCP ? Transport.GRPC : Transport.TCP;
        Sidecar router =
                rig.connect(transport, rig.serve(other, rig.start(1), 0).port(), Rig.ROUTER_TLS);

        assertThatThrownBy(router.ready()::join).hasMessageContaining("the same release and transport at both ends");
    }

    @Test
    void anEmptyTrustListIsRefused() {
        assertThatThrownBy(() -> new MutualTls(Rig.SIDECAR, List.of()))
                .hasMessageContaining("trusted certificates is empty");
    }

    @Test
    void aRouterThatGoesAwayLeavesNothingBehind() {
        Sidecar local = rig.start(Limits.builder().clientConnections(1).lease(Duration.ofMinutes(5)));
        Sidecar router = rig.connect(transport, rig.serve(transport, local, 0).port(), Rig.ROUTER_TLS);
        borrower(router).after(List.of("BEGIN"), "INSERT INTO items VALUES (1)").await();
        Lease lease = Waiting.result(router.enterToSnapshot(Rig.DATABASE.database()));
        router.close();
        assertThat(rig.borrower().run("SELECT count(*) FROM items").value()).isEqualTo("0");
        assertThat(Waiting.state(local.enterToCommit(Rig.DATABASE.database(), "neki:link")))
                .isEqualTo("ok");
        assertThat(Waiting.result(lease.release())).isFalse();
    }

    @Test
    void aSidecarThatComesBackIsFoundAtOnce() {
        Sidecar local = rig.start(2);
        Rig.Served server = rig.serve(transport, local, 0);
        int port = server.port();
        Sidecar router = rig.connect(transport, port, Rig.ROUTER_TLS);
        Borrower holder = borrower(router);
        holder.query("BEGIN").await();
        Borrower client = borrower(router);
        Transcript sleep = client.run("SELECT pg_sleep(100)");
        rig.awaitWait("PgSleep");
        server.stop().run();
        assertThat(sleep.ending()).isEqualTo("failed 08006 sent");
        assertThat(Waiting.result(holder.lost).sqlState()).isEqualTo("08006");
        assertThat(client.run("SELECT 1").ending()).isEqualTo("failed 08001 unsent");
        rig.serve(transport, local, port);
        assertThat(client.run("SELECT 1").value()).isEqualTo("1");
        assertThat(holder.run("SELECT 1").ending()).isEqualTo("failed 08006 unsent");
    }

    private static Borrower borrower(Sidecar sidecar) {
        return new Borrower(sidecar, Rig.loop(0), 1, Rig.ROLE_A);
    }
}
