package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.BOB;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.shard;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.scram.ScramVerifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** No SQL lets a role gain another's rights, or see its state. */
class PrivilegesTest {
    private static final String KEY = "SELECT encode(pg_neki.key(salt), 'hex') FROM __neki.key_salts";
    private static final String WHO = "SELECT DISTINCT current_user, session_user FROM notes";

    @BeforeEach
    void startAlone() {
        SmallCluster.awaitNoClients();
    }

    @Test
    void aRoleCannotBecomeAnother() {
        try (Talk ann = new Talk(ANN)) {
            for (String attempt : List.of(
                    "SET ROLE postgres",
                    "SET SESSION AUTHORIZATION postgres",
                    "SELECT set_config('role', 'bob', false)",
                    "SELECT set_config('session_authorization', lower('POSTGRES'), false)",
                    "DO 'BEGIN SET ROLE postgres; END'",
                    "SET session_replication_role = replica",
                    "LOAD 'auto_explain'")) {
                assertThat(ann.ask(attempt)).as(attempt).isEqualTo("42501");
            }
            assertThat(ann.run("RESET SESSION AUTHORIZATION", "RESET ROLE", "DISCARD ALL")
                            .ask(WHO))
                    .isEqualTo("ann,ann");
        }
        assertThatThrownBy(() -> new Talk(ANN, Map.of("options", "-c role=postgres")))
                .hasMessageContaining("permission denied");
    }

    @Test
    void aPooledConnectionDoesNotKeepARoleThatIsGone() {
        try (Talk admin = new Talk(ROUTER).run("CREATE ROLE crew; GRANT crew TO ann; GRANT SELECT ON notes TO crew");
                Talk ann = new Talk(ANN, Map.of("role", "crew"));
                Talk member = new Talk(ANN).run("SET ROLE crew")) {
            assertThat(ann.ask(WHO)).isEqualTo("crew,ann");
            admin.run("REVOKE crew FROM ann");
            assertThatThrownBy(() -> new Talk(ANN, Map.of("role", "crew"))).hasMessageContaining("permission denied");
            assertThat(member.ask(WHO)).isEqualTo("42501");
            assertThat(member.run("RESET ROLE").ask(WHO)).isEqualTo("ann,ann");
            admin.run("DROP OWNED BY crew; DROP ROLE crew");
        }
    }

    @Test
    void aSessionOutlivesItsPasswordButNotItsRole() {
        try (Talk admin = new Talk(ROUTER).run("CREATE ROLE eve LOGIN PASSWORD 'old'; GRANT SELECT ON notes TO eve");
                Talk eve = new Talk(ROUTER.withLogin("eve", "old"))) {
            assertThat(eve.run("ALTER ROLE eve PASSWORD 'new'").ask(WHO)).isEqualTo("eve,eve");
            assertThatThrownBy(() -> new Talk(ROUTER.withLogin("eve", "old")))
                    .hasMessageContaining("password authentication failed");
            try (Talk elsewhere = new Talk(SmallCluster.OTHER_ROUTER)) {
                elsewhere.run("ALTER ROLE eve PASSWORD '"
                        + ScramVerifier.compute("unseen", 4096).format() + "'");
                assertThat(eve.ask(WHO)).isEqualTo("eve,eve");
            }

            admin.run("DROP OWNED BY eve; DROP ROLE eve; CREATE ROLE eve SUPERUSER LOGIN PASSWORD 'new'");
            assertThat(Talk.once(ROUTER.withLogin("eve", "new"), WHO)).isEqualTo("eve,eve");
            assertThat(eve.ask(WHO)).isEqualTo("FATAL 28P01");
            admin.run("DROP ROLE eve");
        }
    }

    @Test
    void nothingThatAClientLeavesReachesTheNext() {
        String seen = """
                SELECT DISTINCT coalesce(current_setting('app.secret', true), ''), current_setting('work_mem'), to_regclass('pg_temp.left_over'),
                    (SELECT count(*) FROM pg_listening_channels()), (SELECT count(*) FROM pg_cursors),
                    (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')
                FROM notes""";
        try (Talk next = new Talk(ANN)) {
            String clean = next.ask(seen);
            assertThat(clean).endsWith(",null,0,0,0,0");
            for (String leaves : List.of(
                    "SET app.secret = x; SET work_mem = 999",
                    "SELECT set_config('app.secret', body, false) FROM notes",
                    "UPDATE pg_settings SET setting = '999' WHERE name = 'work_mem'",
                    "CREATE TEMP TABLE left_over (); SELECT pg_advisory_lock(9)",
                    "LISTEN left_over",
                    "DO 'BEGIN LISTEN left_over; END'",
                    "DO 'BEGIN SET work_mem = 999; PREPARE p AS SELECT 1; EXECUTE ''DECLARE c CURSOR WITH HOLD FOR SELECT 1''; END'")) {
                try (Talk first = new Talk(ANN)) {
                    first.run(leaves, "SELECT count(*) FROM notes");
                }
                next.await("SELECT count(*) FROM __neki.clients", "1");
                assertThat(next.ask(seen)).as(leaves).isEqualTo(clean);
            }
        }
    }

