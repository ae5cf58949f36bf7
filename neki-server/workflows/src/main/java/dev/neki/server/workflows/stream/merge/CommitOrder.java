package dev.neki.server.workflows.stream.merge;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.workflows.stream.slot.ServerSlots;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;

/**
 * Joins the shards' parts into transactions, and puts those into one order. It depends on nothing but the logs, so every router
 * finds the same.
 *
 * <p>A transaction follows each that was done on one of its shards before it was ready there. That covers all pairs of which one
 * has waited for the other's locks or has read its rows. There is no cycle, since the first of such a pair was also the first to
 * be decided.
 *
 * <p>Of the transactions that wait for none, that with the earliest stamp comes next. So one that had committed before another
 * was stamped comes first, on whatever shards they are: it and all that it waits for have earlier stamps.
 */
final class CommitOrder {
    private final Map<Part, Joined> transactions = new HashMap<>();
    private final Map<ShardLog, Progress> shards = new HashMap<>();
    private final PriorityQueue<Joined> free = new PriorityQueue<>(
            Comparator.comparingLong(Joined::time).thenComparingInt(transaction -> transaction.number));

    private static final class Joined {
        final int number;
        final List<Part> parts = new ArrayList<>(1);
        int waitingParts;
        boolean placed;

        Joined(int number) {
            this.number = number;
        }

        long time() {
            return parts.getFirst().log.timeOf(parts.getFirst());
        }
    }

    /** The parts of one shard that are not placed, and those that are not yet known to wait for none of them. */
    private record Progress(Queue<Part> byDone, Queue<Part> byReady) {}

    private CommitOrder(List<Part> parts) {
        Map<String, Joined> byKey = new HashMap<>();
        for (Part part : parts) {
            int number = transactions.size();
            Joined transaction =
                    part.key == null ? new Joined(number) : byKey.computeIfAbsent(part.key, key -> new Joined(number));
            transaction.parts.add(part.decides ? 0 : transaction.parts.size(), part);
            transaction.waitingParts++;
            transactions.put(part, transaction);
            shards.computeIfAbsent(part.log, log -> new Progress(new ArrayDeque<>(), new ArrayDeque<>()))
                    .byDone()
                    .add(part);
        }
        parts.stream()
                .sorted(Comparator.comparingLong(part -> part.ready))
                .forEach(part -> requireNonNull(shards.get(part.log)).byReady().add(part));
    }

    /**
     * Returns the parts of each transaction, with the one that has committed it first.
     *
     * @param parts those that one cut is the first to show, shard by shard, and for each in the order of their commits
     */
    static List<List<Part>> of(List<Part> parts) {
        return new CommitOrder(parts).place();
    }

    private List<List<Part>> place() {
        List<List<Part>> order = new ArrayList<>();
        shards.values().forEach(this::release);
        for (Joined next = free.poll(); next != null; next = free.poll()) {
            requireDecision(next.parts);
            next.placed = true;
            order.add(next.parts);
            next.parts.forEach(part -> release(requireNonNull(shards.get(part.log))));
        }
        if (!shards.values().stream().allMatch(shard -> shard.byDone().isEmpty())) {
            throw new PostgresException("XX001", "the shards' logs fit no one order of their transactions");
        }
        return order;
    }

    private void release(Progress shard) {
        while (!shard.byDone().isEmpty() && transactionOf(shard.byDone().element()).placed) {
            shard.byDone().remove();
        }
        while (!shard.byReady().isEmpty()
                && shard.byReady().element().ready <= shard.byDone().element().done) {
            Joined transaction = transactionOf(shard.byReady().remove());
            if (--transaction.waitingParts == 0) {
                free.add(transaction);
            }
        }
    }

    private Joined transactionOf(Part part) {
        return requireNonNull(transactions.get(part));
    }

    /** Without the decision, the deciding shard's changes would pass for a transaction of their own. */
    private static void requireDecision(List<Part> parts) {
        Part first = parts.getFirst();
        if (first.key != null && !first.decides && parts.stream().anyMatch(part -> part.changes > 0)) {
            throw Diagnostic.error(
                            "XX001",
                            "a transaction has committed on " + first.log.shard() + ", but no log has its decision")
                    .withHint("It was ended by hand, or the publication " + ServerSlots.PUBLICATION
                            + " has been changed. Create the slot again.")
                    .toException();
        }
    }
}
