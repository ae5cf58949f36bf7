package dev.neki.sidecar.pool;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.Sidecar;
import io.netty.channel.EventLoop;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Connections of any roles and databases under one hard cap, shared by all event loops. A borrowed connection is on
 * its borrower's loop.
 *
 * <p>Borrowers are served in the order of {@link WaitingLines}, with one bounded exception. When the pool is full, one near the front that can use
 * an idle connection as it is goes ahead of one for whom a connection would have to be moved or replaced.
 *
 * <p>The lock is never held during I/O or a callback.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback hands its outcome to a waiter itself.
public final class Pool {
    /** A role's own connection limit may leave no room for a new connection, while an old one is about to be free. */
    private static final int MAX_REFUSALS = 6;

    /** A connection that its loop has not needed for this long moves to another, rather than the pool growing. */
    private static final long SPARE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final String name;
    private final int capacity;
    private final int maxPinned;
    private final Limits limits;
    private final Connector connector;
    private final Set<Slot> all = new HashSet<>();
    private final WaitingLines queues;

    /** The longest idle comes first. */
    private final List<Slot> idle = new ArrayList<>();

    /** Counts those that are opening or closing too. */
    private int size;

    private boolean closed;
    private long loans;
    private long waits;
    private long waitNanos;
    private long timeouts;
    private long opened;
    private long evicted;

    public Pool(String name, int capacity, int reserve, Limits limits, Connector connector) {
        this.queues = new WaitingLines(capacity - reserve);
        this.name = name;
        this.capacity = capacity;
        this.maxPinned = (capacity - reserve) * 3 / 4;
        this.limits = limits;
        this.connector = connector;
    }

    /** Lends a connection if one is idle on the caller's loop and nobody waits. */
    public synchronized @Nullable Slot tryBorrow(
            Login login, Settings settings, EventLoop loop, long owner, boolean holdsOthers) {
        while (queues.admitsAtOnce(holdsOthers)) {
            int index = findIdle(login, settings, owner, loop);
            if (index < 0) {
                break;
            }
            Slot slot = idle.remove(index);
            if (slot.connection().isAlive()) {
                loans++;
                slot.firstLoan = !holdsOthers;
                queues.countFirstLoans(holdsOthers ? 0 : 1);
                return slot;
            }
        }
        return null;
    }

    /** Queues for a connection. The result completes on the loop; cancel it there to leave the queue. */
    public CompletableFuture<Slot> borrow(
            Login login, Settings settings, EventLoop loop, long owner, boolean holdsOthers) {
        Waiter waiter = new Waiter(login, settings, loop, owner, holdsOthers);
        waiter.result.whenComplete((slot, failure) -> leave(waiter, slot != null));
        enqueue(waiter, false);
        return waiter.result;
    }

    /** Does the same, but fails with {@link Failures#BUSY} if it would have to wait for another borrower. */
    public synchronized CompletableFuture<Slot> borrowUnlessFull(
            Login login, Settings settings, EventLoop loop, long owner, boolean holdsOthers) {
        return queues.admitsAtOnce(holdsOthers) && (size < capacity || !idle.isEmpty())
                ? borrow(login, settings, loop, owner, holdsOthers)
                : CompletableFuture.failedFuture(Failures.BUSY.toException());
    }

    /** Takes back a connection that is outside a transaction and clean. Call it on the connection's loop. */
    public synchronized void giveBack(Slot slot) {
        endLoan(slot);
        long now = System.nanoTime();
        if (closed
                || slot.doomed
                || slot.connection().session().isSpent()
                || ++slot.uses >= limits.maxUses()
                || isOld(slot, now)) {
            retire(slot);
        } else if (slot.connection().isAlive()) {
            slot.idleSince = now;
            idle.add(slot);
            dispatch();
        }
    }

    /** Lets an owner keep the connection that it holds, unless that would leave too few for other borrowers. */
    public synchronized CompletableFuture<Void> pin(long owner) {
        List<Connection> open = connections();
        if (open.stream()
                        .filter(other -> other.isPinned() && other.owner() != owner)
                        .count()
                >= maxPinned) {
            return CompletableFuture.failedFuture(tooManyPinned().toException());
        }
        open.stream().filter(own -> own.owner() == owner).forEach(Connection::pin);
        return CompletableFuture.completedFuture(null);
    }

    /** Retires idle connections that are due, and fails borrowers that have waited too long. */
    public synchronized void sweep() {
        long now = System.nanoTime();
        retireIdle(slot ->
                isOld(slot, now) || now - slot.idleSince > limits.idleTimeout().toNanos());
        for (Waiter late : queues.removeWhile(
                waiter -> now - waiter.since > limits.queueTimeout().toNanos())) {
            timeouts++;
            fail(late, exhausted());
        }
    }

    /** Retires the connections of some logins: the idle ones now, which the result waits for, and the rest later. */
    public synchronized CompletableFuture<Void> retire(Predicate<Login> logins) {
        all.forEach(slot -> slot.doomed |= logins.test(slot.connection().login()));
        return CompletableFuture.allOf(retireIdle(slot -> slot.doomed).stream()
                .map(slot -> slot.connection().whenClosed())
                .toArray(CompletableFuture<?>[]::new));
    }

