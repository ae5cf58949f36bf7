package dev.neki.server.engine.schema;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.catalog.ChangeScope;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.ObjectOids;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionalState;
import dev.neki.topology.ShardId;
import dev.neki.topology.TableName;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The schema as one session sees it: the shared one, unless the session has uncommitted DDL or temporary objects. */
public final class SessionSchema implements TransactionalState {
    private final SessionShards session;
    private final DatabaseSchema shared;
    private final Transaction transaction;
    private final PlannedObjects planned = new PlannedObjects();
    private @Nullable Schema own;
    private @Nullable SchemaChange change;
    private long moves;
    private boolean changing;
    private boolean temporary;

    public SessionSchema(DatabaseSchema shared, SessionShards session) {
        this.session = session;
        this.shared = shared;
        this.transaction = session.transaction();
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
    public Schema getWithoutSnapshot() {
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
    public void requireSnapshotFits(Schema schema) {
        if (schema.moves() == moves) {
            return;
        }
        if (transaction.joinedShards().stream()
                .anyMatch(shard -> !ownConnection(shard)
                        .rows("SELECT __neki.snapshot_shows_moves()")
                        .equals(List.of(List.of("t"))))) {
            throw rowsHaveMoved();
        }
        moves = schema.moves();
    }

    /** Returns the error of a read whose snapshot is older than the placement of its rows. */
    public static PostgresException rowsHaveMoved() {
        return Diagnostic.error(
                        SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent resharding")
                .withHint("The transaction might succeed if retried.")
                .toException();
    }

    private Schema read() {
        Schema schema = atHand();
        if (schema != null) {
            return schema;
        }
        if (!changing && !temporary) {
            schema = transaction.isPristine() ? transaction.cancelably(shared::get) : shared.getUnlessBlocked();
            if (schema != null) {
                return schema;
            }
            // The shared read may be waiting for a table that this very transaction has locked.
            changing = true;
        }
        SqlRunner connection = ownConnection(session.authoritative());
        Schema read = change == null ? shared.loadThrough(connection) : change.read(connection);
        if (change != null) {
            // Every statement that changes the topology reads it back, and so fails here before anything commits.
            shared.requireRoomFor(read.topology());
        }
        own = read;
        return read;
    }

    /** Takes note that a shard has rejected a request as stale, because it has reached this epoch. */
    public void heardOf(long epoch) {
        shared.heardOf(epoch);
    }

    /** Takes note of the tables that a statement is about to use, or with null that it may use any. */
    public void notePlan(Frame frame, Schema schema, @Nullable Set<TableName> tables) {
        Schema committed = schema.uncommitted() ? shared.cached() : schema;
        planned.add(
                frame, schema, committed != null && committed.epoch() == schema.epoch() ? committed : schema, tables);
    }

    /** Takes note that such a statement will do nothing more. */
    public void noteEnd(Frame frame) {
        planned.remove(frame);
    }

    /** Returns a later epoch in which the transaction's plans from an earlier one still hold. Any thread may call it. */
    public OptionalLong renewEpoch(long epoch, long ofShard) {
        shared.heardOf(ofShard);
        Schema latest = shared.getUnlessBlocked();
        return latest != null && latest.epoch() >= ofShard && planned.holdIn(epoch, latest)
                ? OptionalLong.of(latest.epoch())
                : OptionalLong.empty();
    }

    /** Returns the committed schema, which all sessions of the database share. */
    public DatabaseSchema shared() {
        return shared;
    }

    /** Whether the schema that the session has last planned with has any publication. It never blocks. */
    public boolean hasPublications() {
        return shared.hasPublications()
                || (own != null && own.catalog().database().hasPublications());
    }

    /** Whether the transaction has run DDL. */
    public boolean isChanging() {
        return changing;
    }

    /** Whether the session may have temporary objects. */
    public boolean hasTemporary() {
        return temporary;
    }

    /**
     * Plans the transaction from its own catalog from now on, and has its commit start a new epoch on every shard.
     *
     * @param scope null if the change may be to anything
     */
    public void beginChange(String role, @Nullable ChangeScope scope) {
        change = transaction.hook(SchemaChange.class, () -> {
            Schema before = get();
            return new SchemaChange(
                    shared,
                    before,
                    before.topology().shards(),
                    session.coordinator().sidecars(),
                    session.ownCalls());
        });
        change.noteAuthor(role, ownConnection(session.authoritative()));
        change.noteScope(scope);
        changing = true;
        own = null;
    }

    /** Takes note that the transaction's change may be to anything, whatever its statements are. */
    public void widenChange() {
        if (change != null) {
            change.noteScope(null);
        }
    }

    /** Pins the connection to the authoritative shard, and plans the session from the catalog that it sees there. */
    public void beginTemporaryChange() {
        transaction.pin(session.authoritative(), true);
        widenChange();
        temporary = true;
        changing = true;
        own = null;
    }

    /** Takes note that the session has no temporary objects left. */
    public void dropTemporary() {
        temporary = false;
        own = null;
    }

    /** Forgets what the transaction's own DDL may have changed, or a rollback undone. */
    public void invalidate() {
        if (changing) {
            own = null;
        }
    }

    @Override
    public Mark mark() {
        return this::invalidate;
    }

    @Override
    public void afterRestart() {
        afterEnd(false);
    }

    @Override
    public void afterEnd(boolean committed) {
        invalidate();
        planned.clear();
        change = null;
        changing = false;
    }

    /** Returns the shards that know all that the session can name. Only the authoritative one has its temporary objects. */
    public List<ShardId> shardsThatKnowAllNames() {
        Schema schema = shared.cached();
        return schema == null || temporary || transaction.joinedShards().contains(session.authoritative())
                ? List.of(session.authoritative())
                : schema.topology().shards();
    }

    /** Returns the mapping between the OIDs that clients see and the other shards' own. */
    public ObjectOids objects(Schema schema) {
        return new ShardObjects(
                schema,
                shard -> schema.uncommitted()
                        ? ownConnection(shard)
                        : sql -> session.internalSql()
                                .script(shard, schema.database(), sql)
                                .text());
    }

    private SqlRunner ownConnection(ShardId shard) {
        return new TransactionConnection(transaction, shard);
    }
}
