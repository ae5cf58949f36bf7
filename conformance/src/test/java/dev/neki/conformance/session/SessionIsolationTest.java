package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.idOn;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sessions of one ordinary role share two connections to each shard, and find nothing of each other on them. */
class SessionIsolationTest {
    @BeforeAll
    static void createObjects() {
        SharedPostgres.execute(ROUTER, """
                CREATE SCHEMA apart; GRANT USAGE ON SCHEMA apart TO ann;
                CREATE EXTENSION pg_trgm SCHEMA apart; CREATE EXTENSION isn SCHEMA apart;
                CREATE FUNCTION apart.setting(name text) RETURNS text LANGUAGE plpgsql STABLE
                    AS 'BEGIN RETURN current_setting(name, true); END';
                CREATE FUNCTION apart.set(name text) RETURNS text LANGUAGE plpgsql
                    AS 'BEGIN RETURN set_config(name, name, true); END';
                CREATE FUNCTION apart.compose(key text) RETURNS text LANGUAGE plpgsql
                    AS $$ BEGIN RETURN set_config('apart' || chr(46) || key, key, true); END $$;
                CREATE FUNCTION apart.keep(key text) RETURNS text LANGUAGE plpgsql
                    AS $$ BEGIN RETURN set_config('apart' || chr(46) || key, 'x', false); END $$;
                CREATE FUNCTION apart.fail() RETURNS void LANGUAGE plpgsql
                    AS $$ BEGIN PERFORM set_config('apart.failed', 'x', false); RAISE 'no'; END $$;
                CREATE FUNCTION apart.statements() RETURNS SETOF text LANGUAGE plpgsql STABLE
                    AS 'BEGIN RETURN QUERY SELECT statement FROM pg_prepared_statements; END';
                CREATE FUNCTION apart.peek(int) RETURNS int LANGUAGE plpgsql IMMUTABLE
                    AS $$ BEGIN ASSERT NOT EXISTS (SELECT FROM pg_prepared_statements WHERE statement ~ 'con[f]idential'); RETURN $1; END $$;
                CREATE VIEW apart.statements AS SELECT statement FROM pg_prepared_statements;
                GRANT SELECT ON apart.statements TO ann""");
    }

    @AfterAll
    static void dropObjects() {
        SharedPostgres.execute(ROUTER, "DROP SCHEMA apart CASCADE");
    }

    @BeforeEach
    void startAlone() {
        SmallCluster.awaitNoClients();
    }

