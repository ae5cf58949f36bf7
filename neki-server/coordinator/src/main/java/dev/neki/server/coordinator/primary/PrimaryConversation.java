package dev.neki.server.coordinator.primary;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A conversation that moves to a shard's new primary between transactions. A request that no primary has taken waits
 * for one, for a bounded time. A commit that the next primary may lack is never reported as done.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each step reports its own outcome to the reply.
final class PrimaryConversation implements Conversation, Reply {
    /** The function of Postgres that warns, and lets a commit succeed, when its wait for a standby is cancelled. */
    private static final String WAIT_FOR_STANDBY = "SyncRepWaitForLSN";

    /**
     * How often a transaction that has begun on another shard retries a paused primary, which may admit it while it
     * drains.
     */
    private static final Duration RETRY_WHILE_PAUSED = Duration.ofMillis(50);

    private final Shard shard;
    private final EventLoop loop;
    private final long owner;
    private final Conversation.Listener listener;
    private @Nullable Server server;
    private @Nullable Conversation current;
    private @Nullable Request request;
    private @Nullable Reply reply;
    private @Nullable Diagnostic unreplicated;
    private @Nullable Diagnostic broken;

    private boolean waiting;

    /** Counts the waits, so that the end of a cancelled one is not taken for that of the next. */
    private long waits;

    private boolean wasHeld;
    private long heldSince;
    private boolean hasConnection;
    private boolean cancelled;
    private boolean paused;
    private boolean closed;

    PrimaryConversation(Shard shard, EventLoop loop, long owner, Conversation.Listener listener) {
        this.shard = shard;
        this.loop = loop;
        this.owner = owner;
        this.listener = listener;
    }

    @Override
    public void send(Request next, Reply to) {
        if (reply != null) {
            throw Failures.overlap();
        }
        if (closed) {
            return;
        }
        if (broken != null) {
            to.failed(broken, false);
        } else if (!hasConnection && !next.keep() && next.isEmpty()) {
            to.ready((byte) 'I');
        } else {
            request = next;
            reply = to;
            wasHeld = false;
            attempt();
        }
    }

    private void attempt() {
        Server primary = shard.primary();
        if (hasConnection && !Objects.equals(primary, server)) {
            giveUp(replaced(), false);
        } else if (primary == null || (!hasConnection && shard.isHolding() && !holdsOthers())) {
            holdOrFail(shard.noPrimary());
        } else if (isAtOnce() && !(primary.sidecar().admitsAtOnce() && (hasConnection || shard.admits(primary)))) {
            take().failed(Failures.BUSY, false);
        } else if (!hasConnection && !shard.admits(primary)) {
            awaitAdmission(primary);
        } else {
            conversationWith(primary).send(requireNonNull(request), this);
        }
    }

    private void awaitAdmission(Server primary) {
        Diagnostic refusal = primary.refusal();
        if (refusal != null) {
            holdOrFail(refusal);
            return;
        }
        long wait = ++waits;
        waiting = true;
        shard.check(primary)
                .whenCompleteAsync(
                        (passed, failure) -> {
                            if (waiting && wait == waits) {
                                waiting = false;
                                if (failure == null || primary.refusal() != null) {
                                    attempt();
                                } else {
                                    failed(Failures.of(failure), false);
                                }
                            }
                        },
                        loop);
    }

    private boolean holdsOthers() {
        return requireNonNull(request).holdsOthers();
    }

    private Conversation conversationWith(Server primary) {
        if (current == null || !primary.equals(server)) {
            drop();
            server = primary;
            current = primary.sidecar().open(loop, owner, listener);
            if (paused) {
                current.pause();
            }
        }
        return current;
    }

    private boolean isAtOnce() {
        return requireNonNull(request).admission().atOnce();
    }

    private void holdOrFail(Diagnostic cause) {
        if (isAtOnce()) {
            take().failed(Failures.BUSY, false);
            return;
        }
        if (!wasHeld) {
            wasHeld = true;
            heldSince = System.nanoTime();
        }
        CompletableFuture<Void> chance = shard.nextChance();
        if (!shard.mayHoldSince(heldSince)) {
            take().failed(cause, false);
            return;
        }
        if (holdsOthers()) {
            chance = chance.copy().completeOnTimeout(null, RETRY_WHILE_PAUSED.toMillis(), TimeUnit.MILLISECONDS);
        }
        long wait = ++waits;
        waiting = true;
        chance.thenRunAsync(
                () -> {
                    if (waiting && wait == waits) {
                        waiting = false;
                        attempt();
                    }
                },
                loop);
    }

    @Override
    public void copyData(byte[] data, int length, Runnable ready) {
        if (current != null) {
            current.copyData(data, length, ready);
        } else if (!closed) {
            ready.run();
        }
    }

    @Override
    public void endCopy(boolean succeeded) {
        if (current != null) {
            current.endCopy(succeeded);
        }
    }

    @Override
    public void pause() {
        paused = true;
        if (current != null) {
            current.pause();
        }
    }

    @Override
    public void resume() {
        paused = false;
        if (current != null) {
            current.resume();
        }
    }

    @Override
    public void cancel() {
        if (waiting) {
            waiting = false;
            take().failed(Failures.CANCELED, false);
        } else if (current != null) {
            cancelled = reply != null;
            current.cancel();
        }
    }

    @Override
    public void close() {
        closed = true;
        waiting = false;
        drop();
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        requireNonNull(reply).rows(buffer, offset, length, count);
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        if (type == 'N'
                && BackendMessage.read(buffer.slice(offset, length), UTF_8)
                        instanceof BackendMessage.NoticeResponse notice
                && WAIT_FOR_STANDBY.equals(notice.diagnostic().field(Diagnostic.Field.ROUTINE))) {
            unreplicated = Diagnostic.error(
                    SqlState.CONNECTION_FAILURE,
                    "the commit on " + shard.id() + " has not reached a synchronous standby");
        } else {
            requireNonNull(reply).message(type, buffer, offset, length);
        }
    }

    @Override
    public void ready(byte status) {
        if (unreplicated != null) {
            giveUp(unreplicated, true);
        } else if (!Objects.equals(shard.primary(), server)) {
            giveUp(replaced(), true);
        } else {
            hasConnection = status != 'I' || requireNonNull(request).keep();
            take().ready(status);
        }
    }

    @Override
    public void turnedBack(long epoch, byte status) {
        hasConnection = status != 'I' || requireNonNull(request).keep();
        take().turnedBack(epoch, status);
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        if (!sent && !hasConnection && !cancelled && Failures.isUnavailable(cause)) {
            holdOrFail(cause);
        } else {
            take().failed(cause, sent);
        }
    }

    /** Ends the request as if the connection had been lost. */
    private void giveUp(Diagnostic cause, boolean sent) {
        boolean breaks = hasConnection;
        broken = breaks ? cause : null;
        drop();
        take().failed(cause, sent);
        if (breaks && !closed) {
            listener.lost(cause);
        }
    }

    private Diagnostic replaced() {
        return Diagnostic.error(SqlState.CONNECTION_FAILURE, server + " is no longer the primary of " + shard.id());
    }

    private void drop() {
        if (current != null) {
            current.close();
            current = null;
        }
    }

    private Reply take() {
        Reply taken = requireNonNull(reply);
        reply = null;
        request = null;
        unreplicated = null;
        cancelled = false;
        return taken;
    }
}
