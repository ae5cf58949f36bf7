package dev.neki.server.frontend.protocol;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.engine.plancache.ArrayInsert;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.replication.WalSender;
import dev.neki.server.engine.session.Session;
import dev.neki.server.engine.virtualcatalog.QuotedCode;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes a client's messages one at a time, on the event loop.
 *
 * <p>A step ends at once, or leaves the session busy with a shard's reply or a virtual thread. Until that is done the
 * event loop touches neither the session nor the output.
 */
final class ProtocolHandler {
    /** How long the client of a canceled statement waits for the rollback, before it is told that it may go on. */
    private static final Duration ROLLBACK_PATIENCE = Duration.ofMillis(50);

    private final Session session;
    private final @Nullable WalSender walSender;
    private final EventLoop loop;
    private final ClientInput input;
    private final ClientOutput output;
    private final Runnable whenGone;
    private final Timeouts timeouts;
    private final ExtendedQueries extended;
    private final SimpleQueries simple;
    private final BiConsumer<String, String> reportSetting;
    private @Nullable FrontendMessage admitted;
    private @Nullable Future<?> rollbackTimer;

    /** The status that the session will have, while it waits for a rollback that is overdue. */
    private @Nullable TransactionStatus afterOverdueRollback;

    private boolean readyWasSent;
    private long memoryShare;
    private boolean busy;
    private boolean proceeding;
    private boolean skipping;
    private boolean readyIsDue;
    private boolean idle;
    private boolean draining;
    private boolean closed;

    ProtocolHandler(
            Session session,
            @Nullable WalSender walSender,
            EventLoop loop,
            ClientInput input,
            ClientOutput output,
            Runnable whenGone) {
        this.session = session;
        this.walSender = walSender;
        this.loop = loop;
        this.input = input;
        this.output = output;
        this.whenGone = whenGone;
        this.timeouts = new Timeouts(session, loop, this::cancel, output::terminate);
        Relay relay = new Relay(this, session, output);
        this.extended = new ExtendedQueries(this, session, input, output, relay);
        this.simple = new SimpleQueries(this, session, output, relay);
        this.reportSetting = (name, value) -> output.write(new BackendMessage.ParameterStatus(name, value));
        output.setListeners(relay::clientCaughtUp, this::deliverNotifications);
    }

    Session session() {
        return session;
    }

    void greet(BackendMessage.BackendKeyData key) {
        adoptEncoding();
        session.settings().report(reportSetting);
        output.write(key);
        ready();
        proceed();
    }

    /** Handles what can be handled now. */
    void proceed() {
        if (busy) {
            answerBeforeRollback();
            input.serveTaker();
            return;
        }
        if (proceeding) {
            return;
        }
        proceeding = true;
        try {
            while (!busy && !closed && output.isWritable() && step()) {
                if (!busy && output.isFull()) {
                    output.flush();
                }
            }
        } finally {
            proceeding = false;
        }
    }

    private boolean step() {
        try {
            if (simple.hasNext()) {
                simple.next();
            } else if (admitted != null) {
                FrontendMessage request = admitted;
                admitted = null;
                handleRequest(request);
            } else if (readyIsDue) {
                endBatch();
            } else {
                input.resume(output.charset());
                FrontendMessage message = input.poll();
                if (message == null) {
                    return false;
                }
                handle(message);
            }
        } catch (RuntimeException | Error failure) {
            fail(failure);
        }
        return true;
    }

    private void handle(FrontendMessage message) {
        if (idle) {
            idle = false;
            timeouts.stop();
        }
        if (message instanceof FrontendMessage.Terminate) {
            output.close();
        } else if (message instanceof FrontendMessage.Sync) {
            skipping = false;
            session.block().sync();
            readyIsDue = true;
        } else if (!skipping && !queuesForMemory(message)) {
            handleRequest(message);
        }
    }

    /** Has a message with a long statement wait for its share of memory, which the session keeps until it is next ready. */
    private boolean queuesForMemory(FrontendMessage message) {
        long share = switch (message) {
            case FrontendMessage.Query query -> PlanningMemory.OF_HEAP.shareOf(query.sql());
            case FrontendMessage.Parse parse -> PlanningMemory.OF_HEAP.shareOf(parse.sql());
            default -> 0;
        };
        if (share == 0) {
            return false;
        }
        giveBackMemory();
        readyIsDue = message instanceof FrontendMessage.Query;
        offload(() -> {
            PlanningMemory.OF_HEAP.take(share, () -> {
                PostgresException canceled = session.transaction().failure();
                if (canceled != null) {
                    throw canceled;
                }
            });
            memoryShare = share;
            admitted = message;
        });
        return true;
    }

