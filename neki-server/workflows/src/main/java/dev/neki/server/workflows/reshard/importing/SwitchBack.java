package dev.neki.server.workflows.reshard.importing;

import static dev.neki.server.workflows.reshard.access.Prerequisites.requireNone;
import static dev.neki.server.workflows.reshard.access.Prerequisites.unmet;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes an import's source, which has kept following the cluster, the database that takes writes again.
 *
 * <pre>
 * catch up | the cluster refuses writes | catch up | compare | copy sequences | the source takes writes | clean up
 * </pre>
 *
 * At no moment do both take writes. A run that is killed can be repeated.
 *
 * @param timeout for each wait
 * @param comparesRows whether every row is read on both sides, while neither takes writes
 */
public record SwitchBack(
        ReverseSubscription subscription, Duration timeout, boolean comparesRows, Consumer<String> progress) {
    /** The router refuses with 0A000 to replace the fence's function while a long statement may call it. */
    private static final List<String> BLOCKED = List.of(
            SqlState.LOCK_NOT_AVAILABLE,
            SqlState.DEADLOCK_DETECTED,
            SqlState.SERIALIZATION_FAILURE,
            SqlState.FEATURE_NOT_SUPPORTED);

    private static final Duration RETRY_PAUSE = Duration.ofMillis(200);

    /** Each table and sequence, its kind, the columns that are not generated, and their types. */
    private static final String RELATIONS = """
            SELECT format('%I.%I', nspname, relname), relkind,
                string_agg(quote_ident(attname), ', ' ORDER BY attname), string_agg(format_type(atttypid, atttypmod), ', ' ORDER BY attname)
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
            WHERE relkind IN ('r', 'p', 'S') AND nspname !~ '^(pg_|(information_schema|__neki|neki_back)$)'
            GROUP BY 1, 2 ORDER BY 1""";

    private static final String NOT_FOLLOWED = """
            SELECT format('the source does not follow table %s', c.oid::regclass),
                'Add it to the publication neki_back in the cluster, and use ALTER SUBSCRIPTION neki_back REFRESH PUBLICATION on the source.'
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema$)' AND pg_has_role(relowner, 'USAGE')
              AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e' AND relpersistence = 'u')
              AND NOT EXISTS (
                SELECT FROM pg_subscription_rel JOIN pg_subscription s ON s.oid = srsubid
                WHERE subname = 'neki_back' AND srrelid = c.oid AND srsubstate = 'r')""";

    private static final String LARGE_OBJECTS =
            "SELECT 'the cluster has large objects, which the source lacks', 'Store them as bytea.' FROM pg_largeobject_metadata LIMIT 1";

    public void run() {
        WriteFence cluster = WriteFence.ofCluster(subscription.router());
        WriteFence source = WriteFence.ofSource(subscription.source());
        if (source.isUp() && subscription.exists()) {
            handOver(cluster);
        } else if (source.isUp() || !cluster.isUp()) {
            throw unmet(
                    "the source is not following the cluster",
                    "It does after `neki reshard switch --keep-following`, until it takes writes again.");
        }
        retrying(source::lift);
        progress.accept("the source takes writes again, and the cluster refuses them");
        retrying(subscription::drop);
    }

    private void handOver(WriteFence cluster) {
        try {
            requireSameTables();
            progress.accept("waiting for the source to catch up");
            subscription.enable();
            subscription.awaitCaughtUp(timeout);
            retrying(cluster::raise);
            progress.accept("the cluster refuses writes");
            subscription.awaitCaughtUp(timeout);
            List<List<@Nullable String>> relations = requireSameTables();
            if (comparesRows) {
                progress.accept("comparing the rows");
                RowComparison comparison = new RowComparison(subscription.router(), subscription.source());
                relations.stream()
                        .filter(relation -> "r".equals(relation.get(1)))
                        .forEach(table -> comparison.requireSame(
                                Objects.requireNonNull(table.getFirst()),
                                Objects.requireNonNullElse(table.get(2), "")));
            }
            SequenceCopy.run(subscription.router(), subscription.source());
        } catch (RuntimeException failure) {
            retrying(cluster::lift);
            throw failure;
        }
    }

    /** A subscription carries no DDL, so each change of a table must have been made on both sides. */
    private List<List<@Nullable String>> requireSameTables() {
        List<List<@Nullable String>> own = subscription.router().rows(RELATIONS);
        List<List<@Nullable String>> theirs = subscription.source().rows(RELATIONS);
        Stream.concat(own.stream(), theirs.stream())
                .filter(relation -> !own.contains(relation) || !theirs.contains(relation))
                .findFirst()
                .ifPresent(relation -> {
                    throw unmet(
                            relation.getFirst() + " is not the same in the cluster and on the source",
                            "Repeat the cluster's DDL on the source.");
                });
        requireNone(subscription.source(), NOT_FOLLOWED);
        requireNone(subscription.router(), LARGE_OBJECTS);
        return own;
    }

    /** Repeats DDL that has given way to clients. */
    private void retrying(Runnable ddl) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (true) {
            try {
                ddl.run();
                return;
            } catch (PostgresException failure) {
                if (!BLOCKED.contains(failure.sqlState()) || System.nanoTime() - deadline > 0) {
                    throw failure;
                }
                LockSupport.parkNanos(RETRY_PAUSE.toNanos());
            }
        }
    }
}
