package dev.neki.server.coordinator.stream;

import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.HeldNotices;
import dev.neki.server.coordinator.connection.StatementMonitor;
import dev.neki.server.coordinator.connection.StreamingReply;
import dev.neki.server.coordinator.helper.HelperCall;
import dev.neki.server.coordinator.helper.HelperDiagnostics;
import dev.neki.server.coordinator.helper.HelperSteps;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Request;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one call, on their way from the event loop to the thread that runs the statement.
 *
 * <p>Unless the call is drained, its portal runs a batch at a time. The connection is then free between batches, for
 * the statement's other portals and for the statements that a client runs while a cursor is open.
 */
public final class ShardStream implements ShardRows, StreamingReply {
    private static final int FIRST_FETCH_ROWS = 256;
    private static final int FETCH_GROWTH = 8;
    private static final int CAUTIOUS_GROWTH = 3;
    private static final int FETCH_BYTES = 512 * 1024;
    private static final int PAUSE_BYTES = 4 * FETCH_BYTES;

    private final ShardCall call;
    private final Participant participant;
    private final StatementMonitor monitor;
    private final HeldNotices notices;
    private final String portal;
    private final @Nullable HelperCall helper;
    private final long number;
    private final Queue<RowBatch> batches = new ConcurrentLinkedQueue<>();
    private final AtomicLong buffered = new AtomicLong();
    private final RowCoalescer coalescer = new RowCoalescer(this::enqueue);
    private volatile boolean running;
    private volatile boolean closed;
    private volatile boolean rejectedAsStale;
    private volatile boolean abandoned;
    private volatile boolean failed;
    private volatile @Nullable CopyStream copy;
    private volatile boolean bound;
    private volatile boolean started;
    private volatile boolean busy;
    private volatile boolean discarded;
    private volatile @Nullable String tag;
    private volatile boolean fetching;
    private volatile long staleIn = Request.ANY_EPOCH;
    /** Completes once a failure may end the statement. */
    private volatile CompletableFuture<Void> accepted = CompletableFuture.completedFuture(null);

    private FetchGuard guard = FetchGuard.NONE;
    private int fetchRows = FIRST_FETCH_ROWS;
    private long fetchedBytes;
    private Command.@Nullable Bind unsentBind;
    private long epochOfBind;

    /**
     * Whether the reader may stop soon. Each fetch then waits until it is needed, and is read as one batch: operators size their own
     * requests by the rows at hand, and so would otherwise do more or less work as the network happens to cut a reply.
     */
    private boolean cautious;

    /**
     * Makes a stream for a portal, which is the unnamed one if the call is drained in the request that opens it.
     *
     * @param helper what runs the call, if a helper function does; the portal is then its cursor
     */
    public ShardStream(
            ShardCall call,
            Participant participant,
            String portal,
            @Nullable HelperCall helper,
            long number,
            SessionContext session) {
        this.helper = helper;
        this.call = call;
        this.participant = participant;
        this.portal = portal;
        this.monitor = session.monitor();
        this.notices = new HeldNotices(session.client()::notice);
        this.number = number;
    }

    public ShardCall call() {
        return call;
    }

    @Override
    public long number() {
        return number;
    }

    @Override
    public void markAbandoned() {
        abandoned = true;
    }

    public void guardFetches(FetchGuard given) {
        guard = given;
    }

    public String portal() {
        return portal;
    }

    /** Returns the commands that ask for the next rows. */
    public List<Command> execute() {
        int rows = call.is(Trait.DRAINED) ? 0 : fetchRows;
        return helper == null ? List.of(new Command.Execute(portal, rows)) : helper.fetch(rows);
    }

    /**
     * Has a helper open the call, and returns at once. If that fails, the statement does.
     *
     * @param outlives a rollback to a savepoint with a higher number lets the request finish. Cancelling it could end the
     *     portal that holds a snapshot
     */
    public void open(List<Command> commands, long epoch, Request.Wait waitsFor, long outlives) {
        BufferedReply reply = new BufferedReply(this::notice);
        Futures.detach(reply.whenDone().thenRun(() -> {
            PostgresException failure = HelperCall.failure(reply);
            if (failure instanceof StaleSchemaException) {
                monitor.fail(failure);
            } else if (failure != null) {
                fail(failure.diagnostic());
            }
        }));
        participant.send(commands, epoch, false, waitsFor, new OpeningReply(reply, outlives));
    }

    public void send(List<Command> commands, long epoch, Request.Wait waitsFor) {
        running = true;
        participant.send(commands, epoch, false, waitsFor, this);
    }

