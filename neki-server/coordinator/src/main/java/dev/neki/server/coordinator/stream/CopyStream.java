package dev.neki.server.coordinator.stream;

import dev.neki.eval.Format;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.call.ShardCopy;
import dev.neki.server.coordinator.connection.ShardConnection;
import dev.neki.server.coordinator.connection.StatementMonitor;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** The sending side of a COPY FROM STDIN, beside the stream that takes the shard's replies. */
public final class CopyStream implements ShardCopy {
    private final ShardStream stream;
    private final ShardConnection connection;
    private final StatementMonitor monitor;
    private final Queue<Diagnostic> notices = new ConcurrentLinkedQueue<>();
    private volatile BackendMessage.@Nullable CopyInResponse response;
    private volatile @Nullable Diagnostic error;
    private volatile boolean hasRoom = true;

    CopyStream(ShardStream stream, ShardConnection connection, StatementMonitor monitor) {
        this.stream = stream;
        this.connection = connection;
        this.monitor = monitor;
    }

    /** Blocks until the shard wants data, or has ended the statement without. */
    public void awaitStart() {
        monitor.await(() -> response != null || !stream.isRunning());
    }

    /** Handles a message on the event loop if it concerns the COPY, and tells whether it did. */
    boolean take(BackendMessage message) {
        if (message instanceof BackendMessage.CopyInResponse start) {
            response = start;
        } else if (response != null && message instanceof BackendMessage.ErrorResponse failure) {
            error = failure.diagnostic().withSeverity(Diagnostic.Severity.ERROR);
        } else if (response != null && message instanceof BackendMessage.NoticeResponse notice) {
            notices.add(notice.diagnostic());
        } else {
            return false;
        }
        monitor.wake();
        return true;
    }

    @Override
    public Format format() {
        return Objects.requireNonNull(response).binary() ? Format.BINARY : Format.TEXT;
    }

    @Override
    public int columns() {
        return Objects.requireNonNull(response).columnFormats().size();
    }

    @Override
    public void write(byte[] data, int length) {
        monitor.await(() -> hasRoom || error != null);
        hasRoom = false;
        connection.use(conversation -> conversation.copyData(data, length, () -> {
            hasRoom = true;
            monitor.wake();
        }));
    }

    @Override
    public void end(boolean complete) {
        if (stream.isRunning()) {
            connection.use(conversation -> conversation.endCopy(complete));
        }
    }

    @Override
    public boolean awaitEnd(Duration timeout) {
        boolean ended = monitor.await(() -> !stream.isRunning(), timeout.toNanos());
        if (ended) {
            stream.close();
        }
        return ended;
    }

    @Override
    public @Nullable Diagnostic error() {
        return error;
    }

    @Override
    public @Nullable Diagnostic nextNotice() {
        return notices.poll();
    }

    @Override
    public String tag() {
        return stream.tag();
    }
}