    /** Prepares a text as an {@link ArrayInsert} if it is one, and then keeps only the memory that this takes. It blocks. */
    @Nullable
    NamedStatement prepareWithArrays(String sql) {
        NamedStatement statement = ArrayInsert.prepare(session.preparer(), sql);
        if (statement != null) {
            long kept = Math.min(memoryShare, PlanningMemory.shareOfArrays(sql));
            PlanningMemory.OF_HEAP.giveBack(memoryShare - kept);
            memoryShare = kept;
        }
        return statement;
    }

    private void giveBackMemory() {
        if (memoryShare > 0) {
            PlanningMemory.OF_HEAP.giveBack(memoryShare);
            memoryShare = 0;
        }
    }

    private void handleRequest(FrontendMessage message) {
        switch (message) {
            case FrontendMessage.Bind bind -> extended.bind(bind);
            case FrontendMessage.Parse parse -> extended.parse(parse);
            case FrontendMessage.Describe describe -> extended.describe(describe);
            case FrontendMessage.Execute execute -> extended.execute(execute);
            case FrontendMessage.Close close -> extended.close(close);
            case FrontendMessage.Flush flush -> output.flush();
            case FrontendMessage.Query query -> {
                readyIsDue = true;
                start(query.sql());
            }
            case FrontendMessage.FunctionCall call -> {
                readyIsDue = true;
                extended.call(call);
            }
            case FrontendMessage.Malformed malformed -> {
                readyIsDue = malformed.type() == 'Q' || malformed.type() == 'F' || malformed.type() == 'S';
                throw malformed.error().toException();
            }
            // What is left of a COPY that has failed is dropped, as Postgres drops it.
            case FrontendMessage.CopyData data -> {}
            case FrontendMessage.CopyDone done -> {}
            case FrontendMessage.CopyFail fail -> {}
            case FrontendMessage.Sync sync -> throw unexpected();
            case FrontendMessage.Terminate terminate -> throw unexpected();
            case FrontendMessage.Opening opening -> throw unexpected();
            case FrontendMessage.Credential credential -> throw unexpected();
        }
    }

    private void start(String query) {
        WalSender sender = walSender;
        if (sender == null || !sender.accept(query)) {
            simple.start(query);
            return;
        }
        session.block().startQuery();
        session.meter().progress().received(query);
        offload(() -> sender.run(query));
        // A replication command is no statement, and may run for ever.
        timeouts.close();
    }

    private static PostgresException unexpected() {
        return Diagnostic.fatal(SqlState.PROTOCOL_VIOLATION, "invalid frontend message type")
                .toException();
    }

    private void endBatch() {
        if (session.block().status() != TransactionStatus.IDLE) {
            ready();
        } else if (session.block().endsAtOnce()) {
            session.block().endImplicit();
            ready();
        } else {
            commit(session.block()::endImplicit);
        }
    }

    private void ready() {
        readyIsDue = false;
        idle = true;
        giveBackMemory();
        session.meter().progress().idle();
        simple.finish();
        adoptEncoding();
        session.settings().report(reportSetting);
        TransactionStatus status = session.block().status();
        if (status == TransactionStatus.IDLE) {
            output.writeNotifications();
        }
        if (!readyWasSent) {
            output.ready(status);
        }
        readyWasSent = false;
        output.flushSoon();
        timeouts.startIdle();
        if (draining) {
            drain(false);
        }
    }

    /** Ends the session now, or else when it is next idle outside a transaction. One that replicates may never be. */
    void drain(boolean atOnce) {
        draining = true;
        if (!closed && (atOnce || walSender != null || (idle && session.block().status() == TransactionStatus.IDLE))) {
            output.terminate(
                    Diagnostic.fatal(SqlState.ADMIN_SHUTDOWN, "terminating connection due to administrator command"));
            close();
        }
    }

    /** Converts text from now on as the session's {@code client_encoding} says. */
    void adoptEncoding() {
        output.setCharset(session.settings().current().charset());
    }

    private void deliverNotifications() {
        if (idle && !closed && session.block().status() == TransactionStatus.IDLE) {
            output.writeNotifications();
            output.flush();
        }
    }

    /** Runs work that does nothing but commit. If it can, the event loop has the shards commit, and no thread waits. */
    void commit(Runnable work) {
        if (!session.block().canStartCommit()) {
            offload(work);
            return;
        }
        suspend();
        Futures.detach(
                session.transaction().startCommit().whenCompleteAsync((done, failure) -> afterCommit(work), loop));
    }

    private void afterCommit(Runnable work) {
        if (!session.block().endsAtOnce()) {
            resumeWith(work);
            return;
        }
        try {
            work.run();
        } catch (RuntimeException failure) {
            resumeWithFailure(failure);
            return;
        }
        resume();
    }

