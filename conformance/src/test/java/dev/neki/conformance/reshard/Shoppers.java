package dev.neki.conformance.reshard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.embedded.Endpoint;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Two clients that place orders in the shop of {@code journey.sql}, wherever they are pointed. */
final class Shoppers implements AutoCloseable {
    private static final Duration PAUSE = Duration.ofMillis(200);

    /** A database that has moved, and a transaction to retry. Any other error fails the test. */
    private static final Set<String> EXPECTED_ERRORS = Set.of("25006", "40001", "40P01");

    private final AtomicLong lastToken = new AtomicLong();
    private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
    private final List<CompletableFuture<Void>> clients;
    private volatile Endpoint database;
    private volatile boolean closed;

    Shoppers(Endpoint first) {
        database = first;
        clients = Stream.generate(() -> CompletableFuture.runAsync(this::shop, Thread::startVirtualThread))
                .limit(2)
                .toList();
    }

    void pointAt(Endpoint next) {
        database = next;
    }

    /** Waits until a few more orders have been acknowledged. */
    void awaitProgress() {
        int wanted = acknowledged.size() + 2;
        Eventually.until(() -> acknowledged.size() >= wanted || clients.stream().anyMatch(CompletableFuture::isDone));
        clients.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
    }

    /** Returns the tokens of the orders that have been acknowledged. */
    Set<String> acknowledged() {
        return Set.copyOf(acknowledged);
    }

    @Override
    public void close() {
        closed = true;
        clients.forEach(CompletableFuture::join);
    }

    private void shop() {
        while (!closed) {
            Endpoint current = database;
            try (WireClient client = WireClient.connect(current)) {
                while (!closed && current.equals(database)) {
                    order(client);
                    LockSupport.parkNanos(PAUSE.toNanos());
                }
            }
        }
    }

    private void order(WireClient client) {
        long token = lastToken.incrementAndGet();
        Diagnostic error = client.query(
                        "SELECT place_order(%d, %d, %d)".formatted(token % 20 + 1, token % 5 + 1, token))
                .error();
        if (error == null) {
            acknowledged.add(Long.toString(token));
        } else {
            assertThat(error.sqlState()).as(error.toString()).isIn(EXPECTED_ERRORS);
        }
    }
}
