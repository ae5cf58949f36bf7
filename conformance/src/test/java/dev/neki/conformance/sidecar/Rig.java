package dev.neki.conformance.sidecar;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.pgwire.scram.ScramVerifier;
import dev.neki.pgwire.tls.Identity;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Endpoint;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.PostgresAddress;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Sockets;
import dev.neki.sidecar.Transport;
import dev.neki.sidecar.grpc.GrpcAddress;
import dev.neki.sidecar.grpc.MutualTls;
import dev.neki.sidecar.grpc.SidecarServer;
import dev.neki.sidecar.local.LocalAddress;
import dev.neki.sidecar.tcp.TcpAddress;
import dev.neki.sidecar.tcp.TcpSidecarServer;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.StreamSupport;

/** A sidecar for one test, in front of a database with the roles {@code pool_a} and {@code pool_b}. */
final class Rig implements AutoCloseable {
    static final EventLoopGroup LOOPS = Sockets.newLoops(2);
    static final Identity ROUTER = Identity.generate(List.of("router"));
    static final Identity SIDECAR = Identity.generate(List.of("127.0.0.1"));
    static final MutualTls ROUTER_TLS = new MutualTls(ROUTER, SIDECAR.chain());
    static final MutualTls SIDECAR_TLS = new MutualTls(SIDECAR, ROUTER.chain());

    private static final ScramVerifier VERIFIER = ScramVerifier.compute("open sesame");
    private static final String CLIENT_KEY = Base64.getEncoder()
            .encodeToString(VERIFIER.check("open sesame").orElseThrow().array());

    static final Endpoint DATABASE = SharedPostgres.freshDatabase(
            "CREATE ROLE pool_b LOGIN PASSWORD '" + VERIFIER.format() + "'",
            "CREATE ROLE pool_a LOGIN PASSWORD '" + VERIFIER.format() + "' IN ROLE pool_b",
            "CREATE SCHEMA __neki",
            "CREATE TABLE __neki.state AS SELECT 1::bigint AS epoch",
            "CREATE FUNCTION __neki.epoch() RETURNS bigint RETURN (SELECT epoch FROM __neki.state)");
    static final Login ROLE_A = new Login.Client(DATABASE.database(), "pool_a", CLIENT_KEY);
    static final Login ROLE_B = new Login.Client(DATABASE.database(), "pool_b", CLIENT_KEY);
    static final Login INTERNAL = new Login.Internal(DATABASE.database());

    /** Logs a stack trace for each connection that a test drops. It is held here, as loggers are weakly referenced. */
    private static final Logger DROPPED = Logger.getLogger("io.grpc.netty.NettyServerTransport.connections");

    static {
        DROPPED.setLevel(Level.WARNING);
    }

    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final Connection direct;
    private final LocalClusterOptions.Transport transport;
    private Sidecar sidecar;
    private long lastOwner;

    /** A server in front of a sidecar. */
    record Served(int port, Runnable stop) {}

    Rig(LocalClusterOptions.Transport transport) {
        this.transport = transport;
        try {
            direct = DATABASE.connect();
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
        execute("DROP TABLE IF EXISTS items; CREATE TABLE items (id int PRIMARY KEY); GRANT ALL ON items TO public");
        execute("UPDATE __neki.state SET epoch = 1");
    }

    static PostgresAddress address(Endpoint server) {
        return new PostgresAddress(server.host(), server.port(), server.user(), server.password(), server.database());
    }

    /** Returns an event loop by its number. */
    static EventLoop loop(int number) {
        return (EventLoop)
                StreamSupport.stream(LOOPS.spliterator(), false).toList().get(number);
    }

    /** Starts the test's sidecar, with so many connections for clients. */
    Sidecar start(int connections) {
        return start(Limits.builder().clientConnections(connections));
    }

    Sidecar start(Limits.Builder limits) {
        // The local transport's tests reach Postgres over its Unix socket, and the others' over TCP.
        sidecar = open(
                address(DATABASE).withSocket(isLocal() ? SharedPostgres.server().socket() : null), limits.build());
        Waiting.result(sidecar.ready());
        return sidecar;
    }

    /** Opens a sidecar through the transport under test, without waiting for it. */
    Sidecar open(PostgresAddress server, Limits limits) {
        Sidecar local = closing(Transport.connect(new LocalAddress("shard1", server, limits), LOOPS));
        return isLocal() ? local : connect(transport, serve(transport, local, 0).port(), ROUTER_TLS);
    }

    private boolean isLocal() {
        return transport == LocalClusterOptions.Transport.LOCAL;
    }

    Served serve(LocalClusterOptions.Transport remote, Sidecar local, int port) {
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
        try {
            Served served;
            if (remote == LocalClusterOptions.Transport.GRPC) {
                SidecarServer server = SidecarServer.start(local, address, SIDECAR_TLS, LOOPS);
                served = new Served(server.port(), server::close);
            } else {
                TcpSidecarServer server = TcpSidecarServer.start(local, address, SIDECAR_TLS, LOOPS);
                served = new Served(server.port(), server::close);
            }
            closers.push(served.stop());
            return served;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    Sidecar connect(LocalClusterOptions.Transport remote, int port, MutualTls tls) {
        return closing(Transport.connect(
                remote == LocalClusterOptions.Transport.GRPC
                        ? new GrpcAddress("shard1", "127.0.0.1", port, tls)
                        : new TcpAddress("shard1", "127.0.0.1", port, tls),
                LOOPS));
    }

    /** Opens a conversation as {@code pool_a} on the first loop. Owners count from 1. */
    Borrower borrower() {
        return borrower(ROLE_A, 0);
    }

    Borrower borrower(Login login, int loop) {
        return new Borrower(sidecar, loop(loop), ++lastOwner, login);
    }

    PoolStatistics clientPool() {
        return Waiting.result(sidecar.statistics()).getFirst();
    }

    /** Runs SQL as the superuser, on a connection of the test's own. */
    void execute(String sql) {
        try (Statement statement = direct.createStatement()) {
            statement.execute(sql);
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    long count(String from) {
        execute("SELECT pg_stat_clear_snapshot()");
        try (Statement statement = direct.createStatement();
                ResultSet rows = statement.executeQuery("SELECT count(*) FROM " + from)) {
            rows.next();
            return rows.getLong(1);
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    /** Waits until a backend waits for something, such as {@code PgSleep} or {@code relation}. */
    void awaitWait(String event) {
        Eventually.until(() ->
                count("pg_stat_activity WHERE datname = current_database() AND wait_event = '" + event + "'") > 0);
    }

    private Sidecar closing(Sidecar opened) {
        closers.push(opened::close);
        return opened;
    }

    @Override
    public void close() throws SQLException {
        closers.forEach(Runnable::run);
        direct.close();
    }
}