    public synchronized List<Connection> connections() {
        return all.stream().map(Slot::connection).toList();
    }

    public synchronized List<Sidecar.Waiting> waiters() {
        long now = System.nanoTime();
        return queues.stream()
                .map(waiter -> new Sidecar.Waiting(
                        waiter.owner, waiter.holdsOthers, TimeUnit.NANOSECONDS.toMicros(now - waiter.since)))
                .toList();
    }

    public synchronized PoolStatistics statistics() {
        long waitMicros = TimeUnit.NANOSECONDS.toMicros(waitNanos);
        return new PoolStatistics(
                name, capacity, size, idle.size(), queues.size(), loans, waits, waitMicros, timeouts, opened, evicted);
    }

    /** Closes the connections that are lent, at once. The result waits until their borrowers can hear no more. */
    public synchronized CompletableFuture<Void> sever(Diagnostic cause) {
        List<Slot> lent =
                all.stream().filter(slot -> slot.connection().owner() != 0).toList();
        for (Slot slot : lent) {
            slot.doomed = true;
            slot.loop().execute(() -> slot.connection().abort(cause));
        }
        return CompletableFuture.allOf(
                lent.stream().map(slot -> slot.connection().whenClosed()).toArray(CompletableFuture<?>[]::new));
    }

    /** Fails all borrowers, and closes every connection. */
    public synchronized void close() {
        closed = true;
        Diagnostic cause = Failures.closed(connector.shard());
        queues.removeWhile(waiter -> true).forEach(waiter -> fail(waiter, cause));
        List<Slot> retired = retireIdle(slot -> true);
        all.stream()
                .filter(slot -> !retired.contains(slot))
                .forEach(slot -> slot.loop().execute(() -> slot.connection().abort(cause)));
    }

    private synchronized void enqueue(Waiter waiter, boolean first) {
        if (closed) {
            fail(waiter, Failures.closed(connector.shard()));
        } else if (!waiter.result.isDone()) {
            if (first) {
                queues.of(waiter).addFirst(waiter);
            } else {
                queues.of(waiter).addLast(waiter);
            }
            dispatch();
        }
    }

    private synchronized void leave(Waiter waiter, boolean served) {
        queues.of(waiter).remove(waiter);
        if (served) {
            loans++;
            waits++;
            waitNanos += System.nanoTime() - waiter.since;
        }
    }

    private void dispatch() {
        while (size < capacity || !idle.isEmpty()) {
            SequencedSet<Waiter> queue = queues.next();
            if (queue.isEmpty()) {
                return;
            }
            Waiter first = queue.getFirst();
            Waiter next = size < capacity || first.passedOver >= WaitingLines.BYPASS ? first : bestFit(queue);
            first.passedOver++;
            queue.remove(next);
            queues.countFirstLoans(next.holdsOthers ? 0 : 1);
            serve(next);
        }
    }

    private Waiter bestFit(SequencedSet<Waiter> queue) {
        Waiter sameLogin = null;
        int seen = 0;
        for (Waiter waiter : queue) {
            if (findIdle(waiter.login, waiter.settings, waiter.owner, waiter.loop) >= 0) {
                return waiter;
            }
            if (sameLogin == null && findIdle(waiter.login, waiter.settings, waiter.owner, null) >= 0) {
                sameLogin = waiter;
            }
            if (++seen == WaitingLines.BYPASS) {
                break;
            }
        }
        return sameLogin == null ? queue.getFirst() : sameLogin;
    }

    private void serve(Waiter waiter) {
        int index = findIdle(waiter.login, waiter.settings, waiter.owner, waiter.loop);
        if (index < 0) {
            index = size < capacity && waiter.refusals == 0
                    ? findSpare(waiter)
                    : findIdle(waiter.login, waiter.settings, waiter.owner, null);
        }
        if (index >= 0) {
            Slot slot = idle.remove(index);
            slot.moveTo(waiter.loop, alive -> {
                if (alive) {
                    lend(slot, waiter);
                } else {
                    withdrawGrant(waiter);
                    enqueue(waiter, true);
                }
            });
        } else if (size < capacity) {
            size++;
            open(waiter);
        } else {
            Slot victim = idle.removeFirst();
            victim.successor = waiter;
            evicted++;
            retire(victim);
        }
    }

    /** Finds the most recently used fit, on one loop or on any, and if it can one whose settings match. */
    private int findIdle(Login login, Settings settings, long owner, @Nullable EventLoop loop) {
        // Such a request would reserve yet another connection, where its owner may have one.
        boolean wantsReserved = settings.mayDefine().contains(Settings.ANYTHING);
        int found = -1;
        for (int index = idle.size() - 1; index >= 0; index--) {
            Slot slot = idle.get(index);
            if ((loop == null || loop.equals(slot.loop())) && slot.fits(login, settings, owner)) {
                SessionState session = slot.connection().session();
                if (wantsReserved ? session.reservedFor() != 0 : session.matches(settings)) {
                    return index;
                }
                // Of those that need new settings, the longest idle is least likely to be wanted with its own.
                found = index;
            }
        }
        return found;
    }

