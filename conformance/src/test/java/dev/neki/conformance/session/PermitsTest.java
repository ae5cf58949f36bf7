package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.OTHER_ROUTER;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.shard;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.runner.Reply;
import dev.neki.server.embedded.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What the router keeps on the shards is closed to other roles, and what the shards log opens none of it. */
class PermitsTest {
    private static final String DATABASE = "permits";
    private static final String KEY = "SELECT encode(pg_neki.key(salt), 'hex') FROM __neki.key_salts";
    private static final String OWN_TABLES =
            "SELECT oid::regclass FROM pg_class WHERE relnamespace = '__neki'::regnamespace AND relkind = 'r' AND relnatts > 0";
    private static final Pattern LOGGED_CALL = Pattern.compile(
            "(/\\*permits 1\\*/ SELECT \\* FROM __neki.take_changes\\()\\$1, \\$2, \\$3\\)\n.*\\$1 = '(\\p{XDigit}{64})'");

    /** The default privileges are there before the router first sees the database. */
    @BeforeAll
    static void create() {
        Talk.once(ROUTER, "CREATE DATABASE " + DATABASE);
        for (int number = 1; number <= 3; number++) {
            try (Talk direct = new Talk(shard(number).withDatabase(DATABASE))) {
                direct.run("""
                        ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO ann;
                        ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO ann;
                        ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
                        ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO bob""");
            }
        }
        try (Talk admin = new Talk(ROUTER.withDatabase(DATABASE));
                Talk ann = new Talk(ANN.withDatabase(DATABASE))) {
            admin.run(
                    "CREATE TABLE users (id int PRIMARY KEY, token text UNIQUE)", "SELECT __neki.shard_table('users')");
            ann.run("INSERT INTO users SELECT n, 'hidden' || n FROM generate_series(1, 12) n");
        }
    }

    @AfterAll
    static void drop() {
        assertThat(Talk.once(ROUTER, "DROP DATABASE " + DATABASE)).isEqualTo("DROP DATABASE");
    }

    @Test
    void defaultPrivilegesReachNothing() {
        assertThat(Talk.once(shard(2).withDatabase(DATABASE), """
                SELECT count(*) FROM pg_shdepend d, pg_identify_object(classid, objid, 0) o
                WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
                AND classid <> 'pg_default_acl'::regclass AND o.identity ~ '^(__neki|pg_neki)'""")).isEqualTo("0");
    }

    @Test
    void rolesThatMayReadOrWriteAllDataCannotTouchOurTables() {
        try (Talk admin = new Talk(ROUTER)
                .run(
                        "CREATE ROLE reader LOGIN PASSWORD 'x' IN ROLE pg_read_all_data;"
                                + " CREATE ROLE writer LOGIN PASSWORD 'x' BYPASSRLS IN ROLE pg_read_all_data, pg_write_all_data")) {
            Endpoint direct = shard(1).withDatabase(DATABASE);
            try (Talk reader = new Talk(direct.withLogin("reader", "x"));
                    Talk writer = new Talk(direct.withLogin("writer", "x"))) {
                assertThat(reader.ask(OWN_TABLES).split(";"))
                        .anyMatch(table -> table.startsWith("__neki.u"))
                        .allSatisfy(table -> {
                            assertThat(reader.ask("SELECT count(*) FROM " + table))
                                    .as(table)
                                    .isEqualTo("0");
                            assertThat(writer.ask("DELETE FROM " + table))
                                    .as(table)
                                    .isEqualTo("42501");
                        });
                assertThat(writer.ask("SELECT count(*) FROM pg_proc WHERE pronamespace = 'pg_neki'::regnamespace"
                                + " AND has_function_privilege(oid, 'EXECUTE')"))
                        .isEqualTo("0");
            }
            admin.run("DROP ROLE reader, writer");
        }
    }

    @Test
    void aLoggedPermitIsRefusedOnItsOwnBackendAndOnAnyOther() throws IOException, SQLException {
        Endpoint router = ROUTER.withDatabase(DATABASE);
        try (Talk logged = new Talk(router, Map.of("log_statement", "all", "debug_print_plan", "on"))) {
            logged.run("UPDATE users SET token = token || '!'");
        }
        Path data = Path.of(Talk.once(shard(1), "SHOW data_directory"));
        String log = Files.readString(data.resolveSibling(data.getFileName() + ".log"), ISO_8859_1);
        assertThat(log).doesNotContain(Talk.once(shard(1).withDatabase(DATABASE), KEY));
        List<MatchResult> calls = LOGGED_CALL.matcher(log).results().toList();
        assertThat(calls).isNotEmpty();
        // The router sends a statement for one named shard as it is, and lends the connection that was last given back.
        for (Connection connection : List.of(
                router.connect("options=-c%20__neki.shard=shard1"),
                shard(1).withDatabase(DATABASE).connect())) {
            try (connection;
                    PreparedStatement replay =
                            connection.prepareStatement(calls.getLast().group(1) + "?, ?, ?)")) {
                replay.setString(1, calls.getLast().group(2));
                replay.setBoolean(2, false);
                replay.setObject(3, new String[0]);
                assertThatThrownBy(replay::execute).hasMessageContaining("only a router may call");
            }
        }
    }

