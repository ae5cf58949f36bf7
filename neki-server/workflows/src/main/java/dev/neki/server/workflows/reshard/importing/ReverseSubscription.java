package dev.neki.server.workflows.reshard.importing;

import static dev.neki.server.workflows.reshard.access.Prerequisites.requireNone;
import static dev.neki.server.workflows.reshard.access.Prerequisites.unmet;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.BindException;
import dev.neki.server.engine.catalog.SqlRunner;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an import's source following the cluster after the switch. It is an ordinary subscription there to the router's
 * change stream, so it needs no workflow, and goes on through resharding.
 *
 * <p>It starts without a copy. That is right because its slot is made just before the switch: the cluster's tables are
 * still empty then, and the stream does not show the rows that the switch brings. Every step can be repeated.
 *
 * @param router a superuser's connection to the imported database, through a router
 * @param source the importing role's connection to the source
 */
public record ReverseSubscription(SqlRunner router, SqlRunner source) {
    private static final Duration POLL = Duration.ofMillis(50);

    private static final String IMPORT_IS_READY = """
            SELECT 'no import into this database is ready to switch', 'The source can only start to follow at that switch.'
            WHERE NOT EXISTS (SELECT FROM __neki.workflows WHERE stage = 'ready' AND description = 'import into ' || current_database())""";

    private static final String SOURCE_IS_IMPORTED = """
            SELECT 'the source is not being imported', 'Give the URL that the import was started with.'
            WHERE NOT EXISTS (SELECT FROM pg_publication WHERE starts_with(pubname, 'neki_move_'))""";

    /** These are the tables that the import follows. */
    private static final String TABLES = """
            SELECT format('%I.%I', schemaname, tablename) FROM pg_publication_tables WHERE starts_with(pubname, 'neki_move_') AND schemaname <> 'neki_back' ORDER BY 1""";

    /** A row that is written here after all else, and has arrived, proves that all else has. */
    private static final String MARKER = "CREATE SCHEMA neki_back; CREATE TABLE neki_back.marker (id uuid PRIMARY KEY)";

    private static final String IS_IDENTITY =
            "indimmediate AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END";

    /** The publication's comment has the identities that the tables had, by OID. */
    private static final String RESTORATIONS = """
            SELECT format('ALTER TABLE ONLY %s REPLICA IDENTITY %s', c.oid::regclass, CASE value WHEN 'd' THEN 'DEFAULT' ELSE 'NOTHING' END)
            FROM pg_publication p, jsonb_each_text(obj_description(p.oid, 'pg_publication')::jsonb)
            JOIN pg_class c ON c.oid = key::oid AND relreplident = 'f' WHERE pubname = 'neki_back'""";

    /**
     * Makes the subscription, disabled, while the import is ready to switch. The source logs in as a new role, which can only
     * read, and so never learns an operator's password.
     *
     * @param connection makes, from a role and its password, the connection string by which the source reaches the router
     */
    public void create(BinaryOperator<String> connection) {
        requireNone(router, IMPORT_IS_READY);
        requireNone(source, SOURCE_IS_IMPORTED);
        List<String> tables = source.values(TABLES);
        requireFollowable(arrayOf(tables));
        drop();
        String name = slotAndRole();
        String password = UUID.randomUUID().toString();
        try {
            router.rows(
                    "CREATE ROLE %1$s LOGIN REPLICATION BYPASSRLS PASSWORD '%2$s' IN ROLE pg_read_all_data; GRANT CONNECT ON DATABASE %3$s TO %1$s"
                            .formatted(
                                    name,
                                    password,
                                    router.values("SELECT quote_ident(current_database())")
                                            .getFirst()));
            // The running import requires the cluster to have each table that the source has.
            router.rows(MARKER + "; SELECT __neki.unshard_table('neki_back.marker')");
            source.rows(MARKER);
            publish(Stream.concat(tables.stream(), Stream.of("neki_back.marker"))
                    .toList());
            source.rows(
                    "CREATE SUBSCRIPTION neki_back CONNECTION %s PUBLICATION neki_back WITH (slot_name = %s, copy_data = false, enabled = false)"
                            .formatted(Quoting.string(connection.apply(name, password)), name));
        } catch (RuntimeException failure) {
            drop();
            throw failure;
        }
    }

    /** Starts to apply the changes. Before the switch that would write into a database that clients still use. */
    public void enable() {
        if (!WriteFence.ofSource(source).isUp()) {
            throw unmet("the import has not switched", "Remove what is left with `neki reshard stop-following`.");
        }
        source.rows("ALTER SUBSCRIPTION neki_back ENABLE");
    }

    /** Whether an earlier command has made the subscription, let the import switch, and perhaps been killed then. */
    public boolean hasBegunToSwitch() {
        return exists() && !router.rows(IMPORT_IS_READY).isEmpty();
    }