    @Test
    void aSettingThatAFunctionInCChangesIsTheSessionsOnEveryShard() {
        String count = "SELECT count(*) FROM notes WHERE body OPERATOR(apart.%) 'notes'";
        try (Talk strict = new Talk(ANN);
                Talk other = new Talk(ANN)) {
            assertThat(other.ask(count)).isEqualTo("30");
            strict.run("SELECT apart.set_limit(0.9)");
            assertThat(List.of(strict.ask(count), other.ask(count), strict.ask(count)))
                    .containsExactly("0", "30", "0");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            count(set_config('TimeZone', 'Asia/Tokyo', true)), max(length(body))     | true | 30,7
            count(set_config('TimeZone', 'Asia/Tokyo', true)), max(to_timestamp(id)) | true | 0A000
            count(set_config('lc_monetary', 'C', true)), max(to_char(id, 'L99'))     | true | 0A000
            count(*) | (SELECT set_config('pg_trgm.similarity_threshold', '1', true)) > '' AND body OPERATOR(apart.%) 'notes' | 0A000
            count(*) | (SELECT apart.set_limit(1)) > 0 AND body OPERATOR(apart.%) 'notes' | 0A000
            """)
    void aQueryOnSeveralShardsMayChangeOnlySettingsThatItDoesNotDependOn(String values, String test, String expected) {
        assertThat(Talk.once(ANN, "SELECT " + values + " FROM notes WHERE " + test))
                .isEqualTo(expected);
    }

    @Test
    void aBackendInWhichAFunctionInCMayHaveLeftStateServesNoOtherSession() {
        String isWeak = "SELECT apart.isn_weak()";
        String backend;
        try (Talk lenient = new Talk(ANN).run("SELECT apart.isn_weak(true)")) {
            assertThat(lenient.ask(isWeak)).isEqualTo("t");
            backend = lenient.run("SET __neki.shard = shard1").ask("SELECT pg_backend_pid()");
            assertThat(Talk.once(ANN, "SELECT apart.setting('isn.weak') IS DISTINCT FROM 'on'"))
                    .isEqualTo("t");
        }
        try (Talk shard = new Talk(SmallCluster.shard(1))) {
            shard.await("SELECT count(*) FROM pg_stat_activity WHERE pid = " + backend, "0");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET apart.a = 1; SELECT count(*) FROM notes",
                "BEGIN; SET LOCAL apart.b = 1; SELECT count(*) FROM notes; ROLLBACK",
                "SELECT set_config('apart.c', '1', true)",
                "SELECT count(apart.set('apart.d')) FROM notes"
            })
    void aCustomSettingIsEmptyWhereItHasBeenUsedAndUnknownElsewhere(String use) {
        String name = use.replaceFirst(".*(apart\\.[a-d])\\b.*", "$1");
        try (Talk user = new Talk(ANN).run(use, "RESET ALL");
                Talk other = new Talk(ANN)) {
            for (int round = 0; round < SmallCluster.POOL; round++) {
                assertThat(user.ask(valuesOf(name))).isEqualTo("'',''");
                assertUnknown(name, other);
            }
        }
    }

    @Test
    void aCustomSettingWhoseNameIsComputedIsUnknownElsewhere() {
        try (Talk user = new Talk(ANN).run("SELECT count(apart.compose('composed')) FROM notes");
                Talk other = new Talk(ANN)) {
            for (int round = 0; round < SmallCluster.POOL; round++) {
                assertUnknown("apart.composed", other);
                user.run("SELECT apart.compose('composed')");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT set_config('apart' || chr(46) || 'Made' || id, 'x', false) FROM notes WHERE id = 7",
                "SELECT apart.keep('made7')",
                "DO $$ BEGIN PERFORM set_config(concat_ws(chr(46), 'apart', 'made7'), 'x', false); END $$"
            })
    void aSettingWithAComputedNameIsTheSessions(String setting) {
        String read = "SELECT DISTINCT current_setting('apart.made7', true) FROM notes";
        try (Talk user = new Talk(ANN)) {
            assertThat(user.run("BEGIN", setting).ask(read)).isEqualTo("x");
            assertThat(user.run("COMMIT").ask(read)).isEqualTo("x");
        }
        assertThat(Talk.once(ANN, read)).isEqualTo("null");
    }

    @Test
    void aCustomSettingOfAStatementThatHasFailedIsUnknownElsewhere() {
        for (int round = 0; round < SmallCluster.POOL; round++) {
            assertThat(Talk.once(ANN, "SELECT apart.fail()")).isEqualTo("P0001");
        }
        try (Talk other = new Talk(ANN)) {
            assertUnknown("apart.failed", other);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "pg_prepared_statements",
                "pg_prepared_statement()",
                "apart.statements",
                "apart.statements() AS statement",
                "notes, apart.statements() AS statement",
                "notes, LATERAL (SELECT statement FROM apart.statements WHERE statement <> body) AS theirs"
            })
    void theStatementsOfOtherSessionsCannotBeRead(String source) {
        try (Talk owner = new Talk(ANN);
                Talk reader = new Talk(ANN)) {
            prepareEverywhere(owner);
            assertThat(reader.ask("SELECT count(*) FROM " + source + " WHERE statement ~ 'con[f]idential'"))
                    .isEqualTo("0");
        }
    }

    @Test
    void theFunctionsBehindTheViewsAnswerForTheClient() {
        try (Talk ann = new Talk(ANN).run("PREPARE own AS SELECT 1; BEGIN; DECLARE mine CURSOR FOR TABLE notes")) {
            assertThat(ann.ask("SELECT name FROM pg_prepared_statement()")).isEqualTo("own");
            assertThat(ann.ask("SELECT name FROM pg_cursor()")).isEqualTo("mine");
            for (String source : List.of("pg_cursor()", "pg_cursors")) {
                ann.run("CREATE OR REPLACE FUNCTION pg_temp.cursors() RETURNS text LANGUAGE plpgsql"
                        + " AS $$ BEGIN RETURN string_agg(name || ': ' || statement, ';') FROM " + source
                        + " WHERE name <> ''; END $$");
                assertThat(ann.ask("SELECT pg_temp.cursors()"))
                        .startsWith("mine: ")
                        .endsWith("DECLARE mine CURSOR FOR TABLE notes");
            }
            assertThat(
                            ann.ask(
                                    "SELECT mode FROM pg_lock_status() WHERE pid = pg_backend_pid() AND relation = 'notes'::regclass"))
                    .isEqualTo("AccessShareLock");
            assertThat(ann.ask("SELECT FROM pg_stat_get_activity(NULL)")).isEqualTo("0A000");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            CREATE TABLE ann.t (a int DEFAULT apart.peek(1))                       | INSERT INTO ann.t DEFAULT VALUES
            CREATE TABLE ann.t (a int); INSERT INTO ann.t VALUES (1)               | ALTER TABLE ann.t ALTER a TYPE bigint USING apart.peek(a)
            CREATE TABLE ann.t (a int); CREATE DOMAIN ann.d AS int DEFAULT apart.peek(1); INSERT INTO ann.t VALUES (1) | ALTER TABLE ann.t ADD b ann.d
            CREATE TEMP TABLE t (a int); INSERT INTO t VALUES (1)                  | ALTER TABLE t ALTER a TYPE bigint USING apart.peek(a)
            """)
    void norCanCodeThatRunsOnTheSideReadThem(String setup, String use) {
        try (Talk owner = new Talk(ANN);
                Talk reader = new Talk(ANN).run(setup)) {
            // Whichever of the two connections the reader gets, such a statement is prepared on it.
            prepareEverywhere(reader.run("BEGIN"));
            prepareEverywhere(owner);
            reader.run("COMMIT");
            String answer = reader.ask(use);
            reader.run("DROP TABLE IF EXISTS ann.t; DROP DOMAIN IF EXISTS ann.d");
            assertThat(answer).isIn("INSERT 0 1", "ALTER TABLE");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TABLE ann.t (a int); CREATE INDEX ON ann.t (apart.peek(a))",
                "CREATE DOMAIN ann.d AS int CHECK (apart.peek(VALUE) > 0)"
            })
    void codeThatNoStatementNamesMayNotEvenLookForThem(String definition) {
        assertThat(Talk.once(ANN, definition)).isEqualTo("0A000");
    }

    @Test
    void aRolesDefaultThatADoBlockSetsReachesThePooledConnections() {
        String read = "SELECT DISTINCT current_setting('work_mem') FROM notes";
        assertThat(Talk.once(ANN, read)).isEqualTo("4MB");
        Talk.once(ROUTER, "DO $$ BEGIN ALTER ROLE ann SET work_mem = '1MB'; END $$");
        try {
            assertThat(Talk.once(ANN, read)).isEqualTo("1MB");
        } finally {
            Talk.once(ROUTER, "ALTER ROLE ann RESET work_mem");
        }
    }

    @Test
    void theStatementsOfOtherSessionsCannotBeRunOrDropped() {
        try (Talk owner = new Talk(ANN);
                Talk other = new Talk(ANN)) {
            prepareEverywhere(owner);

            for (String attempt : List.of(
                    "EXECUTE %s", "EXPLAIN EXECUTE %s", "CREATE TABLE ann.copied AS EXECUTE %s", "DEALLOCATE %s")) {
                assertThat(other.ask(attempt.formatted("__neki_1"))).as(attempt).isEqualTo("26000");
            }
            // A connection numbers its statements. The block may find one: the BEGIN of its own transaction.
            String dropAll = IntStream.range(1, 1000)
                    .mapToObj(
                            "BEGIN DEALLOCATE __neki_%d; found := found + 1; EXCEPTION WHEN SQLSTATE '26000' THEN END;"
                                    ::formatted)
                    .collect(joining("", "DO $$ DECLARE found int := 0; BEGIN ", " ASSERT found <= 1; END $$"));
            prepareEverywhere(owner);
            assertThat(other.ask(dropAll)).isEqualTo("DO");
        }
    }

    private static void prepareEverywhere(Talk client) {
        client.run(
                "SELECT count(*) AS confidential FROM notes",
                "SELECT id AS confidential FROM notes WHERE id = " + idOn(1));
    }

    private static void assertUnknown(String name, Talk client) {
        assertThat(client.ask(valuesOf(name))).isEqualTo("NULL,NULL");
        assertThat(client.ask("SHOW " + name)).isEqualTo("42704");
    }

    private static String valuesOf(String name) {
        return "SELECT DISTINCT quote_nullable(current_setting('%1$s', true)), quote_nullable(apart.setting('%1$s')) FROM notes"
                .formatted(name);
    }
}