    /** Sends a request that may be turned away or discarded. Its notices wait for {@link #accept}. */
    public void sendOnTrial(List<Command> commands, long epoch, Request.Admission admission) {
        notices.hold();
        running = true;
        participant.send(commands, epoch, admission, this);
    }

    /** Has the portal bound in the request that asks for its first rows. */
    public void bindWithFirstFetch(Command.Bind bind, long epoch) {
        unsentBind = bind;
        epochOfBind = epoch;
    }

    /** Has a failure of a request that is sent on trial wait for {@link #accept}, as its notices do. */
    public void withholdFailure() {
        accepted = new CompletableFuture<>();
    }

    public void accept() {
        notices.release();
        accepted.complete(null);
    }

    /** Drops the rows, the notices and the errors of a request that was sent on trial, and cancels it. */
    public void discard() {
        discarded = true;
        close();
        participant.connection().cancel();
    }

    public boolean isBound() {
        return bound;
    }

    public boolean wasBusy() {
        return busy;
    }

    public boolean isRunning() {
        return running;
    }

    public boolean isClosed() {
        return closed;
    }

    /** Makes the sending side of a COPY FROM STDIN. Call it before the request is sent. */
    public CopyStream asCopy() {
        CopyStream made = new CopyStream(this, participant.connection(), monitor);
        copy = made;
        return made;
    }

    /** Marks the shard as a writer for the commit, if the call may write. */
    public void markWriter() {
        if (call.is(Trait.WRITES)) {
            participant.markWritten();
        }
    }

    /** Whether a write has given its start signal, or has ended with no need for it. */
    public boolean hasStarted() {
        return started || isReady();
    }

    public boolean wasRejectedAsStale() {
        return rejectedAsStale;
    }

    /** Whether {@link #next} would return at once. */
    public boolean isReady() {
        return !batches.isEmpty() || (!running && tag != null);
    }

    @Override
    public ShardId shard() {
        return participant.shard();
    }

    @Override
    public void awaitBound() {
        monitor.awaitRegardless(() -> bound || !running || monitor.failure() != null);
        if (!bound) {
            monitor.throwIfFailed();
        }
    }

    @Override
    public void expect(long rows) {
        if (rows < FIRST_FETCH_ROWS) {
            cautious = true;
            // One row more lets a shard that has no more say so in the same reply.
            fetchRows = (int) rows + 1;
        }
    }

    @Override
    public boolean needsFetch() {
        return !running && tag == null && batches.isEmpty();
    }

    @Override
    public void prefetch() {
        if (!running && tag == null && !closed && buffered.get() <= FETCH_BYTES && monitor.failure() == null) {
            long epoch = guard.epochFor(call.sql(), staleIn);
            if (fetchedBytes > 0) {
                long fitting = (long) fetchRows * FETCH_BYTES / fetchedBytes;
                fetchRows = Math.clamp(fitting, 1, fetchRows * (cautious ? CAUTIOUS_GROWTH : FETCH_GROWTH));
                cautious &= fetchRows < Math.max(FIRST_FETCH_ROWS, fitting);
                fetchedBytes = 0;
            }
            Command.Bind bind = unsentBind;
            unsentBind = null;
            if (bind == null) {
                fetching = true;
                send(execute(), epoch, Request.Wait.NOBODY);
            } else {
                send(List.of(bind, execute().getFirst()), epochOfBind, Request.Wait.NOBODY);
            }
        }
    }

    @Override
    public @Nullable RowBatch next() {
        while (!closed) {
            monitor.throwIfFailed();
            if (abandoned) {
                throw PostgresException.unsupported(
                        "the cursor cannot go on, because a part of its query began after a savepoint that was rolled back",
                        "Fetch from it outside the savepoint, or declare it WITH HOLD and commit first.");
            }
            if (cautious) {
                monitor.await(() -> !running || buffered.get() > FETCH_BYTES);
            }
            boolean ended = !running && tag != null;
            RowBatch batch = cautious ? pollAll() : batches.poll();
            if (batch != null) {
                long left = buffered.addAndGet(-batch.length());
                if (left <= FETCH_BYTES && left + batch.length() > FETCH_BYTES) {
                    participant.connection().resume();
                }
                if (!cautious) {
                    prefetch();
                }
                return batch;
            }
            if (ended) {
                close();
            } else {
                prefetch();
                monitor.await(() -> !batches.isEmpty() || !running);
            }
        }
        return null;
    }

    private @Nullable RowBatch pollAll() {
        List<RowBatch> all =
                Stream.generate(batches::poll).takeWhile(Objects::nonNull).toList();
        return all.isEmpty() ? null : RowBatch.concat(all);
    }