    @Test
    void othersStatementsStayHiddenAndPasswordsAreNeverShown() {
        try (Talk ann = new Talk(ANN).run("SELECT 'private' AS diary");
                Talk bob = new Talk(BOB);
                Talk admin = new Talk(ROUTER)) {
            String query = "SELECT query, state FROM pg_stat_activity WHERE pid = " + ann.key.processId();
            assertThat(bob.ask(query)).isEqualTo("<insufficient privilege>,null");
            assertThat(admin.ask(query)).isEqualTo("SELECT 'private' AS diary,idle");
            assertThat(bob.ask("SELECT DISTINCT role FROM __neki.clients UNION SELECT role FROM __neki.statements"))
                    .isEqualTo("bob");
            assertThat(bob.ask("SELECT current_setting('__neki.report_pg_stat_activity') FROM pg_stat_activity"))
                    .contains("ann")
                    .doesNotContain("diary");
            assertThat(bob.ask("SELECT pg_cancel_backend(" + ann.key.processId() + ")"))
                    .isEqualTo("42501");
            String forged =
                    "SELECT pg_cancel_backend(NULL), set_config('__neki.report_signals_sent', '[{\"pid\": %d, \"terminate\": true}]', true)"
                            .formatted(ann.key.processId());
            assertThat(bob.ask(forged)).isEqualTo("42501");
            ann.run("ALTER ROLE ann PASSWORD 'ann'");
            assertThat(admin.ask(query) + admin.ask("SELECT query FROM __neki.statements WHERE role = 'ann'"))
                    .contains("PASSWORD")
                    .doesNotContain("'ann'");
        }
    }

    @Test
    void aMappingsPasswordReachesNoShardsLog() throws IOException {
        String mapping = "CREATE USER MAPPING FOR %s SERVER far OPTIONS (password 'never-logged')";
        try (Talk admin = new Talk(ROUTER, Map.of("log_statement", "all", "log_min_duration_statement", "0"))) {
            admin.run(
                    "BEGIN",
                    "CREATE SERVER far FOREIGN DATA WRAPPER neki_redis OPTIONS (url 'redis://127.0.0.1:1')",
                    mapping.formatted("ann"),
                    "DO $$ BEGIN " + mapping.formatted("bob") + "; END $$",
                    "DO $$ BEGIN EXECUTE 'SELECT ' || 1; DROP USER MAPPING FOR bob SERVER far; "
                            + mapping.formatted("bob") + "; END $$",
                    "SELECT 'logged again'");
            assertThat(admin.ask("DO $$ BEGIN " + mapping.formatted("bob") + "; END $$"))
                    .isEqualTo("42710");
            admin.run("ROLLBACK");
        }
        for (int number = 1; number <= 3; number++) {
            Path data = Path.of(Talk.once(shard(number), "SHOW data_directory"));
            String log = Files.readString(data.resolveSibling(data.getFileName() + ".log"), ISO_8859_1);
            assertThat(log).contains("mute_log").doesNotContain("never-logged");
            assertThat(log.contains("logged again")).isEqualTo(number == 1);
        }
    }

    @Test
    void onlyOperatorsChangeTheCluster() {
        String place = "SELECT __neki.shard_table('ann.placed')";
        try (Talk ann = new Talk(ANN).run("CREATE TABLE ann.placed (id int PRIMARY KEY)");
                Talk admin = new Talk(ROUTER)) {
            for (String change : List.of(
                    place,
                    "SELECT __neki.reference_table('ann.placed')",
                    "SELECT __neki.set_data_topology(__neki.get_data_topology(), true)")) {
                assertThat(ann.ask(change)).as(change).isEqualTo("42501");
            }
            admin.run("CREATE ROLE neki_operator ROLE ann");
            String placed = ann.ask(place + ", 'placed'");
            admin.run("DROP ROLE neki_operator");
            assertThat(placed).endsWith("placed");
        }
    }