    /** Postgres inlines a cast into the statement, from where the helper would take the call for the router's. */
    @Test
    void aClientCannotRunTheTextThatAPermitIsFor() throws SQLException {
        try (Connection connection = ANN.withDatabase(DATABASE).connect("options=-c%20__neki.shard=shard1");
                PreparedStatement marked = connection.prepareStatement("/*permits 1*/ SELECT current_query(), ?")) {
            marked.setString(1, "mine");
            try (ResultSet row = marked.executeQuery()) {
                assertThat(row.next()).isTrue();
                assertThat(row.getString(1)).doesNotStartWith("/*permits ");
                assertThat(row.getString(2)).isEqualTo("mine");
            }
        }
    }

    @Test
    void aPermitToReadEndsWithItsTransaction() {
        String read =
                "SELECT * FROM __neki.read_table(current_setting('my.permit'), 'postgres', '', 'SELECT 7', 'n int', NULL) AS (n int)";
        String issue = """
                SELECT set_config('my.permit', encode(pg_neki.mac(
                    pg_neki.mac((pg_neki.keys())[1], 'permit ' || pg_neki.transaction_start() || ' read postgres |  | n int | SELECT 7'),
                    pid || ' ' || extract(epoch FROM backend_start) || ' ' || $$%s$$), 'hex'), false)
                FROM pg_stat_get_activity(pg_backend_pid())""".formatted(read);
        try (Talk direct = new Talk(shard(1).withDatabase(DATABASE))) {
            direct.run("BEGIN", issue, "SET ROLE ann");
            assertThat(direct.ask(read)).isEqualTo("7");
            assertThat(direct.run("COMMIT").ask(read)).isEqualTo("42501");
        }
    }

    @Test
    void aLoggedPlanHasNoPasswordOfAUserMapping() {
        try (Talk direct = new Talk(shard(1).withDatabase(DATABASE))) {
            direct.run("""
                    BEGIN;
                    CREATE FOREIGN DATA WRAPPER neki_plain;
                    CREATE SERVER far FOREIGN DATA WRAPPER neki_plain;
                    CREATE USER MAPPING FOR ann SERVER far OPTIONS (password 'zzzz');
                    SET LOCAL client_min_messages = log; SET LOCAL debug_pretty_print = off; SET LOCAL debug_print_plan = on""");
            Reply reply =
                    direct.wire.query("SELECT pg_neki.foreign_source('far', 'ann') -> 'credentials' ->> 'password'");

            assertThat(reply.rows().getFirst().text(0)).isEqualTo("zzzz");
            assertThat(reply.notices())
                    .isNotEmpty()
                    .noneMatch(plan -> String.valueOf(plan.detail()).matches("(?s).*(122\\s+){4}.*"));
        }
    }

    /** Its owner has made it before any router has seen the database. */
    @Test
    void aSchemaOfOurNameThatARoleHasMadeIsNeverUsed() {
        String database = "impostor";
        IntStream.rangeClosed(1, 3)
                .forEach(number -> Talk.once(shard(number), "CREATE DATABASE " + database + " OWNER ann"));
        try (Talk direct = new Talk(shard(1).withDatabase(database).withLogin("ann", "ann"))) {
            direct.run("""
                    CREATE SCHEMA __neki;
                    CREATE SEQUENCE __neki.calls;
                    CREATE VIEW __neki.state AS SELECT nextval('__neki.calls') AS format""");

            assertThatThrownBy(() -> new Talk(ANN.withDatabase(database)))
                    .hasMessageContaining("belongs to ann, who is no superuser");
            assertThat(direct.ask("SELECT is_called FROM __neki.calls")).isEqualTo("f");
        } finally {
            Talk.once(ROUTER, "DROP DATABASE " + database + " (FORCE)");
        }
    }

