package dev.neki.server.connectors.jdbc;

import dev.neki.sidecar.connector.BatchSink;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/**
 * Reads the key ranges of one table on several connections at once. The caller gives all connections the same
 * snapshot, so that the ranges together have each row exactly once.
 */
final class ParallelRead {
    private final List<Connection> connections;
    private final Queue<KeyRange> ranges;
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    /** Reads one range on one connection. */
    interface RangeReader {
        void read(KeyRange range, Connection connection, BatchSink sink) throws SQLException;
    }

    ParallelRead(List<Connection> connections, List<KeyRange> ranges) {
        this.connections = connections;
        this.ranges = new ConcurrentLinkedQueue<>(ranges);
    }

    /** Returns when every thread has ended. The first failure stops the other threads, and is thrown. */
    void run(RangeReader reader, BatchSink sink) throws SQLException {
        BatchSink shared = new SharedSink(sink);
        try (ExecutorService threads = Executors.newThreadPerTaskExecutor(
                Thread.ofPlatform().daemon().name("connector-range-", 1).factory())) {
            connections.forEach(connection -> threads.execute(() -> work(reader, connection, shared)));
        }
        switch (failure.get()) {
            case null -> {}
            case SQLException fromDriver -> throw fromDriver;
            case RuntimeException unchecked -> throw unchecked;
            case Throwable other -> throw new IllegalStateException(other);
        }
    }

    private void work(RangeReader reader, Connection connection, BatchSink sink) {
        try {
            for (KeyRange range = ranges.poll(); range != null; range = ranges.poll()) {
                reader.read(range, connection, sink);
            }
        } catch (SQLException | RuntimeException | Error thrown) {
            if (failure.compareAndSet(null, thrown)) {
                abortAll(thrown);
            }
        }
    }

    private void abortAll(Throwable cause) {
        for (Connection connection : connections) {
            try {
                connection.abort(Runnable::run);
            } catch (SQLException notAborted) {
                cause.addSuppressed(notAborted);
            }
        }
    }

    /**
     * Lets one thread at a time use a sink, which is not thread-safe. A sink that has thrown may be left in the middle of
     * a row, so it gets no further batch.
     */
    private static final class SharedSink implements BatchSink {
        private final BatchSink sink;
        private @Nullable Throwable failure;

        SharedSink(BatchSink sink) {
            this.sink = sink;
        }

        @Override
        public BufferAllocator allocator() {
            return sink.allocator();
        }

        @Override
        public synchronized void accept(VectorSchemaRoot batch) {
            if (failure != null) {
                throw failure instanceof RuntimeException same ? same : new IllegalStateException(failure);
            }
            try {
                sink.accept(batch);
            } catch (RuntimeException | Error thrown) {
                failure = thrown;
                throw thrown;
            }
        }
    }
}
