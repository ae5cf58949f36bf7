package dev.neki.server.coordinator.commit;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.connection.ParallelShardTask;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finishes the two-phase commits that a router has left prepared, and deletes the decision records that are no longer
 * needed.
 *
 * <p>Any number of routers may do this at any time. To learn an outcome, recovery tries to insert "aborted" under the
 * transaction's key on the deciding shard. The insert waits for a decision that is not committed yet, and makes a
 * decision that comes later fail.
 */
public final class CommitRecovery {
    private static final Duration DEFAULT_RETENTION = Duration.ofSeconds(30);

    private static final Logger LOG = LoggerFactory.getLogger(CommitRecovery.class);

    private static final String PREPARED = "SELECT gid, database FROM pg_catalog.pg_prepared_xacts"
            + " WHERE prepared <= pg_catalog.clock_timestamp() - $1::pg_catalog.interval";

    /**
     * Deletes old decisions. An abort is kept while an older transaction is open, which might still try to commit under
     * that key.
     */
    private static final String DELETE_DECISIONS = """
            DELETE FROM __neki.decisions
            WHERE key <> ALL ($1::pg_catalog.text[])
              AND pg_catalog.pg_visible_in_snapshot(writer, $2::pg_catalog.pg_snapshot)
              AND decided_at < pg_catalog.clock_timestamp() - $3::pg_catalog.interval
              AND (committed OR decided_at < (SELECT pg_catalog.min(xact_start) FROM pg_catalog.pg_stat_activity))""";

    /**
     * Waits until the synchronous standbys have replayed the ends of prepared transactions. Otherwise a standby that is
     * promoted could still have one prepared, after its decision has been deleted.
     */
    private static final String AWAIT_STANDBYS =
            "SELECT __neki.make_durable(), pg_catalog.pg_logical_emit_message(true, 'neki', '')"
                    + " WHERE pg_catalog.current_setting('synchronous_standby_names') <> ''";

    private final ParallelShardTask scan = new ParallelShardTask("list the prepared transactions");
    private final InternalSql sql;
    private final String maintenanceDatabase;
    private final Duration retention;
    private final Set<TransactionName> inProgress = ConcurrentHashMap.newKeySet();

    private record Prepared(TransactionName name, String database) {}

    public CommitRecovery(InternalSql sql, String maintenanceDatabase) {
        this(sql, maintenanceDatabase, DEFAULT_RETENTION);
    }

    /** Makes one that keeps each decision for at least this long. All routers must use the same time. */
    public CommitRecovery(InternalSql sql, String maintenanceDatabase, Duration retention) {
        this.retention = retention;
        this.sql = sql;
        this.maintenanceDatabase = maintenanceDatabase;
    }

    /** Returns how long a decision is kept at least, so that a router that has lost a commit's reply can look it up. */
    Duration retention() {
        return retention;
    }

    /** Returns the commits that this router is working on, which recovery leaves alone. */
    Set<TransactionName> inProgress() {
        return inProgress;
    }

    /** Ends every transaction that has been prepared for this long, as far as the shards can be reached. */
    public void recover(Duration age) {
        scan.gather(sql.shards(), shard -> {
            List<Prepared> found = prepared(shard, age);
            found.forEach(prepared -> recover(shard, prepared));
            return found;
        });
    }

    private void recover(ShardId shard, Prepared prepared) {
        if (inProgress.contains(prepared.name())) {
            return;
        }
        try {
            boolean committed = settle(prepared.database(), prepared.name());
            finish(shard, prepared.database(), prepared.name(), committed);
            LOG.info("{} {} on {}", committed ? "committed" : "rolled back", prepared.name(), shard);
        } catch (PostgresException undecided) {
            LOG.warn("cannot yet end {} on {}: {}", prepared.name(), shard, undecided.getMessage());
        }
    }

    /** Returns whether a transaction has committed. If it has not, this records an abort, so that it never can. */
    boolean settle(String database, TransactionName name) {
        return sql.query(name.decider(), database, "SELECT __neki.settle($1)", Bindings.ofText(name.key()))
                .value()
                .equals("t");
    }

    /** Records the decision to commit in a separate transaction, for a deciding shard whose own is READ ONLY. */
    void decide(String database, TransactionName name, String token) {
        sql.query(name.decider(), database, "SELECT pg_neki.decide($1)", Bindings.ofText(token));
    }

    /** Ends a prepared transaction, unless somebody else already has. */
    void finish(ShardId shard, String database, TransactionName name, boolean commit) {
        try {
            sql.script(shard, database, (commit ? "COMMIT" : "ROLLBACK") + " PREPARED " + name.literal());
        } catch (PostgresException failure) {
            if (!failure.sqlState().equals(SqlState.UNDEFINED_OBJECT)) {
                throw failure;
            }
        }
    }

    /** Removes, from the shards that have a database, its decisions whose transactions have ended on every shard. */
    public void forgetDecisions(String database, List<ShardId> shards) {
        // The snapshots come first, and only decisions that are visible in them are deleted. A later decision may
        // belong to a transaction that was prepared after we listed the prepared ones.
        List<String> snapshots = shards.stream()
                .map(shard -> sql.script(shard, database, "SELECT pg_catalog.pg_current_snapshot()")
                        .value())
                .toList();
        List<String> needed = sql.shards().stream()
                .flatMap(shard -> prepared(shard, Duration.ZERO).stream())
                .map(prepared -> prepared.name().key())
                .toList();
        shards.forEach(shard -> sql.script(shard, database, AWAIT_STANDBYS));
        String keys = "{" + String.join(",", needed) + "}";
        for (int index = 0; index < snapshots.size(); index++) {
            Bindings bindings = Bindings.ofText(keys, snapshots.get(index), retention.toString());
            sql.query(shards.get(index), database, DELETE_DECISIONS, bindings);
        }
    }

    private List<Prepared> prepared(ShardId shard, Duration age) {
        List<Prepared> found = new ArrayList<>();
        Bindings bindings = Bindings.ofText(age.toString());
        for (List<@Nullable String> row :
                sql.query(shard, maintenanceDatabase, PREPARED, bindings).text()) {
            TransactionName.parse(requireNonNull(row.get(0)))
                    .ifPresent(name -> found.add(new Prepared(name, requireNonNull(row.get(1)))));
        }
        return found;
    }
}
