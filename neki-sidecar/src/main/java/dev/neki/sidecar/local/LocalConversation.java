package dev.neki.sidecar.local;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.gate.Gate;
import dev.neki.sidecar.pool.Connection;
import dev.neki.sidecar.pool.Pool;
import dev.neki.sidecar.pool.Slot;
import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs a conversation's requests one at a time, and decides when to check out and return its connection. A request
 * waits for the leader lock, for the gate and for a connection, in that order. Then its {@link Exchange} talks to
 * Postgres.
 */
final class LocalConversation implements Conversation, Conversation.Listener {
    /** Postgres ignores a cancel that comes between two messages, so it is repeated after 0.1, 0.4 and 1.6 s. */
    private static final int FIRST_RECANCEL_MILLIS = 100;

    private static final int LAST_RECANCEL_MILLIS = 1600;
    private static final int CLOSE_SECONDS = 5;

    private final LocalSidecar sidecar;
    private final EventLoop loop;
    private final long owner;
    private final Conversation.Listener listener;

    /** A request that waits for a cancel to land, or for the callback that sent it to return. */
    private @Nullable Exchange next;

    private @Nullable Exchange current;
    private @Nullable CompletableFuture<?> awaited;
    private @Nullable Slot slot;
    private @Nullable Diagnostic broken;

    /** Whether a transaction or {@code keep} held the connection when the last request ended. */
    private boolean held;

    /** Whether a cancel is on its way, so that nothing may be sent and the connection must not change hands. */
    private boolean cancelling;

    private boolean advancing;
    private boolean paused;
    private boolean closed;

    LocalConversation(LocalSidecar sidecar, EventLoop loop, long owner, Conversation.Listener listener) {
        this.sidecar = sidecar;
        this.loop = loop;
        this.owner = owner;
        this.listener = listener;
    }

    @Override
    public void send(Request request, Reply reply) {
        if (current != null || next != null) {
            throw Failures.overlap();
        }
        if (!closed) {
            next = new Exchange(this, request, reply);
            advance();
        }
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
        setPaused(!closed);
    }

    @Override
    public void resume() {
        setPaused(false);
    }

    @Override
    public void cancel() {
        Exchange target = current;
        if (target != null && target.hasStarted()) {
            if (target.cancel()) {
                signal(target, FIRST_RECANCEL_MILLIS);
            }
        } else if (target != null || next != null) {
            fail(Failures.CANCELED, false);
        }
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (slot != null && slot.connection().isPinned()) {
            // What has made the session keep it may be a library's own state, which DISCARD ALL does not reach.
            slot.connection().session().markSpent();
        }
        held = false;
        next = null;
        resume();
        Exchange running = current;
        if (running != null) {
            running.mute();
            cancel();
            var unused = loop.schedule(() -> running.abort(Failures.CANCELED), CLOSE_SECONDS, TimeUnit.SECONDS);
        }
        advance();
    }

    @Override
    public void notification(ByteBuf buffer, int offset, int length) {
        if (!closed) {
            listener.notification(buffer, offset, length);
        }
    }

    @Override
    public void lost(Diagnostic cause) {
        connectionLost(cause, false);
    }

    /** Fails the outstanding request, and breaks the conversation if it relied on the connection. */
    void connectionLost(Diagnostic cause, boolean sent) {
        if (slot == null) {
            return;
        }
        slot.connection().hold(0, null);
        slot = null;
        boolean breaks = held;
        held = false;
        if (breaks) {
            broken = cause;
        }
        fail(cause, sent);
        if (breaks && !closed) {
            listener.lost(cause);
        }
    }

    /** Fails the outstanding request, if there is one, without a reply from Postgres. */
    void fail(Diagnostic cause, boolean sent) {
        Exchange failed = current != null ? current : next;
        CompletableFuture<?> abandoned = awaited;
        current = null;
        next = null;
        awaited = null;
        if (abandoned != null) {
            abandoned.cancel(false);
        }
        handBackIfFree();
        if (failed != null) {
            failed.reportFailure(cause, sent);
        }
    }

    /** Ends the current request. The connection goes back first, so that others need not wait for the callback. */
    void finish(Exchange exchange, byte status) {
        current = null;
        held = !closed && slot != null && (status != 'I' || exchange.request().keep());
        handBackIfFree();
        exchange.reportEnd(status);
    }

    EventLoop loop() {
        return loop;
    }

    private void advance() {
        if (advancing) {
            return;
        }
        advancing = true;
        try {
            while (current == null && !cancelling && next != null) {
                current = next;
                next = null;
                admit(current, false);
            }
        } finally {
            advancing = false;
        }
        handBackIfFree();
    }