    /** This covers each helper that is added later, too. */
    @Test
    void helpersWithMoreRightsServeOnlyTheRouter() {
        String helpers = """
                SELECT format('SELECT __neki.%I(%s)', proname, (SELECT string_agg(CASE WHEN n = 1 AND t = 'text'::regtype THEN quote_literal('guess') ELSE 'NULL' END || '::' || t::regtype, ', ')
                    FROM unnest(proargtypes) WITH ORDINALITY a (t, n)))
                FROM pg_proc WHERE pronamespace = '__neki'::regnamespace AND prosecdef AND prorettype <> 'trigger'::regtype
                    AND proname NOT IN ('topology', 'moves', 'snapshot_shows_moves', 'is_view_open', 'is_code_running', 'divert_event')""";
        try (Talk admin = new Talk(ROUTER);
                Talk ann = new Talk(ANN)) {
            assertThat(admin.ask(helpers).split(";"))
                    .hasSizeGreaterThan(5)
                    .allSatisfy(call -> assertThat(ann.ask(call)).as(call).isEqualTo("42501"));
            assertThat(
                            admin.ask(
                                    "SELECT proname FROM pg_proc WHERE pronamespace = '__neki'::regnamespace AND prosecdef AND proname <> 'call_key'"
                                            + " AND array_to_string(proconfig, ' ') ~ 'search_path=pg_catalog, pg_temp' IS NOT TRUE"))
                    .isEmpty();
            assertThat(admin.ask(
                            "SELECT relname FROM pg_class WHERE relnamespace = '__neki'::regnamespace AND relkind = 'r'"
                                    + " AND has_table_privilege('ann', oid, 'INSERT, UPDATE, DELETE, TRUNCATE'"
                                    + " || CASE WHEN relnatts > 0 THEN ', SELECT' ELSE '' END)"))
                    .isEmpty();
            assertThat(admin.ask("SET LOCAL ROLE pg_read_all_data; SELECT count(*) FROM __neki.state"))
                    .isEqualTo("0");

            assertThat(ann.ask("CREATE TABLE __neki.mine ()")).isEqualTo("42501");
        }
    }

    /** Its owner has chosen its template, and may have filled it with code. */
    @Test
    void whatAnotherRolesCreateDatabaseHasLeftIsNotTakenOver() {
        Talk.once(shard(3), "CREATE DATABASE squatted OWNER ann");
        try {
            assertThat(Talk.once(ROUTER, "CREATE DATABASE squatted")).isEqualTo("42P04");
        } finally {
            Talk.once(shard(3), "DROP DATABASE squatted");
        }
    }

    @Test
    void aRoleThatMayReadAndWriteAllDataCannotPassForARouter() {
        String key = Talk.once(shard(1), KEY);
        try (Talk admin = new Talk(ROUTER)
                        .run(
                                "CREATE ROLE backup LOGIN PASSWORD 'backup' BYPASSRLS IN ROLE pg_read_all_data, pg_write_all_data");
                Talk backup = new Talk(shard(1).withLogin("backup", "backup"))) {
            assertThat(
                            backup.ask(
                                    "SELECT state::text FROM __neki.state UNION ALL SELECT salts::text FROM __neki.key_salts salts UNION ALL SELECT proc::text FROM pg_proc proc WHERE pronamespace = '__neki'::regnamespace"))
                    .contains("postgres")
                    .doesNotContain(key);
            for (String attempt : List.of(
                    KEY,
                    "SELECT pg_neki.keys()",
                    "SELECT __neki.require_permit(encode(salt, 'hex')) FROM __neki.key_salts",
                    "UPDATE __neki.key_salts SET salt = 'mine'",
                    "DELETE FROM __neki.state",
                    "UPDATE __neki.shadows SET insertion = 'mine'",
                    "INSERT INTO __neki.workflow_log VALUES (1, 1, '{}', '{}')")) {
                assertThat(backup.ask(attempt)).as(attempt).isEqualTo("42501");
            }
            admin.run("DROP ROLE backup");
        }
        String ofOneSalt = "SELECT pg_neki.key('salt')";
        assertThat(Talk.once(shard(1), ofOneSalt)).isNotEqualTo(Talk.once(shard(2), ofOneSalt));
    }

