package dev.neki.server.workflows.reshard;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.transaction.Characteristics.Isolation;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoopGroup;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One database on a set of servers, where a workflow works as a superuser. */
record Site(Coordinator coordinator, EventLoopGroup loops, String database, Interruptions interruptions) {
    static Site of(Cluster cluster, String database, Interruptions interruptions) {
        return new Site(cluster.coordinator(), cluster.loops(), database, interruptions);
    }

    Work begin() {
        return new Work(this, Isolation.READ_COMMITTED);
    }

    /** Begins a transaction whose snapshots on these shards show each other transaction whole or not at all. */
    Work snapshot(List<ShardId> shards) {
        Work work = new Work(this, Isolation.REPEATABLE_READ);
        try {
            work.shards().holdSnapshot(shards);
            return work;
        } catch (RuntimeException failure) {
            work.close();
            throw failure;
        }
    }

    /** Runs work in a transaction, and commits it. */
    void commit(Consumer<Work> body) {
        try (Work work = begin()) {
            body.accept(work);
            work.commit();
        }
    }

    /** Runs a statement on each shard at once, as a transaction of its own there. */
    Map<ShardId, List<List<String>>> each(List<ShardId> shards, String sql, Object... arguments) {
        try (Work work = begin()) {
            return work.call(
                    shards,
                    shard -> ShardCall.read(shard, sql, Work.bind(arguments)).with(Trait.STANDALONE));
        }
    }

    List<List<String>> rows(ShardId shard, String sql, Object... arguments) {
        return requireNonNull(each(List.of(shard), sql, arguments).get(shard));
    }

    /** Returns the first column of a query's rows. */
    List<String> column(ShardId shard, String sql, Object... arguments) {
        return rows(shard, sql, arguments).stream().map(List::getFirst).toList();
    }
}
