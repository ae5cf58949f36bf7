package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Selection;
import dev.neki.planner.footprint.ReachedCode;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.engine.catalog.ChangeScope;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.schema.SchemaReader.Reading;
import dev.neki.topology.ShardId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes a transaction's commit start a new epoch on every shard. The sidecars hear of it before it takes any lock.
 *
 * <p>It also keeps the catalog as the transaction last read it. While neither this transaction nor another changes
 * anything, that serves the next statement, and after the commit it serves all sessions.
 */
public final class SchemaChange implements TransactionHook {
    private static final String ADVANCE = "SELECT __neki.advance_epoch($1, $2)";

    /**
     * Also tells what this transaction had written by then, and whether the epoch that it replaces is {@code $3}. The
     * statement's snapshot shows the row of {@code __neki.epoch} from before the call, which bears this transaction's
     * ID as its deleter unless another has replaced it first.
     */
    private static final String ADVANCE_FIRST = """
            SELECT %s, __neki.advance_epoch($1, $2), __neki.moves(),
                (SELECT xmax OPERATOR(pg_catalog.=) pg_catalog.xid(pg_catalog.pg_current_xact_id())
                    AND pg_catalog.strpos(prosrc, pg_catalog.quote_literal($3::pg_catalog.text)) OPERATOR(pg_catalog.>) 0
                FROM pg_catalog.pg_proc
                WHERE oid OPERATOR(pg_catalog.=) '__neki.epoch'::pg_catalog.regproc::pg_catalog.oid)""".formatted(SchemaVersion.OWN_WRITES);

    /** A snapshot that misses another transaction's epoch goes on showing the row from before that. */
    private static final String OLDER_EPOCH_IN_SNAPSHOT = """
            SELECT 1 FROM pg_catalog.pg_proc
            WHERE oid OPERATOR(pg_catalog.=) '__neki.epoch'::pg_catalog.regproc::pg_catalog.oid
                AND pg_catalog.strpos(prosrc, pg_catalog.quote_literal(__neki.epoch())) OPERATOR(pg_catalog.=) 0""";

    /** Up to so many relations, comparing them all costs little, and also finds what was changed without the router. */
    private static final int SMALL_CATALOG = 50;

    private final DatabaseSchema database;
    private final Schema before;
    private final List<ShardId> members;
    private final Sidecars sidecars;
    private final Shards shards;
    private Sidecars.Leases announcement;
    private long epoch;
    private boolean ended;
    private @Nullable Reading lastRead;
    private @Nullable SqlRunner authorsConnection;
    private @Nullable ChangeScope scope;
    private boolean hasOrdinaryAuthor;
    private boolean followsBefore;

    /** Takes the schema that the change starts from, and the shards that are to get the epoch. */
    public SchemaChange(
            DatabaseSchema database, Schema before, List<ShardId> members, Sidecars sidecars, Shards shards) {
        this.database = database;
        this.before = before;
        this.members = members;
        this.sidecars = sidecars;
        this.shards = shards;
        this.scope = mayHaveScope(before) ? ChangeScope.LOCKED : null;
        this.announcement = announce();
    }

    private Sidecars.Leases announce() {
        return sidecars.lease(members, sidecar -> sidecar.announceEpochChange(database.name()));
    }

    /**
     * A sidecar in another process loses the announcement with its connection, and then lets statements of the old epoch wait
     * unchecked behind this change's locks. Only giving a lease back tells whether it was held throughout, so a new one overlaps it.
     */
    private void confirmAnnouncement() {
        if (members.stream().noneMatch(shard -> sidecars.of(shard).isShared())) {
            return;
        }
        Sidecars.Leases first = announcement;
        announcement = announce();
        if (!first.release()) {
            throw Diagnostic.error(
                            SqlState.SERIALIZATION_FAILURE,
                            "the connection to a sidecar was lost during this change of the schema")
                    .withHint("The transaction might succeed if retried.")
                    .toException();
        }
    }

    /**
     * Takes note of a role that changes the schema. Unless it is a superuser, the commit applies the {@link UnseenCodeRule}
     * once more, through the transaction's connection to the authoritative shard.
     */
    void noteAuthor(String role, SqlRunner connection) {
        authorsConnection = connection;
        hasOrdinaryAuthor |= !before.catalog().isSuperuser(role);
    }

