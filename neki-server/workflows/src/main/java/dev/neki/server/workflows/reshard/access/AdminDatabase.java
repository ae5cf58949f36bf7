package dev.neki.server.workflows.reshard.access;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoopGroup;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A workflow's access to one database, on the cluster's shards or on an import's source server.
 *
 * @param superuser whether its role is one, which only on an import's source it may not be
 */
public record AdminDatabase(
        Coordinator coordinator,
        EventLoopGroup loops,
        String database,
        Interruptions interruptions,
        boolean superuser) {
    /** The name under which an import's source server is addressed, as if it were a shard. */
    public static final ShardId IMPORT_SOURCE = new ShardId("the source");

    public static AdminDatabase of(Cluster cluster, String database, Interruptions interruptions) {
        return new AdminDatabase(cluster.coordinator(), cluster.loops(), database, interruptions, true);
    }

    public boolean isImportSource() {
        return coordinator.authoritative().equals(IMPORT_SOURCE);
    }

    public AdminTransaction begin() {
        return new AdminTransaction(this, Isolation.READ_COMMITTED);
    }

    /**
     * Begins a REPEATABLE READ transaction whose snapshots on these shards are consistent: a transaction that spans
     * shards is visible on all of them or on none.
     */
    public AdminTransaction snapshot(List<ShardId> shards) {
        AdminTransaction transaction = new AdminTransaction(this, Isolation.REPEATABLE_READ);
        try {
            transaction.shards().holdSnapshot(shards);
            return transaction;
        } catch (RuntimeException failure) {
            transaction.close();
            throw failure;
        }
    }

    /** Runs work in a transaction, and commits it. */
    public void commit(Consumer<AdminTransaction> body) {
        try (AdminTransaction transaction = begin()) {
            body.accept(transaction);
            transaction.commit();
        }
    }

    /** Returns what runs each script on one shard as a transaction of its own. */
    public SqlRunner scripts(ShardId shard) {
        return sql -> {
            try (AdminTransaction transaction = begin()) {
                List<List<@Nullable String>> rows = transaction.scripts(shard).rows(sql);
                transaction.commit();
                return rows;
            }
        };
    }

    /** Runs a statement on each shard at once, as a transaction of its own there. */
    public Map<ShardId, List<List<String>>> each(List<ShardId> shards, String sql, Object... arguments) {
        try (AdminTransaction transaction = begin()) {
            return transaction.call(
                    shards,
                    shard -> ShardCall.read(shard, sql, AdminTransaction.bind(arguments))
                            .with(Trait.STANDALONE));
        }
    }

    public List<List<String>> rows(ShardId shard, String sql, Object... arguments) {
        return requireNonNull(each(List.of(shard), sql, arguments).get(shard));
    }

    /** Returns the first column of a query's rows. */
    public List<String> column(ShardId shard, String sql, Object... arguments) {
        return rows(shard, sql, arguments).stream().map(List::getFirst).toList();
    }
}