    /** Runs blocking work on a virtual thread. The next step follows it. */
    void offload(Runnable work) {
        suspend();
        inBackground(() -> {
            try {
                work.run();
                loop.execute(this::resume);
            } catch (RuntimeException | Error failure) {
                loop.execute(() -> resumeWithFailure(failure));
            }
        });
    }

    private void inBackground(Runnable work) {
        Thread.startVirtualThread(() -> {
            try {
                work.run();
            } catch (RejectedExecutionException stopped) {
                // A router that stops closes its connections with its loops, and the shards then roll back.
                if (!loop.isShuttingDown()) {
                    throw stopped;
                }
            }
        });
    }

    /** Leaves the session to somebody who calls {@link #resume} or {@link #resumeWithFailure} on the event loop. */
    void suspend() {
        busy = true;
        timeouts.startStatement();
    }

    void resume() {
        PostgresException late = session.transaction().cancels().takeLateCancel();
        if (late == null) {
            release();
            finishResuming();
        } else {
            resumeWithFailure(late);
        }
    }

    void resumeWithFailure(Throwable failure) {
        release();
        if (!closed) {
            // Sending the error may make the channel writable again, and no step may come between it and the abort.
            boolean nested = proceeding;
            proceeding = true;
            fail(failure);
            proceeding = nested;
        }
        finishResuming();
    }

    /** Goes from waiting for a shard to blocking work, with no step in between. */
    void resumeWith(Runnable work) {
        if (closed) {
            release();
            finishResuming();
        } else {
            input.interrupt(null);
            offload(work);
        }
    }

    private void release() {
        busy = false;
        afterOverdueRollback = null;
        if (rollbackTimer != null) {
            rollbackTimer.cancel(false);
            rollbackTimer = null;
        }
        timeouts.stop();
        input.interrupt(null);
    }

    private void finishResuming() {
        if (closed) {
            dispose();
        } else if (!busy) {
            proceed();
        }
    }

    /** A client that cannot be told of a failure is dropped, since it would otherwise wait for ever. */
    private void fail(Throwable failure) {
        try {
            report(failure);
        } catch (RuntimeException | Error second) {
            output.terminate(Errors.ofUnreported(second));
            close();
        }
    }

    private void report(Throwable failure) {
        // A shard that is cancelled does not know why.
        PostgresException reason =
                failure instanceof PostgresException known && known.sqlState().equals(SqlState.QUERY_CANCELED)
                        ? session.transaction().failure()
                        : null;
        Diagnostic error =
                simple.abandon(Errors.of(reason == null || reason instanceof StaleSchemaException ? failure : reason));
        session.meter().progress().failed(error.sqlState());
        session.settings().dropRefused(error);
        if (error.isFatal()) {
            output.flush();
            output.terminate(error);
            close();
            return;
        }
        admitted = null;
        skipping = !readyIsDue;
        output.write(new BackendMessage.ErrorResponse(QuotedCode.asWritten(error)));
        output.flush();
        if (session.block().endsAtOnce()) {
            session.block().abort();
            return;
        }
        if (error.sqlState().equals(SqlState.QUERY_CANCELED)) {
            TransactionStatus status = session.block().statusAfterAbort();
            rollbackTimer = loop.schedule(
                    () -> {
                        afterOverdueRollback = status;
                        answerBeforeRollback();
                    },
                    ROLLBACK_PATIENCE.toNanos(),
                    TimeUnit.NANOSECONDS);
        }
        offload(session.block()::abort);
    }

    /**
     * Ends the batch of a canceled statement whose rollback is waiting for a shard. Most clients report no error before that. The
     * messages that follow the batch still wait for the rollback.
     */
    private void answerBeforeRollback() {
        TransactionStatus status = afterOverdueRollback;
        if (status == null) {
            return;
        }
        while (skipping && input.peek(0) != null && !(input.peek(0) instanceof FrontendMessage.Terminate)) {
            readyIsDue = input.poll() instanceof FrontendMessage.Sync;
            skipping = !readyIsDue;
        }
        if (readyIsDue && !readyWasSent) {
            readyWasSent = true;
            output.ready(status);
            output.flush();
        }
    }

    /** Fails the running statement, if there is one. */
    void cancel(Diagnostic reason) {
        if (busy) {
            session.transaction().cancel(reason);
            input.interrupt(reason);
            if (walSender != null) {
                walSender.cancel(reason);
            }
        }
    }

    /** Ends the session, as soon as what it is running has stopped. */
    void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (busy) {
            cancel(Errors.CONNECTION_LOST);
        } else {
            dispose();
        }
    }

    private void dispose() {
        busy = true;
        giveBackMemory();
        timeouts.close();
        output.flush();
        inBackground(() -> {
            try {
                if (walSender != null) {
                    walSender.close();
                }
                session.close();
            } finally {
                whenGone.run();
            }
        });
    }
}
