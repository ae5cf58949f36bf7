package dev.neki.server.engine.foreign;

import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.foreign.value.BatchDecoder;
import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.Cancellation;
import dev.neki.sidecar.connector.Scan;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/**
 * Reads a scan's splits on a few threads, which stay a few batches ahead. A split is read again only if none of its rows
 * has been passed on, and any other failure fails the statement.
 */
final class SplitReader implements RowSource {
    private static final int THREADS = 4;
    private static final int QUEUED_BATCHES = 8;

    /** What one thread's Arrow vectors may take, outside the heap. */
    private static final long VECTOR_BYTES = 256L << 20;

    private final Scan scan;
    private final Queue<String> splits;
    private final List<Column> columns;
    private final Supplier<BatchDecoder> decoders;
    private final Connectors connectors;
    private final ExecutionContext context;
    private final BlockingQueue<Event> events = new ArrayBlockingQueue<>(QUEUED_BATCHES);
    private final Set<Cancellation> reading = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;
    private int running;

    private sealed interface Event {}

    private record Rows(RowBatch batch) implements Event {}

    private record Failed(PostgresException failure) implements Event {}

    private record Finished() implements Event {}

    SplitReader(
            Scan scan,
            List<String> splits,
            List<Column> columns,
            Supplier<BatchDecoder> decoders,
            Connectors connectors,
            ExecutionContext context) {
        this.scan = scan;
        this.splits = new ConcurrentLinkedQueue<>(splits);
        this.columns = columns;
        this.decoders = decoders;
        this.connectors = connectors;
        this.context = context;
        this.running = -1;
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        if (running < 0) {
            running = Math.min(THREADS, splits.size());
            for (int thread = 0; thread < running; thread++) {
                connectors.execute(this::work);
            }
        }
        while (running > 0 && !closed) {
            context.checkCanceled();
            switch (poll()) {
                case Rows rows -> {
                    return rows.batch();
                }
                case Failed failed -> throw failed.failure();
                case Finished finished -> running--;
                case null -> {}
            }
        }
        return null;
    }

    private @Nullable Event poll() {
        try {
            return events.poll(Connectors.POLL_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new PostgresException(SqlState.QUERY_CANCELED, "the statement was interrupted");
        }
    }

    private void work() {
        Event end = new Finished();
        String split = "";
        try (BufferAllocator allocator = new RootAllocator(VECTOR_BYTES)) {
            for (String next = splits.poll(); next != null && !closed; next = splits.poll()) {
                split = next;
                read(split, allocator);
            }
        } catch (RuntimeException | Error failure) {
            end = new Failed(Pushdown.about(
                    scan.table(),
                    ", split " + split,
                    Connectors.toPostgres(failure, scan.table().source())));
        }
        boolean unused = offer(end);
    }

    private void read(String split, BufferAllocator allocator) {
        Cancellation cancellation = new Cancellation();
        reading.add(cancellation);
        Sink sink = new Sink(split, allocator);
        try {
            if (!closed) {
                connectors.attempt(scan.table().source(), cancellation, () -> !sink.hasGivenRows, connector -> {
                    connector.readSplits(scan, List.of(split), sink, cancellation);
                    return split;
                });
            }
        } finally {
            reading.remove(cancellation);
        }
    }

    /** Waits for room, and returns false if the reader has gone. */
    private boolean offer(Event event) {
        try {
            while (!closed) {
                if (events.offer(event, 1, TimeUnit.SECONDS)) {
                    return true;
                }
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        return false;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            reading.forEach(Cancellation::cancel);
            events.clear();
        }
    }

    private final class Sink implements BatchSink {
        private final String split;
        private final BufferAllocator allocator;
        private final BatchDecoder decoder = decoders.get();
        private boolean hasGivenRows;

        Sink(String split, BufferAllocator allocator) {
            this.split = split;
            this.allocator = allocator;
        }

        @Override
        public BufferAllocator allocator() {
            return allocator;
        }

        @Override
        public void accept(VectorSchemaRoot batch) {
            try {
                decoder.decode(batch, rows -> {
                    hasGivenRows = true;
                    if (!offer(new Rows(rows))) {
                        throw new CancellationException();
                    }
                });
            } catch (PostgresException misfit) {
                throw Pushdown.about(scan.table(), ", row " + (decoder.rows() + 1) + " of split " + split, misfit);
            }
        }
    }
}
