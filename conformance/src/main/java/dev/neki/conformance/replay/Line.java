package dev.neki.conformance.replay;

import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.ProtocolVersion;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.embedded.Endpoint;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** A connection with the settings of {@code pg_regress}. If it breaks, that is the reply, and another takes over. */
final class Line implements AutoCloseable {
    /** Only ends a statement that hangs. The longest takes seconds, and must not fail because the machine is busy. */
    private static final Duration STATEMENT_TIMEOUT = Duration.ofMinutes(10);

    private static final Map<String, String> SETTINGS = Map.of(
            "TimeZone", "America/Los_Angeles",
            "DateStyle", "Postgres, MDY",
            "IntervalStyle", "postgres_verbose",
            "statement_timeout", STATEMENT_TIMEOUT.toSeconds() + "s");

    private final Endpoint endpoint;
    private final Map<String, String> settings = new HashMap<>(SETTINGS);
    private WireClient client;
    private TransactionStatus status = TransactionStatus.IDLE;

    Line(Endpoint endpoint) {
        this(endpoint, Map.of());
    }

    /** Takes more settings, which a RESET goes back to as well. */
    Line(Endpoint endpoint, Map<String, String> more) {
        this.endpoint = endpoint;
        settings.putAll(more);
        this.client = connect(endpoint);
    }

    Reply query(String sql) {
        Reply reply;
        try {
            reply = client.query(sql);
        } catch (UncheckedIOException | PostgresException broken) {
            client.close();
            client = connect(endpoint);
            Diagnostic error = Diagnostic.error("08006", String.valueOf(broken.getMessage()));
            reply = new Reply(List.of(), List.of(), List.of(), List.of(), error, TransactionStatus.IDLE);
        }
        status = reply.status();
        return reply;
    }

    /** Returns the rows of a query that has no nulls, or none if it fails. */
    List<List<String>> rows(String sql) {
        return query(sql).rows().stream()
                .map(row -> IntStream.range(0, row.size())
                        .mapToObj(field -> Objects.requireNonNull(row.text(field)))
                        .toList())
                .toList();
    }

    /** Returns the first value of each of those rows. */
    List<String> column(String sql) {
        return rows(sql).stream().map(List::getFirst).toList();
    }

    TransactionStatus status() {
        return status;
    }

    /** Does work and takes it back, inside a transaction or outside one. */
    <T> T undoing(Supplier<T> work) {
        boolean idle = status == TransactionStatus.IDLE;
        query(idle ? "BEGIN" : "SAVEPOINT replay");
        T result = work.get();
        query(idle ? "ROLLBACK" : "ROLLBACK TO replay; RELEASE replay");
        return result;
    }

    /** Runs a statement whose failure leaves the transaction as it was, and tells whether it has succeeded. */
    boolean attempt(String sql) {
        if (status == TransactionStatus.IDLE) {
            return query(sql).error() == null;
        }
        query("SAVEPOINT replay");
        boolean succeeded = query(sql).error() == null;
        query(succeeded ? "RELEASE replay" : "ROLLBACK TO replay; RELEASE replay");
        return succeeded;
    }

    @Override
    public void close() {
        client.close();
    }

    private WireClient connect(Endpoint endpoint) {
        WireClient client = new WireClient(endpoint.host(), endpoint.port());
        client.setTimeout(STATEMENT_TIMEOUT.plusMinutes(1));
        client.logIn(endpoint, ProtocolVersion.V3_0, settings);
        return client;
    }
}