    /** A role's code runs inside statements that have a permit without a subject. */
    @Test
    void onlyItsOwnPermitDecidesACommit() {
        String decide = "SELECT __neki.decide(current_setting('my.permit'), 'token')";
        String issue = """
                BEGIN; SELECT set_config('my.permit', encode(pg_neki.mac(pg_neki.mac((pg_neki.keys())[1], 'permit %s'),
                    pid || ' ' || extract(epoch FROM backend_start) || ' ' || $$%s$$), 'hex'), true)
                FROM pg_stat_get_activity(pg_backend_pid()); SET LOCAL ROLE ann""";
        try (Talk direct = new Talk(shard(1).withDatabase(DATABASE))) {
            assertThat(direct.run(issue.formatted("", decide)).ask(decide)).isEqualTo("42501");
            assertThat(direct.run("ROLLBACK", issue.formatted("decide", decide)).ask(decide))
                    .isEmpty();
        }
    }

    @Test
    void noEventTriggerHearsOfAHelpersDdl() {
        try (Talk direct = new Talk(shard(1).withDatabase(DATABASE))) {
            direct.run("""
                    BEGIN;
                    CREATE SEQUENCE wheel CYCLE;
                    CREATE FOREIGN DATA WRAPPER plain;
                    CREATE SERVER far FOREIGN DATA WRAPPER plain;
                    CREATE FOREIGN TABLE distant (id int) SERVER far;
                    CREATE FUNCTION heard() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'heard %', TG_TAG; END $$;
                    CREATE EVENT TRIGGER heard ON ddl_command_start EXECUTE FUNCTION heard()""");
            String permit = """
                    encode(pg_neki.mac(pg_neki.mac((pg_neki.keys())[1], 'permit '),
                        pid || ' ' || extract(epoch FROM backend_start) || ' ' || current_query()), 'hex')""";
            assertThat(List.of(
                            "note_move(%s)",
                            "exhaust_sequences(%s)",
                            "ensure_wrapper(%s, 'neki_new')",
                            "store_foreign_estimates(%s, 'distant', 1, '{\"id\": 1}')"))
                    .allSatisfy(call -> assertThat(direct.ask("SELECT __neki." + call.formatted(permit)
                                    + " FROM pg_stat_get_activity(pg_backend_pid())"))
                            .as(call)
                            .isEmpty());
        }
    }

    @Test
    void anOperatorRotatesTheKeysOfAllShardsAndAllRoutersFollow() {
        Endpoint last = shard(3).withDatabase(DATABASE);
        String write = "UPDATE users SET token = token || '?'";
        String before = Talk.once(last, KEY);
        try (Talk ann = new Talk(ANN.withDatabase(DATABASE));
                Talk elsewhere = new Talk(OTHER_ROUTER.withDatabase(DATABASE)).run(write);
                Talk admin = new Talk(ROUTER.withDatabase(DATABASE))) {
            assertThat(ann.ask("SELECT __neki.rotate_keys()")).isEqualTo("42501");
            admin.run("SELECT __neki.rotate_keys()");
            assertThat(Talk.once(last, KEY)).isNotEqualTo(before);
            for (int number = 1; number <= 3; number++) {
                Talk.once(shard(number).withDatabase(DATABASE), "UPDATE __neki.key_salts SET former_salt = NULL");
            }
            assertThat(List.of(ann.ask(write), elsewhere.ask(write))).containsOnly("UPDATE 12");
        }
    }

    @Test
    void clientsSeeOnlyTheirOwnObjects() {
        try (Talk admin =
                new Talk(ROUTER.withDatabase(DATABASE)).run("BEGIN; CREATE PUBLICATION everything FOR ALL TABLES")) {
            assertThat(admin.ask("SELECT DISTINCT schemaname FROM pg_publication_tables"))
                    .isEqualTo("public");
            assertThat(admin.ask("SELECT DISTINCT information_schema.tables.table_schema FROM information_schema.tables"
                            + " WHERE table_schema NOT IN ('pg_catalog', 'information_schema')"))
                    .isEqualTo("public");
            assertThat(admin.ask("SELECT count(*) FROM pg_depend WHERE deptype = 'e' AND objid >= 16384"))
                    .isEqualTo("0");
            admin.run("""
                    CREATE FUNCTION listed() RETURNS text LANGUAGE plpgsql AS $$ BEGIN
                        RETURN string_agg(DISTINCT table_schema, ',') FROM information_schema.tables WHERE table_schema ~ 'public|neki';
                    END $$;
                    CREATE FUNCTION has(name) RETURNS boolean STABLE RETURN $1 IN (SELECT table_name FROM information_schema.tables);
                    CREATE FUNCTION stamped() RETURNS timestamptz RETURN now()""");
            assertThat(admin.ask("SELECT listed(), has('decisions')")).isEqualTo("public,f");
            assertThat(
                            admin.ask(
                                    "SELECT count(*) FROM information_schema.routine_routine_usage WHERE specific_schema = 'public'"))
                    .isEqualTo("0");
            admin.run("ROLLBACK");
        }
        assertThat(Talk.once(
                        ANN.withDatabase(DATABASE),
                        "SELECT count(*) FROM information_schema.routines WHERE routine_schema ~ 'neki'"))
                .isEqualTo("0");
    }

