package dev.neki.server.workflows.stream;

import com.google.common.base.Stopwatch;
import dev.neki.eval.ByteSink;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.engine.replication.ReplicationClient;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.stream.merge.MessageOutput;
import dev.neki.server.workflows.stream.merge.RoundReader;
import dev.neki.server.workflows.stream.slot.SlotLease;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;

/**
 * One START_REPLICATION. A thread of its own sends the changes, and may block for a slow consumer or a large transaction. The
 * session's thread meanwhile takes the consumer's feedback, and keeps the connection alive.
 */
final class Streaming {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration BETWEEN_STORES = Duration.ofMillis(500);
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(10);

    /** The offsets in a standby status update, which has the positions written, flushed and applied, a time and a flag. */
    private static final int FLUSHED = 1 + Long.BYTES;

    private static final int WANTS_REPLY = 1 + 4 * Long.BYTES;

    private final Cluster cluster;
    private final ReplicationClient client;
    private final SlotLease lease;
    private final ConsumerSettings settings;
    private final Path spillDirectory;
    private final Interruptions interruptions = new Interruptions();
    private final ReentrantLock writing = new ReentrantLock();
    private long flushed;

    Streaming(
            Cluster cluster,
            ReplicationClient client,
            SlotLease lease,
            ConsumerSettings settings,
            Path spillDirectory) {
        this.cluster = cluster;
        this.client = client;
        this.lease = lease;
        this.settings = settings;
        this.spillDirectory = spillDirectory;
    }

    /** Streams until the consumer ends the COPY, or something fails. */
    void run(long requested) {
        AdminDatabase admin = AdminDatabase.of(cluster, client.login().database(), interruptions);
        try (RoundReader reader = new RoundReader(cluster, admin, lease, settings.options(), spillDirectory)) {
            Rounds rounds = new Rounds(
                    cluster, admin, lease, reader, settings.options(), new MessageOutput(this::write), requested);
            client.send(new BackendMessage.CopyBothResponse(false, Formats.TEXT));
            CompletableFuture<Void> sender =
                    CompletableFuture.runAsync(rounds::sendForEver, Thread::startVirtualThread);
            try {
                listen(rounds, sender);
            } finally {
                interruptions.end(Diagnostic.error(SqlState.QUERY_CANCELED, "the stream has ended"));
                sender.handle((done, failure) -> true).join();
                // A consumer may confirm its last position and leave at once.
                client.takeUnread().forEach(data -> noteStatus(data.data().array()));
                rounds.confirm(flushed);
            }
        }
        client.send(BackendMessage.CopyDone.INSTANCE);
    }

    private void listen(Rounds rounds, CompletableFuture<Void> sender) {
        Duration timeout = settings.timeout();
        Duration silence =
                timeout.isZero() ? LONGEST_SILENCE : Collections.min(List.of(LONGEST_SILENCE, timeout.dividedBy(2)));
        Stopwatch sinceHeard = Stopwatch.createStarted();
        Stopwatch sinceAsked = Stopwatch.createStarted();
        Stopwatch sinceStored = Stopwatch.createStarted();
        while (!sender.isDone()) {
            for (FrontendMessage message : client.receive(POLL)) {
                sinceHeard.reset().start();
                if (!take(message, rounds)) {
                    return;
                }
            }
            if (!timeout.isZero() && sinceHeard.elapsed().compareTo(timeout) > 0) {
                throw terminate(Diagnostic.fatal(
                        SqlState.CONNECTION_FAILURE, "terminating walsender process due to replication timeout"));
            }
            if (sinceAsked.elapsed().compareTo(silence) > 0) {
                sinceAsked.reset().start();
                keepalive(rounds, true);
            }
            if (sinceStored.elapsed().compareTo(BETWEEN_STORES) > 0) {
                sinceStored.reset().start();
                rounds.confirm(flushed);
            }
        }
        Futures.await(sender);
    }

    /** Returns whether the stream goes on. */
    private boolean take(FrontendMessage message, Rounds rounds) {
        if (message instanceof FrontendMessage.CopyDone) {
            return false;
        }
        byte[] data =
                message instanceof FrontendMessage.CopyData copy ? copy.data().array() : new byte[0];
        if (noteStatus(data)) {
            if (data[WANTS_REPLY] != 0) {
                keepalive(rounds, false);
            }
        } else if (message instanceof FrontendMessage.Terminate) {
            throw terminate(Diagnostic.fatal(SqlState.CONNECTION_FAILURE, "the consumer has ended the session"));
        } else if (data.length == 0 || data[0] != 'h') {
            throw terminate(Diagnostic.fatal(SqlState.PROTOCOL_VIOLATION, "invalid standby message"));
        }
        return true;
    }

    /** Returns whether the data is a status update. */
    private boolean noteStatus(byte[] data) {
        boolean isStatus = data.length > WANTS_REPLY && data[0] == 'r';
        if (isStatus) {
            flushed = Math.max(flushed, ByteBuffer.wrap(data).getLong(FLUSHED));
        }
        return isStatus;
    }

    /** Closes the connection at once, since the sender may be waiting for a consumer that does not read. */
    private PostgresException terminate(Diagnostic cause) {
        client.terminate(cause);
        return cause.toException();
    }

    /** Sends nothing while changes are being written, which the consumer will hear just as well. */
    private void keepalive(Rounds rounds, boolean wantsReply) {
        if (writing.tryLock()) {
            try {
                new MessageOutput(this::write).keepalive(rounds.sent(), wantsReply);
            } finally {
                writing.unlock();
            }
        }
    }

    private void write(ByteSink messages) {
        interruptions.check();
        writing.lock();
        try {
            client.write(messages.array(), messages.length());
        } finally {
            writing.unlock();
        }
    }
}
