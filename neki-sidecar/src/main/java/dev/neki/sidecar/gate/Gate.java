package dev.neki.sidecar.gate;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.GateStatistics;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.TableSet;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one database's snapshot takers and committers apart where they use the same tables, like a fair lock with two shared
 * modes. The two kinds alternate: once one waits, those who come later and are in its way wait too, and when a turn ends, all
 * that wait of the other kind enter together.
 *
 * <p>A committer whose lease is abandoned or expires is an orphan. It stays inside until its prepared transaction has
 * ended, so that no snapshot sees a part of that transaction.
 *
 * <p>Any thread may call it. Futures complete outside its lock.
 */
public final class Gate {
    private final String shard;
    private final Limits limits;
    private final Set<Holder> inside = new LinkedHashSet<>();
    private final Deque<Holder> waiting = new ArrayDeque<>();
    private final Deque<OutsideWaiter> outsiders = new ArrayDeque<>();
    private final GateWaits waits = new GateWaits();
    private long lastTicket;
    private volatile boolean holdsTakers;

    /** The tables of the committers who are inside, or null if there are none. */
    private volatile @Nullable TableSet committing;

    /** A request that does not enter, and waits until some holders have left. */
    private record OutsideWaiter(List<Holder> awaited, long since, CompletableFuture<Void> result) {}

    public Gate(String shard, Limits limits) {
        this.shard = shard;
        this.limits = limits;
    }

    /** Whether somebody of a kind is inside. Committers count only if they have written these tables. It takes no lock. */
    public boolean holds(Request.Wait kind, TableSet tables) {
        TableSet written = committing;
        return (holdsTakers && kind.includesTakers())
                || (written != null && kind.includesCommitters() && written.overlaps(tables));
    }

    /** Completes when those whom {@link #holds} finds now have left, whoever has come in since. */
    public CompletableFuture<Void> awaitThoseInside(Request.Wait kind, TableSet tables) {
        CompletableFuture<Void> result = new CompletableFuture<>();
        change(after -> outsiders.add(new OutsideWaiter(
                inside.stream()
                        .filter(holder -> holder.commits()
                                ? kind.includesCommitters() && holder.tables.overlaps(tables)
                                : kind.includesTakers())
                        .toList(),
                System.nanoTime(),
                result)));
        return waits.count(result);
    }

    /** Enters to commit a transaction, or with null to take a snapshot. */
    public CompletableFuture<Lease> enter(@Nullable String transaction, TableSet tables) {
        Holder holder = new Holder(transaction, tables);
        change(after -> waiting.add(holder));
        return waits.count(holder.result);
    }

    /** Does the same if nobody who waits or is inside is in the way, and otherwise returns null. */
    public @Nullable Lease tryEnter(@Nullable String transaction, TableSet tables) {
        Holder holder = new Holder(transaction, tables);
        holder.enteredAtOnce = true;
        change(after -> {
            if (waiting.stream().noneMatch(holder::excludes) && inside.stream().noneMatch(holder::excludes)) {
                admit(holder, after);
            }
        });
        return holder.result.getNow(null);
    }

    /**
     * Adds a prepared transaction whose committer is unknown, as an orphan. It breaks the leases of snapshot takers.
     */
    public void adopt(String transaction) {
        change(after -> {
            inside.removeIf(holder -> !holder.commits());
            Holder orphan = new Holder(transaction, TableSet.ALL);
            orphan.broken = true;
            admit(orphan, after);
        });
    }

    public GateStatistics statistics() {
        return waits.totals();
    }

    /** Returns the orphans' transactions. */
    public List<String> orphans() {
        return orphans(holder -> true);
    }

    /**
     * Returns those that have ended if the server does not list them as prepared from now on. One that has entered at once may
     * have done so before its PREPARE, and so has {@link Sidecar#ASSURED_STAY} to get there.
     */
    public List<String> orphansToLookUp() {
        long now = System.nanoTime();
        return orphans(holder -> !holder.enteredAtOnce || now - holder.since >= Sidecar.ASSURED_STAY.toNanos());
    }

    private synchronized List<String> orphans(Predicate<Holder> wanted) {
        return inside.stream()
                .filter(Holder::isOrphan)
                .filter(wanted)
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
            publishOccupants();
            outsiders.removeIf(outsider -> outsider.awaited().stream().noneMatch(inside::contains)
                    && after.add(() -> outsider.result().complete(null)));
        }
        after.forEach(Runnable::run);
    }

    private void publishOccupants() {
        boolean takers = false;
        TableSet written = null;
        for (Holder holder : inside) {
            if (holder.commits()) {
                written = written == null ? holder.tables : written.and(holder.tables);
            } else {
                takers = true;
            }
        }
        holdsTakers = takers;
        committing = written;
    }

    /**
     * Admits in the order of arrival. One who must go on waiting holds back those behind it that are in its way, unless it waits
     * for a turn that begins now, or for an orphan, which would leave no sooner for that.
     */
    private void admitWaiting(List<Runnable> after) {
        long earlierTurns = lastTicket;
        List<Holder> ahead = new ArrayList<>();
        for (Iterator<Holder> line = waiting.iterator(); line.hasNext(); ) {
            Holder next = line.next();
            if (inside.stream().noneMatch(next::excludes) && ahead.stream().noneMatch(next::excludes)) {
                line.remove();
                admit(next, after);
            } else if (inside.stream()
                    .noneMatch(
                            holder -> next.excludes(holder) && (holder.ticket > earlierTurns || holder.isOrphan()))) {
                ahead.add(next);
            }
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
        waits.countTimeout();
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
        final TableSet tables;

        final CompletableFuture<Lease> result = new CompletableFuture<>();
        long since = System.nanoTime();
        long ticket;
        boolean broken;
        boolean enteredAtOnce;

        Holder(@Nullable String transaction, TableSet tables) {
            this.tables = tables;
            this.transaction = transaction;
        }

        boolean commits() {
            return transaction != null;
        }

        boolean excludes(Holder other) {
            return commits() != other.commits() && tables.overlaps(other.tables);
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
