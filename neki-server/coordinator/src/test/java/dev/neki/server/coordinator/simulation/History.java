package dev.neki.server.coordinator.simulation;

import dev.neki.sidecar.TableSet;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/** What the sessions have done and been told, checked against the guarantees in docs/transactions.md. Any thread may add to it. */
final class History {
    private final AtomicLong clock = new AtomicLong();
    private final Queue<Write> writes = new ConcurrentLinkedQueue<>();
    private final Queue<Read> reads = new ConcurrentLinkedQueue<>();

    enum Outcome {
        COMMITTED,
        ROLLED_BACK,
        UNKNOWN
    }

    /** A transaction that has run one statement, by which it is known, on each of its shards. */
    record Write(String sql, TableSet table, Set<ShardId> shards, long commitSent, long ended, Outcome outcome) {}

    /** One snapshot: the statements of the transactions that it shows on each shard that was read. */
    record Read(TableSet tables, Map<ShardId, Set<String>> seen, long began, long ended) {
        boolean sees(Write write) {
            return tables.overlaps(write.table())
                    && seen.values().stream().anyMatch(statements -> statements.contains(write.sql()));
        }

        boolean misses(Write write) {
            return tables.overlaps(write.table())
                    && write.shards().stream()
                            .anyMatch(shard ->
                                    seen.containsKey(shard) && !seen.get(shard).contains(write.sql()));
        }
    }

    long now() {
        return clock.incrementAndGet();
    }

    void add(Write write) {
        writes.add(write);
    }

    void add(Read read) {
        reads.add(read);
    }

    long commits() {
        return writes.stream()
                .filter(write -> write.outcome() == Outcome.COMMITTED)
                .count();
    }

    int reads() {
        return reads.size();
    }

    /** Returns the guarantees that were broken. It takes what the shards hold once recovery has ended. */
    List<String> violations(Map<ShardId, Set<String>> stored) {
        Read last = new Read(TableSet.ALL, stored, now(), now());
        List<String> found = new ArrayList<>();
        for (Write write : writes) {
            if (last.sees(write) && last.misses(write)) {
                found.add("not atomic: " + write);
            } else if (write.outcome() == Outcome.COMMITTED && !last.sees(write)) {
                found.add("not durable: " + write);
            } else if (write.outcome() == Outcome.ROLLED_BACK && last.sees(write)) {
                found.add("not honest: " + write);
            }
            long known = knownAt(write);
            for (Read read : reads) {
                if (read.sees(write) && (read.misses(write) || !last.sees(write))) {
                    found.add("not whole: " + write + " in " + read);
                } else if (read.misses(write) && known < read.began()) {
                    found.add("not monotonic: " + write + " in " + read);
                } else if (read.misses(write)
                        && writes.stream().anyMatch(later -> known < later.commitSent() && read.sees(later))) {
                    found.add("not ordered: " + write + " in " + read);
                }
            }
        }
        return found;
    }

    /** Returns when a client first knew that a transaction had committed, by its acknowledgement or by reading it. */
    private long knownAt(Write write) {
        long acknowledged = write.outcome() == Outcome.COMMITTED ? write.ended() : Long.MAX_VALUE;
        return reads.stream()
                .filter(read -> read.sees(write))
                .mapToLong(Read::ended)
                .reduce(acknowledged, Math::min);
    }
}
