package dev.neki.server.coordinator.connection;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A session's conversation with one shard, which any thread may use.
 *
 * <p>It queues requests and sends one at a time. If a BEGIN never runs, because of a cancel or a full pool, the
 * requests behind it therefore fail here and do not run outside the transaction. A SAVEPOINT that is lost in the same
 * way is sent again with the next request.
 */
public final class ShardConnection implements Reply, FlowControl {
    private static final Diagnostic NOT_IN_TRANSACTION =
            Diagnostic.error(SqlState.CONNECTION_FAILURE, "the transaction's connection to a shard was lost");
    private static final Diagnostic ABANDONED =
            Diagnostic.error(SqlState.QUERY_CANCELED, "canceling statement due to an error on another shard");

    private final Opener sidecar;
    private final EventLoop loop;
    private final long owner;
    private final Conversation.Listener listener;
    private final StatementMonitor monitor;
    private final EpochRenewal renewal;
    private final AtomicInteger outstanding = new AtomicInteger();
    private final List<Waiting> waiting = new ArrayList<>(0);
    private Conversation conversation;
    private Conversation.@Nullable Listener heard;
    private @Nullable Reply current;
    private boolean paused;
    private boolean abandoned;
    private boolean finishing;
    private boolean aborted;
    private @Nullable Request running;

    /** The prelude of the running request, or of the last one if that has never reached the shard. */
    private List<String> unsentPrelude = List.of();

    private List<String> earlierPrelude = List.of();
    private long requests;

    private volatile boolean inTransaction;
    private volatile boolean kept;
    private volatile boolean broken;
    private volatile long sentAt;

    private record Waiting(Request request, boolean needsTransaction, Reply reply, boolean abandoned) {
        Waiting abandon() {
            return new Waiting(request, needsTransaction, reply, true);
        }
    }

    /** Starts a conversation with the shard's primary, or with its replicas. */
    public interface Opener {
        Conversation open(EventLoop loop, long owner, Conversation.Listener listener);
    }

    public ShardConnection(
            Opener sidecar,
            EventLoop loop,
            long owner,
            Conversation.Listener listener,
            StatementMonitor monitor,
            EpochRenewal renewal) {
        this.renewal = renewal;
        this.sidecar = sidecar;
        this.loop = loop;
        this.owner = owner;
        this.listener = listener;
        this.monitor = monitor;
        this.conversation = open();
    }

    /** Starts a conversation. What happens to earlier ones no longer concerns the session. */
    private Conversation open() {
        heard = new Conversation.Listener() {
            @Override
            public void notification(ByteBuf buffer, int offset, int length) {
                listener.notification(buffer, offset, length);
            }

            @Override
            public void lost(Diagnostic cause) {
                if (equals(heard)) {
                    listener.lost(cause);
                }
            }
        };
        return sidecar.open(loop, owner, heard);
    }

    /**
     * Sends a request that ends a transaction, and whose outcome does not matter. Nothing may be outstanding. Later requests use
     * another conversation, and so do not wait for it.
     */
    public void sendAndForget(Request end) {
        inTransaction = false;
        kept = false;
        use(old -> {
            conversation = open();
            BufferedReply reply = new BufferedReply();
            Futures.detach(reply.whenDone().thenRun(old::close));
            old.send(end, reply);
        });
    }

    /** Sends a request after those before it. One that needs a transaction fails unsent if the shard is in none. */
    public void send(Request request, boolean needsTransaction, Reply reply) {
        outstanding.incrementAndGet();
        if (loop.inEventLoop()) {
            enqueue(request, needsTransaction, reply);
        } else {
            loop.execute(() -> enqueue(request, needsTransaction, reply));
        }
    }

    /** Uses the conversation on its own thread. */
    public void use(Consumer<Conversation> action) {
        Futures.runOn(loop, () -> action.accept(conversation));
    }

    public boolean isIdle() {
        return outstanding.get() == 0;
    }

    public boolean hasWaited(long nanos) {
        return !isIdle() && System.nanoTime() - sentAt >= nanos;
    }