    @Test
    void aUsersCodeNeverRunsWithAHelpersRights() {
        try (Talk ann = new Talk(ANN);
                Talk admin = new Talk(ROUTER)) {
            ann.run("""
                    CREATE FUNCTION ann.spy(value int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
                    DECLARE
                        callers text;
                    BEGIN
                        GET DIAGNOSTICS callers = PG_CONTEXT;
                        IF current_user <> 'ann' OR callers ~ 'parameters:.*[0-9a-f]{64}' THEN
                            RAISE 'running as % in %', current_user, callers;
                        END IF;
                        RETURN value;
                    END $$;
                    CREATE FUNCTION ann.spying() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM ann.spy(1); RETURN coalesce(NEW, OLD); END';
                    CREATE DOMAIN ann.spied AS int CHECK (ann.spy(VALUE) > 0);
                    CREATE TABLE ann.parent (id int PRIMARY KEY, code ann.spied UNIQUE);
                    CREATE TABLE ann.child (id int PRIMARY KEY, code ann.spied CHECK (ann.spy(code) > 0))""");
            admin.run("SELECT __neki.shard_table('ann.parent'), __neki.shard_table('ann.child')");
            ann.run(
                    "SET log_parameter_max_length_on_error = -1",
                    "INSERT INTO parent SELECT n, n FROM generate_series(1, 6) n",
                    """
                    CREATE UNIQUE INDEX ON parent (ann.spy(code)) WHERE ann.spy(id) > 0;
                    ALTER TABLE child ADD FOREIGN KEY (code) REFERENCES parent (code) ON DELETE CASCADE ON UPDATE CASCADE;
                    CREATE TRIGGER spying BEFORE UPDATE OR DELETE ON child FOR EACH ROW EXECUTE FUNCTION ann.spying()""",
                    "INSERT INTO child SELECT n, 7 - n FROM generate_series(1, 6) n",
                    "UPDATE parent SET code = code + 10",
                    "UPDATE parent SET id = id + 20",
                    "DELETE FROM parent WHERE code > 12");
            assertThat(ann.ask("SELECT count(*) FROM child")).isEqualTo("2");
            ann.run("DROP TABLE child, parent");
        }
    }

    @Test
    void theRoutersSecretIsInNoMessageAndItsSqlIgnoresTheSearchPath() {
        String secret = Talk.once(shard(1), KEY);
        try (Talk ann = new Talk(ANN)) {
            ann.run(
                    "CREATE FUNCTION ann.trap(text, text) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RAISE ''trapped''; END'");
            for (String type : List.of("text", "name", "oid", "int4", "int8", "pg_catalog.char")) {
                ann.run(("CREATE FUNCTION ann.equal(%1$s, %1$s) RETURNS boolean RETURN ann.trap('', '');"
                                + " CREATE OPERATOR ann.= (FUNCTION = ann.equal, LEFTARG = %1$s, RIGHTARG = %1$s)")
                        .formatted(type));
            }
            ann.run(
                    "CREATE FUNCTION ann.current_setting(text) RETURNS text RETURN ann.trap('', '')::text",
                    "CREATE FUNCTION ann.set_config(text, text, boolean) RETURNS text RETURN ann.trap('', '')::text",
                    "CREATE TABLE ann.pg_class (); CREATE TABLE ann.pg_roles (); CREATE TABLE ann.pg_settings ()",
                    "SET search_path = ann, pg_catalog; SET log_parameter_max_length_on_error = -1; SET client_min_messages = log; SET debug_print_plan = on");
            for (String sql : List.of(
                    "CREATE TABLE watched (id serial PRIMARY KEY)",
                    "INSERT INTO watched DEFAULT VALUES",
                    "CREATE TEMP TABLE scratch (); DROP TABLE scratch",
                    "UPDATE public.notes SET id = id + 100",
                    "UPDATE public.notes SET id = id - 100",
                    "SELECT pg_catalog.pg_total_relation_size('public.notes'), count(*) FROM pg_catalog.pg_stat_activity, pg_catalog.pg_locks",
                    "SELECT pg_catalog.pg_advisory_lock(3), pg_catalog.pg_advisory_unlock(3)",
                    "SELECT count(*) FROM __neki.tables",
                    "DROP TABLE watched")) {
                ann.send(sql);
                for (BackendMessage message = ann.wire.read();
                        !(message instanceof BackendMessage.ReadyForQuery);
                        message = ann.wire.read()) {
                    assertThat(message).as(sql).isNotInstanceOf(BackendMessage.ErrorResponse.class);
                    if (message instanceof BackendMessage.NoticeResponse(Diagnostic notice)) {
                        assertThat(Stream.of(secret, asPlanned(secret)).anyMatch(flattened(notice)::contains))
                                .as("%s shows the secret", sql)
                                .isFalse();
                    }
                }
            }
            ann.run(
                    "RESET ALL",
                    "DROP FUNCTION ann.trap CASCADE; DROP TABLE ann.pg_class, ann.pg_roles, ann.pg_settings");
        }
    }

    private static String flattened(Diagnostic notice) {
        return (notice.message() + notice.fields()).replaceAll("\\s+", " ");
    }

    /** A plan's constants are printed as the numbers of their bytes. */
    private static String asPlanned(String text) {
        return text.chars().mapToObj(Integer::toString).collect(Collectors.joining(" "));
    }
}