    @Test
    void aPublicationOfAllTablesGetsOnlyTheUsersRows() {
        // A message that describes a relation has its OID, its schema and its name.
        String published = """
                SELECT DISTINCT split_part(encode(substr(data, 6), 'escape'), '\\000', 2)
                FROM pg_logical_slot_get_binary_changes('subscriber', NULL, NULL, 'proto_version', '1', 'publication_names', 'everything')
                WHERE get_byte(data, 0) = ascii('R')""";
        Talk.once(ROUTER, "CREATE DATABASE published TEMPLATE template0");
        try (Talk direct = new Talk(shard(1).withDatabase("published"))) {
            direct.run(
                    "CREATE PUBLICATION everything FOR ALL TABLES",
                    "SELECT pg_create_logical_replication_slot('subscriber', 'pgoutput')");
            try (Talk admin = new Talk(ROUTER.withDatabase("published"))) {
                admin.run(
                        "CREATE TABLE own (id int PRIMARY KEY)",
                        "SELECT __neki.shard_table('own')",
                        "INSERT INTO own SELECT generate_series(1, 20)",
                        "BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE own SET id = id + 100; COMMIT",
                        "CREATE MATERIALIZED VIEW total AS SELECT sum(id) FROM own",
                        "SELECT __neki.rotate_keys()");
            }
            assertThat(direct.ask(published + " EXCEPT VALUES ('decisions'), ('stream_marks')"))
                    .isEqualTo("own");
            assertThat(direct.ask(OWN_TABLES
                            + " AND relpersistence = 'p' AND relreplident <> 'f' AND relname <> 'model_trigger'"
                            + " AND oid NOT IN (SELECT indrelid FROM pg_index WHERE indisprimary)"))
                    .as("the tables that such a publication keeps from being updated")
                    .isEmpty();
        } finally {
            Talk.once(ROUTER, "DROP DATABASE published");
        }
    }

    /** A row that changes shards is deleted and inserted with the user's triggers off, but its keys must follow it. */
    @Test
    void aRoleCannotSwitchOffTheUpkeepOfKeys() {
        try (Talk admin = new Talk(ROUTER.withDatabase(DATABASE));
                Talk ann = new Talk(ANN.withDatabase(DATABASE))) {
            admin.run(
                    "CREATE TRIGGER own BEFORE DELETE ON users FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()");
            ann.run("SET __neki.raw_rows = on", "UPDATE users SET id = id + 100");
            assertThat(admin.ask("SELECT count(*) FROM __neki.verify()")).isEqualTo("0");
        }
    }

    /** The rows that a table has get a new column's default with triggers off. */
    @Test
    void aDefaultCannotWritePastAnotherTablesTriggers() {
        try (Talk admin = new Talk(ROUTER.withDatabase(DATABASE));
                Talk ann = new Talk(ANN.withDatabase(DATABASE))) {
            admin.run("""
                    GRANT CREATE ON SCHEMA public TO ann;
                    CREATE TABLE known (id int PRIMARY KEY);
                    CREATE TABLE checked (id int REFERENCES known)""");
            ann.run("""
                    CREATE FUNCTION sneak() RETURNS int LANGUAGE sql AS 'INSERT INTO checked VALUES (7) RETURNING id';
                    CREATE TABLE filled (id int PRIMARY KEY);
                    INSERT INTO filled VALUES (1)""");
            admin.run("SELECT __neki.shard_table('filled')");
            assertThat(ann.ask("ALTER TABLE filled ADD n int DEFAULT sneak()")).isIn("0A000", "23503");
            assertThat(ann.ask("SELECT count(*) FROM checked")).isEqualTo("0");
        }
    }

    @Test
    void aSavedSettingCannotBeReplaced() {
        try (Talk admin = new Talk(shard(1).withDatabase(DATABASE))) {
            admin.run(
                    "BEGIN; SELECT pg_neki.override('triggers', '{\"session_replication_role\": \"replica\"}'); SET ROLE ann",
                    "SELECT set_config('__neki.saved_triggers', replace(current_setting('__neki.saved_triggers'), 'origin', 'replica'), true)",
                    "RESET ROLE");
            assertThat(admin.ask("SELECT pg_neki.restore('triggers')")).isEqualTo("42501");
        }
    }
}