    private void admit(Exchange exchange, boolean gateAwaited) {
        Request request = exchange.request();
        if (broken != null) {
            fail(broken, false);
        } else if (exchange.request().isEmpty() && (slot != null || !request.keep())) {
            finish(exchange, slot == null ? (byte) 'I' : exchange.touch(slot.connection()));
        } else if (request.admission().atOnce() && !sidecar.admits(request.admission())) {
            fail(Failures.BUSY, false);
        } else if (!sidecar.isReady()) {
            await(exchange, sidecar.ready(), () -> admit(exchange, gateAwaited));
        } else {
            Database database = sidecar.database(request.login().database());
            Gate gate = database.gate();
            if (!gateAwaited && gate.holds(request.waitsFor(), request.tables())) {
                await(exchange, awaitThoseInside(gate, request), () -> admit(exchange, true));
            } else {
                connect(exchange, database);
            }
        }
    }

    private CompletableFuture<Void> awaitThoseInside(Gate gate, Request request) {
        CompletableFuture<Void> left = gate.awaitThoseInside(request.waitsFor(), request.tables());
        if (request.lockTimeout().isPositive() && request.waitsFor() != Request.Wait.SNAPSHOT_TAKERS) {
            Future<?> timer = loop.schedule(
                    () -> left.completeExceptionally(Failures.LOCK_TIMEOUT.toException()),
                    request.lockTimeout().toNanos(),
                    TimeUnit.NANOSECONDS);
            var unused = left.whenComplete((done, failure) -> timer.cancel(false));
        }
        return left;
    }

    private void connect(Exchange exchange, Database database) {
        Request request = exchange.request();
        if (slot != null && !slot.connection().login().isSameRole(request.login())) {
            if (held) {
                fail(Diagnostic.error(SqlState.INTERNAL_ERROR, "the login changed while a connection was held"), false);
                return;
            }
            handBack(slot);
        }
        Pool pool = sidecar.pool(request.login());
        Slot idle = slot != null
                ? slot
                : pool.tryBorrow(request.login(), request.settings(), loop, owner, request.holdsOthers());
        if (idle != null) {
            start(exchange, idle, database);
            return;
        }
        CompletableFuture<Slot> checkout = request.admission().atOnce()
                ? pool.borrowUnlessFull(request.login(), request.settings(), loop, owner, request.holdsOthers())
                : pool.borrow(request.login(), request.settings(), loop, owner, request.holdsOthers());
        awaited = checkout;
        var unused = checkout.whenComplete((lent, failure) -> {
            if (failure == null) {
                awaited = null;
                start(exchange, lent, database);
            } else if (!checkout.isCancelled()) {
                fail(Failures.of(failure), false);
            }
        });
    }

    private void start(Exchange exchange, Slot lent, Database database) {
        Connection connection = lent.connection();
        slot = lent;
        connection.hold(owner, this);
        connection.setPaused(paused);
        // The connection was marked as checked out first. So either we see a new fence here, or the fence sees the
        // connection and closes it.
        Diagnostic refusal = held ? null : sidecar.roleMonitor().refusal(exchange.request());
        if (!connection.isAlive()) {
            connectionLost(connection.cause(), false);
        } else if (refusal != null) {
            fail(refusal, false);
        } else if (exchange.request().isEmpty()) {
            finish(exchange, exchange.touch(connection));
        } else {
            exchange.start(connection, database.epoch());
        }
    }

    private void await(Exchange exchange, CompletableFuture<?> condition, Runnable next) {
        awaited = condition;
        var unused = condition.whenCompleteAsync(
                (met, failure) -> {
                    if (!exchange.equals(current)) {
                        return;
                    }
                    awaited = null;
                    if (failure == null) {
                        next.run();
                    } else {
                        fail(Failures.of(failure), false);
                    }
                },
                loop);
    }

    private void signal(Exchange target, int repeatMillis) {
        if (cancelling || slot == null || !target.equals(current) || target.hasFailed()) {
            return;
        }
        Connection connection = slot.connection();
        cancelling = true;
        sidecar.connector().cancel(connection.key(), loop).addListener(taken -> {
            cancelling = false;
            if (!taken.isSuccess()) {
                // The cancel may still land at any time, so nobody else can use this connection.
                connection.abort(Failures.CANCELED);
            } else if (repeatMillis <= LAST_RECANCEL_MILLIS && target.equals(current)) {
                var unused = loop.schedule(() -> signal(target, repeatMillis * 4), repeatMillis, TimeUnit.MILLISECONDS);
            }
            advance();
        });
    }

    private void handBackIfFree() {
        if (slot != null && !held && current == null && next == null && !cancelling) {
            handBack(slot);
        }
    }

    private void handBack(Slot lent) {
        slot = null;
        Handback.end(sidecar.pool(lent.connection().login()), lent);
    }

    private void setPaused(boolean value) {
        paused = value;
        if (slot != null) {
            slot.connection().setPaused(value);
        }
    }
}
