package dev.neki.server.workflows.reshard.importing;

import static dev.neki.server.workflows.reshard.access.Prerequisites.requireNone;
import static dev.neki.server.workflows.reshard.access.Prerequisites.unmet;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.scram.ScramVerifier;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.context.SqlFiles;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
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
 * @param copyToSource runs a COPY FROM STDIN on that connection, with the given data
 */
public record ReverseSubscription(SqlRunner router, SqlRunner source, BiConsumer<String, String> copyToSource) {
    private static final Duration POLL = Duration.ofMillis(50);

    private static final String IS_SUPERUSER = """
            SELECT 'only a superuser can have the source follow the cluster', 'Give the router''s URL with such a role.'
            FROM pg_roles WHERE rolname = current_user AND NOT rolsuper""";

    private static final String IMPORT_IS_READY = """
            SELECT 'no import into this database is ready to switch', 'The source can only start to follow at that switch.'
            WHERE NOT EXISTS (SELECT FROM __neki.workflows WHERE stage = 'ready' AND description = 'import into ' || current_database())""";

    private static final String SOURCE_IS_IMPORTED = """
            SELECT 'the source is not being imported', 'Give the URL that the import was started with.'
            WHERE NOT EXISTS (SELECT FROM pg_publication WHERE starts_with(pubname, 'neki_move_'))""";

    /** The import lists the source's tables in each round, and would fail at a marker that its role may not read. */
    private static final String IS_IMPORTING_ROLE = """
            SELECT format('the import reads the source as role %s, and not as %I', pubowner::regrole, current_user),
                'Give the URL that the import was started with.'
            FROM pg_publication WHERE starts_with(pubname, 'neki_move_') AND NOT pg_has_role(pubowner, current_user, 'USAGE')""";

    /** These are the tables that the import follows. */
    private static final String TABLES = """
            SELECT format('%I.%I', schemaname, tablename) FROM pg_publication_tables WHERE starts_with(pubname, 'neki_move_') AND schemaname <> 'neki_back' ORDER BY 1""";

    /** A row that is written here after all else, and has arrived, proves that all else has. */
    private static final String MARKER = "CREATE SCHEMA neki_back; CREATE TABLE neki_back.marker (id uuid PRIMARY KEY)";

    private static final String CREATE_SUBSCRIPTION =
            SqlFiles.read(ReverseSubscription.class, "create-subscription.sql");

    /** Postgres's default. */
    private static final int SCRAM_ITERATIONS = 4096;

    /** Any role that may create a publication can take the name, and write any comment. */
    private static final String OWN_PUBLICATION =
            "SELECT p.oid FROM pg_publication p JOIN pg_roles r ON r.oid = pubowner WHERE pubname = 'neki_back' AND rolsuper";

    /**
     * Makes the subscription, disabled, while the import is ready to switch. The source logs in as a new role, which may
     * replicate and has no privilege on any table. So it never learns an operator's password.
     *
     * @param connection makes, from a role and its password, the connection string by which the source reaches the router
     */
    public void create(BinaryOperator<String> connection) {
        requireNone(router, IS_SUPERUSER);
        requireNone(router, IMPORT_IS_READY);
        requireNone(source, SOURCE_IS_IMPORTED);
        requireNone(source, IS_IMPORTING_ROLE);
        List<String> tables = source.values(TABLES);
        FollowingChecks.requireFollowable(router, source, arrayOf(tables));
        drop();
        String name = slotAndRole();
        String password = UUID.randomUUID().toString();
        try {
            // Without row_security, the copy of a table that is added later fails rather than leave rows out.
            router.rows("""
                    CREATE ROLE %1$s LOGIN REPLICATION PASSWORD '%2$s'; ALTER ROLE %1$s SET row_security = off;
                    GRANT CONNECT ON DATABASE %3$s TO %1$s""".formatted(
                    name,
                    ScramVerifier.compute(password, SCRAM_ITERATIONS).format(),
                    router.values("SELECT quote_ident(current_database())").getFirst()));
            // The running import requires the cluster to have each table that the source has.
            router.rows(MARKER + "; SELECT __neki.unshard_table('neki_back.marker')");
            source.rows(MARKER);
            publish(Stream.concat(tables.stream(), Stream.of("neki_back.marker"))
                    .toList());
            router.rows("SELECT pg_create_logical_replication_slot('" + name + "', 'pgoutput')");
            // A server may log statements and their parameters, but never the data of a COPY.
            source.rows("CREATE TEMPORARY TABLE neki_back (slot text, connection text)");
            copyToSource.accept(
                    "COPY pg_temp.neki_back FROM STDIN", name + "\t" + connection.apply(name, password) + "\n");
            source.rows(CREATE_SUBSCRIPTION);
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
        if (!router.rows("SELECT FROM pg_replication_slots WHERE slot_name = '" + name + "'")
                .isEmpty()) {
            router.rows("SELECT pg_drop_replication_slot('" + name + "')");
        }
        for (String publication : router.values(OWN_PUBLICATION)) {
            router.rows(String.join("; ", restorations(publication)) + "; DROP PUBLICATION neki_back");
        }
        router.rows("DROP SCHEMA IF EXISTS neki_back CASCADE");
        if (!router.rows("SELECT FROM pg_roles WHERE rolname = '" + name + "'").isEmpty()) {
            router.rows("DROP OWNED BY " + name + "; DROP ROLE " + name);
        }
    }

    /** The publication's comment has the identities that the tables had, by OID. */
    private List<String> restorations(String publication) {
        return router.values("""
                SELECT format('ALTER TABLE ONLY %%s REPLICA IDENTITY %%s', c.oid::regclass, CASE value WHEN 'd' THEN 'DEFAULT' ELSE 'NOTHING' END)
                FROM jsonb_each_text(obj_description(%s, 'pg_publication')::jsonb) JOIN pg_class c ON c.oid = key::oid AND relreplident = 'f'""".formatted(publication));
    }

    /** Postgres refuses to update a published table whose rows have no identity, so the whole row becomes that. */
    private void publish(List<String> tables) {
        List<List<@Nullable String>> keyless = router.rows("""
                SELECT oid, oid::regclass, relreplident FROM pg_class c
                WHERE oid = ANY (%s) AND relreplident <> 'f' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND %s)""".formatted(arrayOf(tables), FollowingChecks.IS_IDENTITY));
        String identities = keyless.stream()
                .map(table -> "\"" + table.getFirst() + "\": \"" + table.getLast() + "\"")
                .collect(Collectors.joining(", ", "{", "}"));
        router.rows(keyless.stream()
                        .map(table -> "ALTER TABLE ONLY " + table.get(1) + " REPLICA IDENTITY FULL; ")
                        .collect(Collectors.joining())
                + "CREATE PUBLICATION neki_back FOR TABLE ONLY " + String.join(", ONLY ", tables)
                + "; COMMENT ON PUBLICATION neki_back IS " + Quoting.string(identities));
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
