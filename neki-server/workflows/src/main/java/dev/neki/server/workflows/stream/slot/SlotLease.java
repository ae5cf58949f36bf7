package dev.neki.server.workflows.stream.slot;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One session's right to use a slot. A thread renews it until it is closed, so the slot of a router that has died is free
 * again within seconds. Any thread may call it.
 */
public final class SlotLease implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SlotLease.class);
    private static final Duration RENEWAL = Duration.ofSeconds(3);

    private final SlotTable table;
    private final ReentrantLock lock = new ReentrantLock();
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile Slot slot;
    private volatile boolean lost;

    private SlotLease(SlotTable table, Slot slot) {
        this.table = table;
        this.slot = slot;
    }

    static SlotLease keep(SlotTable table, Slot slot) {
        SlotLease lease = new SlotLease(table, slot);
        Thread.ofVirtual().name("neki-slot-lease").start(lease::renewUntilClosed);
        return lease;
    }

    /** Returns the slot as it was last stored. It throws if another session has taken or dropped it. */
    public Slot slot() {
        if (lost) {
            throw new PostgresException(
                    SqlState.OBJECT_IN_USE, "replication slot \"" + slot.name() + "\" has been taken over or dropped");
        }
        return slot;
    }

    /** Returns the slot as it is stored now. */
    public Slot refresh() {
        store("");
        return slot();
    }

    /** Stores what the consumer has confirmed. */
    public void confirm(long position) {
        store("confirmed = $3", position);
    }

    /** Does the same for a position that has passed a new checkpoint. */
    public void confirm(long position, Slot.Checkpoint checkpoint) {
        store(
                "confirmed = $3, cut = $4, resume = resume || $5::jsonb, copies = $6",
                position,
                checkpoint.cut(),
                WorkflowJson.write(checkpoint.resume()),
                WorkflowJson.write(checkpoint.copies()));
    }

    /** Has the streams store no cut for some seconds, or until this new slot has the one from which it starts. */
    void reserveNextCut() {
        store("next_cut_until = clock_timestamp() + '10 s'");
    }

    /** Stores the publications that a stream is about to use. */
    public void use(Slot.Publications publications) {
        store("publications = $3", WorkflowJson.write(publications));
    }

    /** Stores the options that {@code ALTER_REPLICATION_SLOT} can change. */
    public void alter(boolean twoPhase, boolean failover) {
        store("two_phase = $3, failover = $4", twoPhase, failover);
    }

    /** Removes the slot, and ends the lease. What a server that is down has of it is left to {@link SlotUpkeep}. */
    public void drop() {
        end(() -> table.remove(slot));
        new ServerSlots(table.cluster()).dropAll(slot.nameOnServers());
    }

    /** Frees the slot. If that cannot be stored, the lease runs out by itself. */
    @Override
    public void close() {
        try {
            end(() -> table.release(slot));
        } catch (PostgresException unreachable) {
            LOG.debug("cannot release slot {}: {}", slot.name(), unreachable.getMessage());
        }
    }

    private void end(Runnable last) {
        lock.lock();
        try {
            if (closed.getCount() > 0) {
                closed.countDown();
                last.run();
            }
        } finally {
            lock.unlock();
        }
    }

    private void store(String assignments, Object... values) {
        lock.lock();
        try {
            if (closed.getCount() > 0) {
                Optional<Slot> stored = table.renew(slot, assignments, values);
                lost = stored.isEmpty();
                slot = stored.orElseGet(this::slot);
            }
        } finally {
            lock.unlock();
        }
    }

    private void renewUntilClosed() {
        while (!lost && !Uninterruptibles.awaitUninterruptibly(closed, RENEWAL)) {
            try {
                refresh();
            } catch (PostgresException failure) {
                LOG.debug("cannot renew the lease of slot {}: {}", slot.name(), failure.getMessage());
            }
        }
    }
}
