package dev.neki.sidecar.local;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Values;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.pool.Pool;
import io.netty.channel.EventLoop;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * The sidecar's own queries. They have a separate pool, because sessions that hold the other pools' connections wait
 * for them.
 */
final class ServerQueries {
    /** Lists the routers' prepared transactions: name and database. */
    static final String PREPARED =
            "SELECT gid, database FROM pg_catalog.pg_prepared_xacts WHERE pg_catalog.starts_with(gid, '"
                    + Sidecar.TRANSACTION_PREFIX + "')";

    private static final String HAS_EPOCH = "SELECT pg_catalog.to_regprocedure('__neki.epoch()')";

    private static final String UNDER_WAY = """
            SELECT pid FROM pg_catalog.pg_stat_activity
            WHERE pid = ANY ($1::pg_catalog.int4[]) AND state = 'active'
              AND query_start < pg_catalog.clock_timestamp() - '50 ms'::pg_catalog.interval""";

    private final Pool pool;
    private final EventLoop loop;
    private final String maintenanceDatabase;

    ServerQueries(Pool pool, EventLoop loop, String maintenanceDatabase) {
        this.pool = pool;
        this.loop = loop;
        this.maintenanceDatabase = maintenanceDatabase;
    }

    CompletableFuture<Long> epoch(String database) {
        return query(database, HAS_EPOCH, Values.NONE)
                .thenCompose(function -> function.getFirst().isNull(0)
                        ? CompletableFuture.completedFuture(0L)
                        : query(database, "SELECT __neki.epoch()", Values.NONE)
                                .thenApply(rows -> Long.parseLong(first(rows.getFirst()))));
    }

    CompletableFuture<Set<String>> preparedTransactions() {
        return query(maintenanceDatabase, PREPARED, Values.NONE)
                .thenApply(rows -> rows.stream().map(ServerQueries::first).collect(Collectors.toSet()));
    }

    /** Tells whether all these backends have run their statements for long enough to have asked for their locks. */
    CompletableFuture<Boolean> areUnderWay(Collection<Integer> pids) {
        String array = pids.stream().map(String::valueOf).collect(Collectors.joining(",", "{", "}"));
        return query(maintenanceDatabase, UNDER_WAY, Values.ofText(array))
                .thenApply(rows -> rows.size() == pids.size());
    }

    /** Runs a statement that concerns the whole server. */
    CompletableFuture<List<Values>> onServer(String sql, Values parameters) {
        return query(maintenanceDatabase, sql, parameters);
    }

    static String first(Values row) {
        return Objects.requireNonNull(row.text(0));
    }

    /** Tries twice, as the connection may have died since it was last used. */
    private CompletableFuture<List<Values>> query(String database, String sql, Values parameters) {
        return queryOnce(database, sql, parameters).exceptionallyCompose(failure -> {
            Diagnostic cause = Failures.of(failure);
            boolean lost = cause.sqlState().startsWith("08") || cause.sqlState().startsWith("57P");
            return lost ? queryOnce(database, sql, parameters) : CompletableFuture.failedFuture(failure);
        });
    }

    private CompletableFuture<List<Values>> queryOnce(String database, String sql, Values parameters) {
        return pool.borrow(new Login.Internal(database), Settings.NONE, loop, 0, false)
                .thenComposeAsync(
                        slot -> slot.connection()
                                .query(batch -> batch.run(sql, parameters).sync())
                                .whenComplete((rows, failure) -> pool.giveBack(slot)),
                        loop);
    }
}
