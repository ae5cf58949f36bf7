package dev.neki.sidecar.local;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.Values;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.ShardIdentity;
import dev.neki.sidecar.pool.Connection;
import dev.neki.sidecar.pool.Connector;
import io.netty.channel.EventLoop;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Ensures that only one sidecar serves a Postgres server, by an advisory lock on a connection that does nothing else.
 * Two sidecars would each have their own gate and connection limit, so neither would be enforced. Any thread may call
 * it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for the loss of the lock.
final class LeaderLock {
    /** The key spells "nekiside". The timeout lets a sidecar that has just stopped finish leaving. */
    private static final List<String> LOCK =
            List.of("SET lock_timeout = '2s'", "SELECT pg_catalog.pg_advisory_lock(7954882417471874149)");

    private static final String SLOTS = """
            SELECT pg_catalog.sum(CASE name WHEN 'max_connections' THEN 1 ELSE -1 END * setting::pg_catalog.int4)
            FROM pg_catalog.pg_settings
            WHERE name IN ('max_connections', 'superuser_reserved_connections', 'reserved_connections')""";

    private final LocalAddress address;
    private final int connections;
    private final Connector connector;
    private final EventLoop loop;
    private final RoleMonitor roleMonitor;
    private final Consumer<List<Values>> onGain;
    private final Runnable onLoss;
    private volatile boolean held;
    private @Nullable CompletableFuture<Void> attempt;
    private @Nullable Connection connection;
    private boolean closed;

    /**
     * Starts without the lock.
     *
     * @param connections how many connections the pools may open
     * @param onGain takes the rows of {@link ServerQueries#PREPARED}, before any request is served
     */
    LeaderLock(
            LocalAddress address,
            int connections,
            Connector connector,
            EventLoop loop,
            RoleMonitor roleMonitor,
            Consumer<List<Values>> onGain,
            Runnable onLoss) {
        this.address = address;
        this.connections = connections + 1;
        this.connector = connector;
        this.loop = loop;
        this.roleMonitor = roleMonitor;
        this.onGain = onGain;
        this.onLoss = onLoss;
    }

    boolean isHeld() {
        return held;
    }

    /** Completes when the lock is held, or fails if one more attempt at it does. */
    synchronized CompletableFuture<Void> ensure() {
        if (closed) {
            return CompletableFuture.failedFuture(
                    Failures.closed(address.name()).toException());
        }
        if (attempt == null || (attempt.isDone() && !held)) {
            attempt = CompletableFuture.supplyAsync(
                            () -> new Login.Internal(address.server().database()), loop)
                    .thenComposeAsync(login -> connector.connect(login, loop), loop)
                    .thenComposeAsync(this::claim, loop);
        }
        return attempt.copy();
    }

    synchronized void close() {
        closed = true;
        held = false;
        if (connection != null) {
            loop.execute(connection::terminate);
        }
    }

    private CompletableFuture<Void> claim(Connection candidate) {
        return candidate
                .query(batch -> batch.run(SLOTS).sync())
                .thenAccept(rows -> checkSlots(
                        Integer.parseInt(Objects.requireNonNull(rows.getFirst().text(0)))))
                // This runs after every restart of Postgres, so data that was swapped meanwhile gets no request.
                .thenCompose(fits ->
                        candidate.query(batch -> batch.run(ShardIdentity.QUERY).sync()))
                .thenAccept(origins -> origins.forEach(origin -> ShardIdentity.parse(ServerQueries.first(origin))
                        .requireShard(address.name(), address.server().toString())))
                .thenCompose(own -> candidate.query(batch -> {
                    LOCK.forEach(batch::run);
                    batch.sync();
                }))
                .thenCompose(locked -> roleMonitor.read())
                .thenComposeAsync(
                        state -> candidate.query(
                                batch -> batch.run(ServerQueries.PREPARED).sync()),
                        loop)
                .thenAccept(onGain.andThen(prepared -> keep(candidate)))
                .exceptionallyAsync(
                        failure -> {
                            candidate.terminate();
                            throw explain(Failures.of(failure)).toException();
                        },
                        loop);
    }

    private synchronized void keep(Connection locked) {
        if (closed) {
            throw Failures.closed(address.name()).toException();
        }
        connection = locked;
        held = true;
        locked.whenClosed().thenRun(() -> {
            held = false;
            onLoss.run();
        });
    }

    private void checkSlots(int slots) {
        if (connections > slots) {
            String message = "the sidecar of %s needs %d connections, but max_connections leaves %d"
                    .formatted(address.name(), connections, slots);
            int clients = address.limits().clientConnections();
            throw Diagnostic.error(SqlState.CONFIGURATION_LIMIT_EXCEEDED, message)
                    .withDetail("It takes %d for clients and %d for its own and the routers' work."
                            .formatted(clients, connections - clients))
                    .withHint("Raise max_connections, or give the sidecar fewer connections.")
                    .toException();
        }
    }

    private Diagnostic explain(Diagnostic failure) {
        if (!failure.sqlState().equals(SqlState.LOCK_NOT_AVAILABLE)) {
            return failure;
        }
        return Diagnostic.error(
                        SqlState.OBJECT_IN_USE,
                        "another sidecar already serves " + address.name() + " at " + address.server())
                .withHint("Run one sidecar for each Postgres, and let several routers share it over grpc.");
    }
}
