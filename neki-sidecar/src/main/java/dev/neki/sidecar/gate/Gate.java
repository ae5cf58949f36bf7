package dev.neki.sidecar.gate;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Sidecar;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one database's snapshot takers and committers apart, like a fair lock with two shared modes. The two kinds
 * alternate: once one of the other kind waits, no more are admitted, and when the gate empties, all that wait of that
 * other kind enter together.
 *
 * <p>A committer whose lease is abandoned or expires is an orphan. It stays inside until its prepared transaction has
 * ended, so that no snapshot sees a part of that transaction.
 *
 * <p>Any thread may call it. Futures complete outside its lock.
 */
public final class Gate {
    private final String shard;
    private final Limits limits;

    /** In the order of entry. All are of one kind. */
    private final LinkedHashSet<Holder> inside = new LinkedHashSet<>();

    private final Deque<Holder> waiting = new ArrayDeque<>();
    private final Deque<OutsideWaiter> outsiders = new ArrayDeque<>();
    private long lastTicket;
    private volatile Request.Wait occupants = Request.Wait.NOBODY;

    /** A request that does not enter, and waits until the holders up to a ticket have left. */
    private record OutsideWaiter(long ticket, long since, CompletableFuture<Void> result) {}

    public Gate(String shard, Limits limits) {
        this.shard = shard;
        this.limits = limits;
    }

    /** Whether somebody of a kind is inside. It takes no lock. */
    public boolean holds(Request.Wait kind) {
        Request.Wait now = occupants;
        return now != Request.Wait.NOBODY && (kind == now || kind == Request.Wait.ANYBODY);
    }

    /** Enters to commit a transaction, or with null to take a snapshot. */
    public CompletableFuture<Lease> enter(@Nullable String transaction) {
        Holder holder = new Holder(transaction);
        change(after -> waiting.add(holder));
        return holder.result;
    }

    /** Does the same if nobody waits and nobody of the other kind is inside, and otherwise returns null. */
    public @Nullable Lease tryEnter(@Nullable String transaction) {
        Holder holder = new Holder(transaction);
        change(after -> {
            if (waiting.isEmpty() && (inside.isEmpty() || inside.getFirst().commits() == holder.commits())) {
                admit(holder, after);
            }
        });
        return holder.result.getNow(null);
    }

    /** Completes when those who are inside now have left, whoever has come in since. */
    public CompletableFuture<Void> awaitThoseInside() {
        CompletableFuture<Void> result = new CompletableFuture<>();
        change(after -> outsiders.add(new OutsideWaiter(lastTicket, System.nanoTime(), result)));
        return result;
    }

    /**
     * Adds a prepared transaction whose committer is unknown, as an orphan. It breaks the leases of snapshot takers.
     */
    public void adopt(String transaction) {
        change(after -> {
            inside.removeIf(holder -> !holder.commits());
            Holder orphan = new Holder(transaction);
            orphan.broken = true;
            admit(orphan, after);
        });
    }

    /** Returns the orphans' transactions. */
    public synchronized List<String> orphans() {
        return inside.stream()
                .filter(Holder::isOrphan)
                .map(holder -> Objects.requireNonNull(holder.transaction))
                .toList();
    }

    /** Removes the orphans whose transactions have ended. */
    public void resolve(Set<String> ended) {
        change(after -> inside.removeIf(holder -> holder.isOrphan() && ended.contains(holder.transaction)));
    }

    /** Ends leases that have run out, and fails those who have waited too long. */
    public void sweep() {
        long now = System.nanoTime();
        change(after -> {
            for (Holder holder : List.copyOf(inside)) {
                if (holder.broken || now - holder.since > limits.lease().toNanos()) {
                    holder.expire();
                }
            }
            long timeoutNanos = limits.gateTimeout().toNanos();
            while (!waiting.isEmpty() && now - waiting.getFirst().since > timeoutNanos) {
                fail(waiting.removeFirst().result, timeout(), after);
            }
            while (!outsiders.isEmpty() && now - outsiders.getFirst().since() > timeoutNanos) {
                fail(outsiders.removeFirst().result(), timeout(), after);
            }
        });
    }

