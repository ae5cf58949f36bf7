package dev.neki.server.engine.statement;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.execution.Schema;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.engine.schema.SchemaChange;
import dev.neki.server.engine.schema.ShardTypes;
import dev.neki.server.engine.schema.TransactionConnection;
import dev.neki.topology.ShardId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The schema as one session sees it: the shared one, unless the session has uncommitted DDL or temporary objects. */
public final class SessionSchema {
    private final Services services;
    private final DatabaseSchema shared;
    private final Transaction transaction;
    private @Nullable Schema own;
    private @Nullable SchemaChange change;
    private long moves;
    private boolean changing;
    private boolean temporary;

    SessionSchema(Services services, String database, Transaction transaction) {
        this.services = services;
        this.shared = services.schemas().of(database);
        this.transaction = transaction;
    }

    /** Returns the schema if that takes no I/O. */
    public @Nullable Schema cached() {
        Schema schema = atHand();
        return schema == null || schema.moves() != moves || (shared.isHeld() && transaction.isEmpty()) ? null : schema;
    }

    private @Nullable Schema atHand() {
        if (!changing && !temporary) {
            return shared.cached();
        }
        Schema known = own;
        return known != null && known.epoch() >= shared.latestEpoch() ? known : null;
    }

    /** Returns the schema, or the shared one in place of reading its own, which would take a snapshot. */
    Schema getWithoutSnapshot() {
        if (cached() != null) {
            return get();
        }
        Schema schema = shared.cached() == null && temporary && !transaction.hasQueried()
                ? shared.getUnlessBlocked()
                : shared.cached();
        return schema == null ? get() : schema;
    }

    /** Returns the schema, reading it if need be. */
    public Schema get() {
        if (transaction.isEmpty()) {
            shared.awaitRelease();
        }
        Schema schema = read();
        if (!transaction.hasQueried()
                || !transaction.characteristics().isolation().hasTransactionSnapshot()) {
            moves = schema.moves();
        }
        return schema;
    }

    /** Throws if rows have moved since the transaction's snapshot, which would not show them in their new places. */
    void requireSnapshotFits(Schema schema) {
        if (schema.moves() == moves) {
            return;
        }
        if (transaction.joinedShards().stream()
                .anyMatch(shard -> !ownConnection(shard)
                        .rows("SELECT __neki.snapshot_shows_moves()")
                        .equals(List.of(List.of("t"))))) {
            throw Diagnostic.error(
                            SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent resharding")
                    .withHint("The transaction might succeed if retried.")
                    .toException();
        }
        moves = schema.moves();
    }

    private Schema read() {
        Schema schema = atHand();
        if (schema != null) {
            return schema;
        }
        if (!changing && !temporary) {
            schema = transaction.isPristine() ? shared.get() : shared.getUnlessBlocked();
            if (schema != null) {
                return schema;
            }
            // The shared read may be waiting for a table that this very transaction has locked.
            changing = true;
        }
        SqlRunner connection = ownConnection(services.coordinator().authoritative());
        own = change == null ? shared.loadThrough(connection) : change.read(connection);
        return own;
    }

    /** Takes note that a shard has turned a request back. */
    public void heardOf(long epoch) {
        shared.heardOf(epoch);
    }

    DatabaseSchema shared() {
        return shared;
    }

    /** Whether the session may have temporary objects. */
    boolean hasTemporary() {
        return temporary;
    }

    void beginChange() {
        change = transaction.hook(SchemaChange.class, () -> {
            Schema before = get();
            return new SchemaChange(
                    shared,
                    before,
                    before.topology().shards(),
                    services.coordinator().sidecars(),
                    shards());
        });
        changing = true;
        own = null;
    }

    void beginTemporaryChange() {
        transaction.pin(services.coordinator().authoritative(), true);
        temporary = true;
        changing = true;
        own = null;
    }

    void dropTemporary() {
        temporary = false;
        own = null;
    }

    /** Forgets what the transaction's own DDL may have changed, or a rollback undone. */
    void invalidate() {
        if (changing) {
            own = null;
        }
    }

    void endTransaction() {
        invalidate();
        change = null;
        changing = false;
    }

    TypeOids types(Schema schema) {
        return new ShardTypes(
                schema,
                shard -> schema.uncommitted()
                        ? ownConnection(shard)
                        : sql -> services.internalSql()
                                .script(shard, schema.database(), sql)
                                .text());
    }

    private SqlRunner ownConnection(ShardId shard) {
        return new TransactionConnection(transaction, shard);
    }

    private Shards shards() {
        return new StatementShards(transaction, StatementScope.UNPLANNED);
    }
}