    /** Whether the shard was in a transaction at its last ReadyForQuery. */
    public boolean inTransaction() {
        return inTransaction;
    }

    /** Whether its transaction had failed at its last ReadyForQuery. Call it on the event loop. */
    public boolean isAborted() {
        return aborted;
    }

    /** Whether the sidecar keeps the connection for the session, as the last request that it completed has asked. */
    public boolean isKept() {
        return kept;
    }

    /** Whether a connection has been lost since the last {@link #reconnect}. */
    public boolean isBroken() {
        return broken;
    }

    /** Does nothing while another request is queued, since that one can start only when the running one has ended. */
    @Override
    public void pause() {
        if (!paused && !finishing && current != null && waiting.isEmpty()) {
            paused = true;
            conversation.pause();
        }
    }

    @Override
    public void resume() {
        if (!loop.inEventLoop()) {
            loop.execute(this::resume);
        } else if (paused) {
            paused = false;
            conversation.resume();
        }
    }

    /** Cancels the running request, if there is one. */
    public void cancel() {
        if (!loop.inEventLoop()) {
            loop.execute(this::cancel);
        } else if (current != null) {
            resume();
            conversation.cancel();
        }
    }

    /**
     * Cancels the running and the queued requests before a rollback, and discards the rows that still arrive.
     *
     * @param after the number of a savepoint, or 0. Streams that were opened before it go on, because their cursors
     *     survive the rollback
     */
    public void abandon(long after) {
        use(running -> {
            waiting.replaceAll(next -> outlives(next.reply(), after) ? next : next.abandon());
            if (current != null && !outlives(current, after)) {
                abandoned = true;
                if (current instanceof StreamingReply stream) {
                    stream.markAbandoned();
                }
                resume();
                running.endCopy(false);
                running.cancel();
            }
        });
    }

    private static boolean outlives(Reply reply, long savepoint) {
        return reply instanceof StreamingReply stream && stream.number() < savepoint;
    }

    /**
     * Turns off backpressure until the queued requests have ended, for a caller that waits without reading their rows.
     */
    public void letFinish() {
        use(running -> {
            finishing = current != null;
            resume();
        });
    }

    /** Fails the outstanding requests without waiting for the shard, as if the connection had been lost. */
    public void sever(Diagnostic cause) {
        use(old -> {
            if (current != null) {
                old.close();
                conversation = open();
                inTransaction = false;
                kept = false;
                paused = false;
                waiting.replaceAll(Waiting::abandon);
                failed(cause, true);
            }
        });
    }

    /**
     * Fails a statement's outstanding requests now, and keeps the connection. It is not idle until the shard has answered. Call it
     * on the event loop.
     */
    public void stopWaiting() {
        List<Runnable> failures = new ArrayList<>();
        Reply first = current;
        if (first != null && isWaitedFor(Objects.requireNonNull(running), first)) {
            current = new BufferedReply();
            abandoned = true;
            failures.add(() -> first.failed(Failures.CANCELED, true));
        }
        waiting.replaceAll(next -> {
            if (!isWaitedFor(next.request(), next.reply())) {
                return next;
            }
            failures.add(() -> next.reply().failed(Failures.CANCELED, false));
            return new Waiting(next.request(), next.needsTransaction(), new BufferedReply(), true);
        });
        failures.forEach(Runnable::run);
    }

    /** The reader of a stream hears of a cancel by itself, and what has no epoch, such as a ROLLBACK TO, needs its answer. */
    private static boolean isWaitedFor(Request request, Reply reply) {
        return request.epoch() != Request.ANY_EPOCH && !(reply instanceof StreamingReply);
    }

    /**
     * Runs an action when a deadline comes, unless the running request has ended by then.
     *
     * @param deadline is called on the event loop, with what it must run there when it comes
     */
    public void unlessAnswered(Consumer<Runnable> deadline, Runnable action) {
        use(open -> {
            long request = requests;
            if (current != null) {
                deadline.accept(() -> {
                    if (request == requests && current != null) {
                        action.run();
                    }
                });
            }
        });
    }