    /** Fails all who wait, and breaks every lease. */
    public void close(Diagnostic cause) {
        change(after -> {
            waiting.forEach(holder -> fail(holder.result, cause, after));
            outsiders.forEach(outsider -> fail(outsider.result(), cause, after));
            waiting.clear();
            outsiders.clear();
            List.copyOf(inside).forEach(Holder::expire);
        });
    }

    /**
     * Makes a change under the lock and admits whoever can then enter. Their futures complete after the lock is
     * released.
     */
    private void change(Consumer<List<Runnable>> action) {
        List<Runnable> after = new ArrayList<>();
        synchronized (this) {
            action.accept(after);
            admitWaiting(after);
            occupants = inside.isEmpty()
                    ? Request.Wait.NOBODY
                    : inside.getFirst().commits() ? Request.Wait.COMMITTERS : Request.Wait.SNAPSHOT_TAKERS;
            while (!outsiders.isEmpty()
                    && (inside.isEmpty() || outsiders.getFirst().ticket() < inside.getFirst().ticket)) {
                OutsideWaiter outsider = outsiders.removeFirst();
                after.add(() -> outsider.result().complete(null));
            }
        }
        after.forEach(Runnable::run);
    }

    private void admitWaiting(List<Runnable> after) {
        if (waiting.isEmpty()) {
            return;
        }
        boolean commits = (inside.isEmpty() ? waiting.getFirst() : inside.getFirst()).commits();
        // When only orphans are inside, committers may overtake waiting snapshot takers. Holding them back would not
        // make an orphan leave sooner.
        if (inside.stream().allMatch(Holder::isOrphan)) {
            waiting.stream().filter(holder -> holder.commits() == commits).forEach(holder -> admit(holder, after));
            waiting.removeIf(holder -> holder.commits() == commits);
        }
        while (!waiting.isEmpty() && waiting.getFirst().commits() == commits) {
            admit(waiting.removeFirst(), after);
        }
    }

    private void admit(Holder holder, List<Runnable> after) {
        holder.ticket = ++lastTicket;
        holder.since = System.nanoTime();
        inside.add(holder);
        after.add(() -> {
            if (!holder.result.complete(holder)) {
                var unused = holder.release();
            }
        });
    }

    private Diagnostic timeout() {
        List<String> orphans = orphans();
        return Diagnostic.error(SqlState.LOCK_NOT_AVAILABLE, "timed out waiting for a commit across shards on " + shard)
                .withDetail(
                        orphans.isEmpty() ? null : "The prepared transaction " + orphans.getFirst() + " is in doubt.")
                .withHint("A router finishes such a transaction once it can reach all of its shards.");
    }

    private static void fail(CompletableFuture<?> result, Diagnostic cause, List<Runnable> after) {
        after.add(() -> result.completeExceptionally(cause.toException()));
    }

    private final class Holder implements Lease {
        final @Nullable String transaction;

        final CompletableFuture<Lease> result = new CompletableFuture<>();
        long since = System.nanoTime();
        long ticket;
        boolean broken;

        Holder(@Nullable String transaction) {
            this.transaction = transaction;
        }

        boolean commits() {
            return transaction != null;
        }

        boolean isOrphan() {
            return broken && commits();
        }

        void expire() {
            broken = true;
            if (!commits() && System.nanoTime() - since >= Sidecar.ASSURED_STAY.toNanos()) {
                inside.remove(this);
            }
        }

        @Override
        public CompletableFuture<Boolean> release() {
            CompletableFuture<Boolean> unbroken = new CompletableFuture<>();
            change(after -> unbroken.complete(inside.remove(this) && !broken));
            return unbroken;
        }

        @Override
        public void abandon() {
            change(after -> expire());
        }
    }
}