    @Override
    public String tag() {
        String known = tag;
        return known == null ? "" : known;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        batches.clear();
        if (running) {
            participant.connection().resume();
        }
        if (!portal.isEmpty()) {
            participant.closeLater(portal);
        }
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        if (closed || failed) {
            return;
        }
        fetchedBytes += length;
        try {
            coalescer.add(buffer, offset, length);
        } catch (OutOfMemoryError tooLarge) {
            fail(Diagnostic.error("53200", "out of memory")
                    .withDetail("The router has no room for a row of " + length + " bytes.")
                    .withHint("Ask for smaller rows, or give the router a larger heap."));
        }
    }

    private void enqueue(RowBatch batch) {
        if (closed) {
            return;
        }
        long total = buffered.addAndGet(batch.length());
        batches.add(batch);
        if (total > PAUSE_BYTES) {
            participant.connection().pause();
        }
        monitor.wake();
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        if (type == '2') {
            bound = true;
            monitor.wake();
        }
        if (type != 'C' && type != 'I' && type != 'E' && type != 'N' && type != 'G') {
            return;
        }
        BackendMessage message = BufferedReply.decode(buffer, offset, length);
        CopyStream copying = copy;
        if (copying != null && copying.take(message)) {
            return;
        }
        if (message instanceof BackendMessage.ErrorResponse response) {
            fail(response.diagnostic());
        } else if (message instanceof BackendMessage.NoticeResponse response) {
            notice(response.diagnostic());
        } else if (helper == null) {
            tag = message instanceof BackendMessage.CommandComplete complete ? complete.tag() : "";
        } else if (message instanceof BackendMessage.CommandComplete complete) {
            helper.completed(complete.tag());
        }
    }

    private void notice(Diagnostic notice) {
        if (notice.sqlState().equals(ShardCall.START_SIGNAL)) {
            started = true;
            monitor.wake();
        } else if (helper != null && notice.sqlState().equals(HelperSteps.REPORT)) {
            helper.reported(notice);
        } else if (isForClient(notice)) {
            notices.accept(forClient(notice));
        }
    }

    @Override
    public void ready(byte status) {
        coalescer.flush();
        if (helper != null && !failed) {
            tag = helper.fetched();
        }
        running = false;
    }

    @Override
    public void turnedBack(long epoch, byte status) {
        if (fetching) {
            // The portal is intact, and the guard decides at the next fetch.
            staleIn = epoch;
        } else {
            rejectedAsStale = true;
            failStatement(new StaleSchemaException(epoch));
        }
        running = false;
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        busy = Failures.isBusy(cause);
        if (!busy) {
            fail(cause);
        }
        running = false;
    }

    private void fail(Diagnostic cause) {
        failed = true;
        if (discarded) {
            return;
        }
        failStatement(forClient(cause).withSeverity(Diagnostic.Severity.ERROR).toException());
    }

    private void failStatement(PostgresException failure) {
        Futures.detach(accepted.thenRun(() -> {
            notices.release();
            monitor.fail(failure);
        }));
    }

    /**
     * Postgres's own notices can print a call's plan or parameters. RAISE can only print what its function may read, and
     * could as well put into an error. The notice of IF NOT EXISTS only names an object.
     */
    private boolean isForClient(Diagnostic notice) {
        if (notice.position() > 0 && !call.is(Trait.SCRIPT)) {
            // It is about the statement's text, so the client got it when the statement was described.
            return false;
        }
        return !call.is(Trait.QUIET)
                && (helper == null || HelperDiagnostics.isForClient(notice))
                && (!call.is(Trait.SECRET)
                        || isRaisedByUser(notice)
                        || (call.is(Trait.RUNS_USER_CODE) && notice.sqlState().equals(SqlState.DUPLICATE_OBJECT)));
    }

    private Diagnostic forClient(Diagnostic given) {
        Diagnostic diagnostic = helper == null ? given : HelperDiagnostics.withPositionIn(call.sql(), given);
        Diagnostic safe =
                call.is(Trait.SECRET) ? diagnostic.with(Diagnostic.Field.WHERE, placeOfRaise(diagnostic)) : diagnostic;
        return call.is(Trait.VERBATIM) ? safe : safe.withPosition(0);
    }

    /** Returns the first line of the context of a RAISE, which only names its function and line. */
    private @Nullable String placeOfRaise(Diagnostic diagnostic) {
        String context = diagnostic.field(Diagnostic.Field.WHERE);
        return context != null && isRaisedByUser(diagnostic)
                ? context.lines().findFirst().orElse(null)
                : null;
    }

    private boolean isRaisedByUser(Diagnostic diagnostic) {
        return call.is(Trait.RUNS_USER_CODE) && HelperDiagnostics.isRaised(diagnostic);
    }
}