    private int findSpare(Waiter waiter) {
        long now = System.nanoTime();
        for (int index = 0; index < idle.size() && now - idle.get(index).idleSince > SPARE_NANOS; index++) {
            if (idle.get(index).fits(waiter.login, waiter.settings, waiter.owner)) {
                return index;
            }
        }
        return -1;
    }

    private void open(Waiter waiter) {
        waiter.loop.execute(() -> {
            connector
                    .connect(waiter.login, waiter.loop)
                    .thenCompose(Connection::identify)
                    .whenComplete((connection, failure) -> {
                        if (failure == null) {
                            lend(admit(connection), waiter);
                        } else {
                            withdrawGrant(waiter);
                            vacate();
                            retryOrFail(
                                    waiter,
                                    failure instanceof CompletionException
                                            ? requireNonNull(failure.getCause())
                                            : failure);
                        }
                    });
        });
    }

    private synchronized void retryOrFail(Waiter waiter, Throwable failure) {
        String state = Failures.of(failure).sqlState();
        // Connections from before a change of password serve the sessions from before it.
        if (state.equals(SqlState.INVALID_PASSWORD)
                && System.nanoTime() - waiter.since < limits.queueTimeout().toNanos()
                && all.stream()
                        .anyMatch(slot -> !slot.doomed && slot.fits(waiter.login, waiter.settings, waiter.owner))) {
            waiter.refusals = Math.min(waiter.refusals + 1, MAX_REFUSALS);
            enqueueLater(waiter);
            return;
        }
        if (!state.equals(SqlState.TOO_MANY_CONNECTIONS) || ++waiter.refusals > MAX_REFUSALS) {
            waiter.loop.execute(() -> waiter.result.completeExceptionally(failure));
            return;
        }
        String role = connector.role(waiter.login);
        retireIdle(slot -> !slot.fits(waiter.login, waiter.settings, waiter.owner)
                && (connector.role(slot.connection().login()).equals(role)
                        || slot.connection().login().database().equals(waiter.login.database())));
        enqueueLater(waiter);
    }

    private void enqueueLater(Waiter waiter) {
        waiter.loop.schedule(() -> enqueue(waiter, true), 10L << waiter.refusals, TimeUnit.MILLISECONDS);
    }

    private synchronized void withdrawGrant(Waiter waiter) {
        queues.countFirstLoans(waiter.holdsOthers ? 0 : -1);
    }

    private void endLoan(Slot slot) {
        queues.countFirstLoans(slot.firstLoan ? -1 : 0);
        slot.firstLoan = false;
    }

    private synchronized Slot admit(Connection connection) {
        Slot slot = new Slot(connection);
        all.add(slot);
        opened++;
        connection.whenClosed().thenRun(() -> remove(slot));
        if (closed) {
            slot.loop().execute(() -> connection.abort(Failures.closed(connector.shard())));
        }
        return slot;
    }

    private void lend(Slot slot, Waiter waiter) {
        synchronized (this) {
            slot.firstLoan = !waiter.holdsOthers;
            if (!all.contains(slot)) {
                endLoan(slot);
                dispatch();
            }
        }
        if (!waiter.result.complete(slot)) {
            giveBack(slot);
        }
    }

    private synchronized void remove(Slot slot) {
        endLoan(slot);
        all.remove(slot);
        idle.remove(slot);
        if (slot.successor == null) {
            vacate();
        } else {
            open(slot.successor);
        }
    }

    private synchronized void vacate() {
        size--;
        dispatch();
    }

    private List<Slot> retireIdle(Predicate<Slot> due) {
        List<Slot> retired = idle.stream().filter(due).toList();
        idle.removeAll(retired);
        retired.forEach(Pool::retire);
        return retired;
    }

    private boolean isOld(Slot slot, long now) {
        return now - slot.openedAt > limits.maxAge().toNanos();
    }

    private Diagnostic exhausted() {
        String message = "no connection to %s became free in %d ms"
                .formatted(connector.shard(), limits.queueTimeout().toMillis());
        return Diagnostic.error(SqlState.TOO_MANY_CONNECTIONS, message)
                .withDetail("%d of its %d %s connections are in use.".formatted(size - idle.size(), capacity, name))
                .withHint("End transactions sooner, or give the sidecar more connections.");
    }

    private Diagnostic tooManyPinned() {
        return Diagnostic.error(
                        SqlState.TOO_MANY_CONNECTIONS, "too many sessions keep a connection to " + connector.shard())
                .withDetail("Temporary tables, session advisory locks and listening may keep %d of its %d connections."
                        .formatted(maxPinned, capacity))
                .withHint("Release them sooner, use pg_advisory_xact_lock, or give the sidecar more connections.");
    }

    private static void retire(Slot slot) {
        slot.loop().execute(slot.connection()::terminate);
    }

    private static void fail(Waiter waiter, Diagnostic cause) {
        waiter.loop.execute(() -> waiter.result.completeExceptionally(cause.toException()));
    }
}