    /** Cleans up after an import that has been cancelled or has failed. */
    public void dropUnlessSwitched() {
        if (!WriteFence.ofSource(source).isUp()) {
            drop();
        }
    }

    boolean exists() {
        return !source.rows("SELECT FROM pg_subscription WHERE subname = 'neki_back'"
                        + " AND subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())")
                .isEmpty();
    }

    /** Returns when the source has all that the cluster had committed at the call. */
    void awaitCaughtUp(Duration timeout) {
        String marker = Quoting.string(UUID.randomUUID().toString());
        router.rows("INSERT INTO neki_back.marker VALUES (" + marker + ")");
        long deadline = System.nanoTime() + timeout.toNanos();
        while (source.rows("SELECT FROM neki_back.marker WHERE id = " + marker).isEmpty()) {
            if (System.nanoTime() - deadline > 0) {
                throw unmet(
                        "the source has not caught up with the cluster in " + timeout.toSeconds() + " seconds",
                        "Look in its log for errors of the subscription neki_back, or give it longer with --timeout.");
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
    }

    /** Removes whatever there is of the subscription, on both sides. */
    public void drop() {
        String name = slotAndRole();
        source.rows("DROP SUBSCRIPTION IF EXISTS neki_back");
        source.rows("DROP SCHEMA IF EXISTS neki_back CASCADE");
        router.rows(String.join("; ", router.values(RESTORATIONS))
                + "; DROP PUBLICATION IF EXISTS neki_back; DROP SCHEMA IF EXISTS neki_back CASCADE");
        if (!router.rows("SELECT FROM pg_roles WHERE rolname = '" + name + "'").isEmpty()) {
            router.rows("DROP OWNED BY " + name + "; DROP ROLE " + name);
        }
    }

    /** Postgres refuses to update a published table whose rows have no identity, so the whole row becomes that. */
    private void publish(List<String> tables) {
        List<List<@Nullable String>> keyless = router.rows("""
                SELECT oid, oid::regclass, relreplident FROM pg_class c
                WHERE oid = ANY (%s) AND relreplident <> 'f' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND %s)""".formatted(arrayOf(tables), IS_IDENTITY));
        String identities = keyless.stream()
                .map(table -> "\"" + table.getFirst() + "\": \"" + table.getLast() + "\"")
                .collect(Collectors.joining(", ", "{", "}"));
        router.rows(keyless.stream()
                        .map(table -> "ALTER TABLE ONLY " + table.get(1) + " REPLICA IDENTITY FULL; ")
                        .collect(Collectors.joining())
                + "CREATE PUBLICATION neki_back FOR TABLE ONLY " + String.join(", ONLY ", tables)
                + "; COMMENT ON PUBLICATION neki_back IS " + Quoting.string(identities));
    }

    /**
     * The source finds such a table's row by all of its columns, so each must have an equality. And Postgres 18 refuses
     * updates unless the identity's generated columns are published, which the source would then refuse to apply.
     */
    private void requireFollowable(String tables) {
        requireNone(router, """
                SELECT format('the source cannot follow table %%s, whose rows are identified by the generated column %%I', attrelid::regclass, attname),
                    'Give it a primary key of other columns, on both sides.'
                FROM pg_attribute JOIN pg_class c ON c.oid = attrelid LEFT JOIN pg_index ON indrelid = c.oid AND %s
                WHERE c.oid = ANY (%s) AND attgenerated <> '' AND NOT attisdropped AND (attnum = ANY (indkey)) IS NOT FALSE
                  AND current_setting('server_version_num')::int >= 180000""".formatted(IS_IDENTITY, tables));
        for (String table : router.values(
                "SELECT oid::regclass FROM pg_class c WHERE oid = ANY (" + tables + ") AND NOT EXISTS ("
                        + "SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate AND (indisprimary OR indisreplident))")) {
            try {
                // Only the table's type is used, since planning a scan would run its owner's code.
                source.rows("SELECT DISTINCT (NULL::" + table + ").* LIMIT 0");
            } catch (PostgresException failure) {
                throw failure.sqlState().equals(BindException.UNDEFINED_FUNCTION)
                        ? unmet(
                                "the source cannot follow table " + table + ": " + failure.getMessage(),
                                "Give it a primary key, on both sides.")
                        : failure;
            }
        }
    }

    private static String arrayOf(List<String> tables) {
        return tables.stream().map(Quoting::string).collect(Collectors.joining(", ", "ARRAY[", "]::regclass[]"));
    }

    /** Slots and roles belong to the whole cluster, in which several databases may have been imported. */
    private String slotAndRole() {
        return router.values("SELECT 'neki_back_' || oid FROM pg_database WHERE datname = current_database()")
                .getFirst();
    }
}