    public void markBroken() {
        broken = true;
    }

    public void close() {
        // A router that stops closes its connections with its loops.
        if (!loop.isShuttingDown()) {
            use(Conversation::close);
        }
    }

    /** Closes an idle conversation, which rolls back and releases its connection, and opens a new one. */
    public void reconnect() {
        broken = false;
        inTransaction = false;
        kept = false;
        use(old -> {
            old.close();
            conversation = open();
        });
    }

    private void enqueue(Request request, boolean needsTransaction, Reply reply) {
        if (current == null && waiting.isEmpty()) {
            start(request, needsTransaction, reply, false);
        } else {
            waiting.add(new Waiting(request, needsTransaction, reply, false));
            resume();
        }
    }

    private void start(Request given, boolean needsTransaction, Reply reply, boolean dropped) {
        Request request = unsentPrelude.isEmpty() || !needsTransaction || aborted ? given : after(unsentPrelude, given);
        earlierPrelude = unsentPrelude;
        unsentPrelude = request.prelude();
        requests++;
        current = reply;
        running = request;
        sentAt = System.nanoTime();
        if (dropped || (needsTransaction && !inTransaction)) {
            take().failed(dropped ? ABANDONED : NOT_IN_TRANSACTION, false);
            completeRequest();
        } else {
            conversation.send(request, this);
        }
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        if (!abandoned) {
            Objects.requireNonNull(current).rows(buffer, offset, length, count);
        }
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        Objects.requireNonNull(current).message(type, buffer, offset, length);
    }

    @Override
    public void ready(byte status) {
        recordStatus(status);
        take().ready(status);
        completeRequest();
    }

    @Override
    public void turnedBack(long epoch, byte status) {
        recordStatus(status);
        Request rejected = Objects.requireNonNull(running);
        boolean isPlanned =
                current instanceof StreamingReply || (current instanceof BufferedReply reply && reply.isOfPlan());
        if (!isPlanned || !inTransaction || rejected.admission().atOnce() || !renewal.isWanted()) {
            reject(epoch, status);
            return;
        }
        long request = requests;
        Futures.detach(CompletableFuture.supplyAsync(
                        () -> renewal.renew(rejected.epoch(), epoch), Thread::startVirtualThread)
                .exceptionally(failure -> OptionalLong.empty())
                .thenAcceptAsync(
                        renewed -> {
                            if (request != requests || current == null) {
                                return;
                            }
                            if (renewed.isEmpty() || abandoned || monitor.failure() != null) {
                                reject(epoch, status);
                            } else {
                                // Its prelude has run.
                                running = rejected.withPrelude(List.of()).withEpoch(renewed.getAsLong());
                                conversation.send(running, this);
                            }
                        },
                        loop));
    }

    private void reject(long epoch, byte status) {
        take().turnedBack(epoch, status);
        completeRequest();
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        if (sent) {
            unsentPrelude = List.of();
            broken = true;
        } else if (Failures.isBusy(cause)) {
            // The sender sends its prelude again.
            unsentPrelude = earlierPrelude;
        }
        take().failed(cause, sent);
        completeRequest();
    }

    private void recordStatus(byte status) {
        inTransaction = status != 'I';
        aborted = status == 'E';
        kept = Objects.requireNonNull(running).keep();
        unsentPrelude = List.of();
    }

    private static Request after(List<String> prelude, Request request) {
        return request.withPrelude(
                Stream.concat(prelude.stream(), request.prelude().stream()).toList());
    }

    private Reply take() {
        Reply reply = Objects.requireNonNull(current);
        current = null;
        abandoned = false;
        finishing &= !waiting.isEmpty();
        resume();
        return reply;
    }

    private void completeRequest() {
        outstanding.decrementAndGet();
        monitor.wake();
        if (current == null && !waiting.isEmpty()) {
            Waiting next = waiting.removeFirst();
            start(next.request(), next.needsTransaction(), next.reply(), next.abandoned());
        }
    }
}