    /**
     * Event triggers may change anything, and the committed catalog lacks a session's temporary objects. On a single shard it also
     * lacks what functions have made, since their DDL runs there unseen.
     */
    private static boolean mayHaveScope(Schema before) {
        Catalog catalog = before.catalog();
        return !before.uncommitted()
                && before.topology().shards().size() > 1
                && catalog.userObjects().relations().stream()
                                .filter(relation -> !relation.schema().equals(Placements.INTERNAL_SCHEMA))
                                .limit(SMALL_CATALOG + 1)
                                .count()
                        > SMALL_CATALOG
                && Selection.USERS_FUNCTIONS.in(catalog).stream()
                        .noneMatch(function ->
                                catalog.type(function.result()).name().equals("event_trigger"));
    }

    /** Takes note of what a statement changes, or with null that it may be anything. */
    void noteScope(@Nullable ChangeScope more) {
        scope = scope == null || more == null ? null : scope.and(more);
    }

    /** Returns the schema as the transaction's connection to the authoritative shard sees it now. */
    public Schema read(SqlRunner connection) {
        Reading reading = database.readThrough(connection, lastRead, ended ? null : scope);
        lastRead = ended ? null : reading;
        return database.reader().schemaOf(reading, true);
    }

    @Override
    public void afterRollbackToSavepoint() {
        lastRead = null;
    }

    @Override
    public void beforeCommit() {
        if (scope != null && authorsConnection != null) {
            // Whoever read the catalog after the commit would have to compare all of it.
            lastRead = database.readThrough(authorsConnection, lastRead, scope);
        }
        ShardId first = before.topology().authoritativeShard();
        SchemaVersion read = lastRead == null ? null : lastRead.version();
        String epochRead = read == null ? null : Long.toString(read.epoch());
        List<@Nullable String> started =
                shards.run(call(first, ADVANCE_FIRST, null, epochRead)).text().getFirst();
        String ownWrites = started.get(0);
        String next = requireNonNull(started.get(1));
        String moves = started.get(2);
        boolean followsEpochRead = "t".equals(started.get(3));
        followsBefore = followsEpochRead && read != null && read.epoch() == before.epoch();
        if (read == null || ownWrites == null || !ownWrites.equals(read.ownWrites()) || !followsEpochRead) {
            lastRead = null;
        }
        if (!Long.toString(before.moves()).equals(moves)
                && !database.committedShards().equals(before.topology().shards())) {
            database.heardOf(before.epoch() + 1);
            throw Diagnostic.error(
                            SqlState.SERIALIZATION_FAILURE,
                            "shards have joined or left during this change of the schema")
                    .withHint("The transaction might succeed if retried.")
                    .toException();
        }
        if (hasOrdinaryAuthor) {
            checkUnseenCode(requireNonNull(authorsConnection));
        }
        List<ShardCall> others = members.stream()
                .filter(shard -> !shard.equals(first))
                .map(shard -> call(shard, ADVANCE, next))
                .toList();
        shards.runAll(others);
        epoch = Long.parseLong(next);
    }

    @Override
    public void lastBeforeCommit() {
        if (authorsConnection != null && members.size() > 1) {
            outwaitOutdatedStatements(authorsConnection);
        }
        confirmAnnouncement();
    }

    /** The schema that this change replaces may be later than the one that it started from. */
    private void outwaitOutdatedStatements(SqlRunner connection) {
        Schema replaced = followsBefore ? before : requireNonNullElse(database.currentUnlessBlocked(), before);
        if (ReachedCode.hasRoutines(replaced.catalog())) {
            Reading reading = lastRead == null ? database.readThrough(connection, null, null) : lastRead;
            OutdatedStatements.outwait(replaced, database.reader().schemaOf(reading, true), shards, sidecars);
        }
    }

    /** Two changes that each pass may fail together. This one now holds the lock that any other needs to commit. */
    private void checkUnseenCode(SqlRunner connection) {
        Reading reading = lastRead;
        if (reading == null) {
            if (!connection.rows(OLDER_EPOCH_IN_SNAPSHOT).isEmpty()) {
                throw Diagnostic.error(
                                SqlState.SERIALIZATION_FAILURE,
                                "could not serialize access due to a concurrent change of the schema")
                        .withHint("The transaction might succeed if retried.")
                        .toException();
            }
            reading = database.readThrough(connection, null, null);
        }
        UnseenCodeRule.checkChange(before, database.reader().schemaOf(reading, true));
    }

    @Override
    public void afterEnd(boolean committed) {
        if (committed) {
            if (lastRead != null) {
                database.reader().committed(epoch, lastRead);
            }
            database.heardOf(epoch);
        }
        ended = true;
        lastRead = null;
        announcement.release();
    }

    private static ShardCall call(ShardId shard, String sql, @Nullable String... arguments) {
        return ShardCall.write(shard, sql, Bindings.withPermit(arguments))
                .with(Trait.SECRET)
                .with(Trait.ANY_EPOCH)
                .with(Trait.ONCE);
    }
}
