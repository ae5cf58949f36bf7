package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.shard;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * No shard runs an ordinary role's code that the router has not analyzed, unless it is harmless. The view {@code shown}
 * hides all rows, but each shard alone would show some. The function {@code peek} throws P0001 if it sees one.
 */
class UnseenCodeTest {
    private static final String DATABASE = "unseen_code";
    private static final String PEEKING = "'BEGIN RETURN public.peek($1); END'";
    private static final String HARMLESS = "'BEGIN RETURN $1; END'";
    private static final String CALLED =
            "CREATE OR REPLACE FUNCTION called(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS ";

    private static final String STEADY =
            "CREATE FUNCTION steady() RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN 1 + count(*) FROM public.shown; END'";
    private static final String FORCE_POLICIES = "ALTER TABLE mine ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY";

    @BeforeAll
    static void create() {
        Talk.once(ROUTER, "CREATE DATABASE " + DATABASE);
        try (Talk admin = admin();
                Talk ann = ann()) {
            admin.run("""
                    CREATE TABLE papers (id int PRIMARY KEY);
                    CREATE TABLE bans (id int PRIMARY KEY, paper int);
                    CREATE TABLE bins (id int PRIMARY KEY);
                    SELECT __neki.shard_table('papers'), __neki.shard_table('bans'), __neki.shard_table('bins');
                    INSERT INTO bins VALUES (1);
                    INSERT INTO papers SELECT generate_series(1, 40);
                    INSERT INTO bans SELECT id + 100, id FROM papers;
                    CREATE VIEW shown AS SELECT * FROM papers WHERE NOT EXISTS (SELECT FROM bans WHERE paper = papers.id);
                    CREATE TABLE memos (id int PRIMARY KEY);
                    ALTER TABLE memos ENABLE ROW LEVEL SECURITY;
                    CREATE POLICY unbanned ON memos USING (id NOT IN (SELECT paper FROM bans));
                    CREATE FUNCTION is_banned(int) RETURNS boolean LANGUAGE sql SECURITY DEFINER
                    AS 'SELECT $1 IN (SELECT paper FROM public.bans)';
                    CREATE SCHEMA closed;
                    CREATE FUNCTION closed.peek(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN -1; END';
                    CREATE SCHEMA own AUTHORIZATION ann;
                    CREATE TRUSTED LANGUAGE other HANDLER plpgsql_call_handler;
                    GRANT SELECT ON shown, memos, bins TO ann;
                    GRANT CREATE ON SCHEMA public TO ann""");
            ann.run("""
                    CREATE FUNCTION peek(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
                        IF (SELECT count(*) FROM public.shown) > 0 THEN RAISE 'a hidden row'; END IF;
                        RETURN $1;
                    END $$;
                    CREATE FUNCTION counts() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM count(*) FROM public.bins; RETURN NEW; END';
                    CREATE TABLE mine (n int);
                    CREATE TABLE sizes (n int);
                    INSERT INTO mine VALUES (1)""", CALLED + HARMLESS);
        }
    }

    @AfterAll
    static void drop() {
        assertThat(Talk.once(ROUTER, "DROP DATABASE " + DATABASE)).isEqualTo("DROP DATABASE");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE STATISTICS s ON (n + %s(1)) FROM mine",
                "CREATE INDEX ON mine ((n + %s(1)))",
                "CREATE INDEX ON mine (n) WHERE n > %s(1)",
                "ALTER TABLE mine ADD CHECK (n >= %s(1))",
                "ALTER TABLE mine ADD EXCLUDE (n WITH =) WHERE (n > %s(1))",
                "ALTER TABLE mine ADD g int GENERATED ALWAYS AS (%s(n)) STORED",
                "CREATE TABLE parts (n int) PARTITION BY LIST ((n + %s(1)))",
                "CREATE DOMAIN d AS int CHECK (%s(VALUE) > 0)",
                "CREATE OPERATOR @@@ (RIGHTARG = int, FUNCTION = %s); CREATE STATISTICS s ON (n + @@@ 1) FROM mine",
                "CREATE FUNCTION gap(int, int) RETURNS float8 IMMUTABLE RETURN %s($1); CREATE TYPE span AS RANGE (SUBTYPE = int, SUBTYPE_DIFF = gap)",
                "CREATE FUNCTION to_int(mine) RETURNS int RETURN %s(1); CREATE CAST (mine AS int) WITH FUNCTION to_int AS ASSIGNMENT",
                "CREATE FUNCTION shown(mine) RETURNS text RETURN %s(1); CREATE CAST (mine AS text) WITH FUNCTION shown",
                "CREATE FUNCTION shown(mine) RETURNS json RETURN to_json(%s(1)); CREATE CAST (mine AS json) WITH FUNCTION shown",
                "CREATE FUNCTION unlike(int, int) RETURNS boolean RETURN %s($1) <> $2; CREATE OPERATOR !== (LEFTARG = int, RIGHTARG = int, FUNCTION = unlike);"
                        + " CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = int4eq, NEGATOR = !==)",
                "CREATE FUNCTION step(int, int) RETURNS int STRICT RETURN %s($1);"
                        + " CREATE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int, MSFUNC = int4pl, MINVFUNC = step, MSTYPE = int)"
            })
    void noObjectCanGetSuchCodeAtOnceOrLater(String definition) {
        try (Talk ann = ann()) {
            assertThat(failure(ann, definition.formatted("peek"))).isEqualTo("0A000");
            ann.run("BEGIN", definition.formatted("called"));
            assertThat(ann.ask(CALLED + PEEKING)).isEqualTo("0A000");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "EXPLAIN SELECT peek(1)",
                "EXPLAIN SELECT * FROM mine WHERE n = peek(1)",
                "EXPLAIN ANALYZE SELECT peek(1)",
                "EXPLAIN UPDATE mine SET n = peek(1)",
                "EXPLAIN CREATE TABLE copied AS SELECT peek(1)"
            })
    void noShardRunsSuchCodeWhileItPlans(String explain) {
        try (Talk ann = ann()) {
            ann.run(explain);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT query_to_xmlschema('SELECT peek(1)', true, true, '')                          |
            INSERT INTO mine VALUES (1) ON CONFLICT (n) WHERE peek(1) > 0 DO NOTHING             | CREATE UNIQUE INDEX ON mine (n)
            INSERT INTO mine VALUES (1) ON CONFLICT (n, peek(1)) DO NOTHING                      |
            TABLE mine              | CREATE POLICY p ON mine USING (peek(1) > 0)
            UPDATE mine SET n = 2   | CREATE POLICY p ON mine USING (EXISTS (SELECT FROM sizes WHERE n = steady()))
            ALTER TABLE sizes ADD FOREIGN KEY (n) REFERENCES mine (n) | CREATE UNIQUE INDEX ON mine (n); CREATE POLICY p ON mine USING (n = steady())
            UPDATE sizes SET n = 2  | CREATE RULE r AS ON UPDATE TO sizes DO ALSO INSERT INTO mine VALUES (peek(1))
            UPDATE sizes SET n = 2  | CREATE RULE r AS ON UPDATE TO sizes WHERE EXISTS (TABLE shown) DO ALSO DELETE FROM mine
            UPDATE fronted SET n = 2 | CREATE VIEW fronted AS SELECT n FROM mine WHERE n > peek(0); CREATE TRIGGER t INSTEAD OF UPDATE ON fronted FOR EACH ROW EXECUTE FUNCTION counts()
            UPDATE sizes SET n = 2  | ALTER TABLE sizes ALTER n SET DEFAULT peek(1); CREATE TRIGGER t BEFORE UPDATE ON sizes EXECUTE FUNCTION counts()
            UPDATE sizes SET n = 2  | CREATE FUNCTION forgets() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RESET ALL; RETURN true; END'; CREATE TRIGGER t AFTER UPDATE ON sizes WHEN (forgets()) EXECUTE FUNCTION counts()
            SELECT sets('77kB', false) | CREATE AGGREGATE sets(text, boolean) (SFUNC = set_config, STYPE = text, INITCOND = 'work_mem')
            """)
    void whatAShardWouldRunOnTheSideIsRefused(String statement, @Nullable String definitions) {
        try (Talk ann = ann().run("BEGIN", STEADY)) {
            if (definitions != null) {
                ann.run(definitions, FORCE_POLICIES);
            }
            assertThat(ann.ask(statement)).isEqualTo("0A000");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT n FROM mine WINDOW unused AS (ORDER BY mine.n ROWS 1 PRECEDING) | CREATE POLICY p ON mine USING (true)
            SELECT n FROM mine WINDOW unused AS (ORDER BY peek(1))                 | CREATE POLICY p ON mine USING (true)
            SELECT n FROM mine WINDOW unused AS (ROWS peek(1) PRECEDING)           | CREATE POLICY p ON mine USING (true)
            SELECT n FROM (SELECT n FROM mine WINDOW unused AS (ORDER BY peek(1))) inside | CREATE POLICY p ON mine USING (true)
            TABLE windowed                    | CREATE VIEW windowed AS SELECT n FROM mine WINDOW w AS (ORDER BY (SELECT count(*) FROM shown)); CREATE POLICY p ON mine USING (true)
            UPDATE mine SET n = 1 RETURNING n | CREATE POLICY p ON mine USING (n = steady() AND n = (SELECT steady()))
            SELECT runs()                     | CREATE FUNCTION format(text, int) RETURNS text RETURN 'SELECT peek(1)'; CREATE FUNCTION runs() RETURNS int LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('SELECT %L', 1); RETURN 1; END $$
            SELECT runs()                     | CREATE FUNCTION runs() RETURNS int LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('SELECT 1 /* %L */', '*/ + peek(1) /*'); RETURN 1; END $$
            TABLE barred                      | CREATE VIEW barred WITH (security_barrier) AS SELECT n FROM sizes WHERE n > peek(0) UNION SELECT 1
            SELECT one()                      | CREATE FUNCTION one(int DEFAULT peek(1)) RETURNS int LANGUAGE sql STABLE AS 'SELECT 1'
            SELECT * FROM one()               | CREATE FUNCTION one(int DEFAULT peek(1)) RETURNS SETOF int LANGUAGE sql STABLE AS 'SELECT 1'
            SELECT one(peek(1))               | CREATE FUNCTION one(int) RETURNS int LANGUAGE sql STABLE AS 'SELECT count(*)::int FROM bins WHERE id = 1'
            """)
    void whatTheRouterCanKeepFromTheShardsIsAnswered(String statement, String definitions) {
        try (Talk ann = ann().run("BEGIN", STEADY, definitions, FORCE_POLICIES)) {
            assertThat(ann.ask(statement)).isEqualTo("1");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT __neki.call_step('{execute,ann,c,public,SELECT peek(1)}')",
                "SELECT __neki.open_cursor('SELECT peek(1)')",
                "SELECT * FROM __neki.locking_query('SELECT peek(1)', NULL) AS peeked (n int)",
                "DO $$ BEGIN PERFORM __neki.call_execute('{execute,ann,c,public,SELECT peek(1)}'); END $$"
            })
    void noHelperOfTheRoutersRunsAClientsSqlOnAShard(String call) {
        try (Talk ann = ann()) {
            assertThat(ann.ask(call)).isEqualTo("0A000");
        }
    }

    @Test
    void noShardComputesTheDefaultOfANewColumnWithSuchCode() {
        try (Talk admin = admin().run("BEGIN")) {
            admin.run(
                    "CREATE FUNCTION visible() RETURNS bigint LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT count(*) FROM public.shown); END'",
                    "ALTER TABLE papers ADD seen bigint",
                    "ALTER TABLE papers DROP seen, ADD seen bigint DEFAULT visible()");
            assertThat(admin.ask("SELECT max(seen) FROM papers")).isEqualTo("0");
            admin.run(
                    "CREATE DOMAIN counted AS bigint DEFAULT visible(); CREATE TYPE shape AS (n int); CREATE TABLE shaped OF shape");
            assertThat(admin.ask("ALTER TYPE shape ADD ATTRIBUTE seen counted CASCADE"))
                    .isEqualTo("0A000");
        }
    }

    @Test
    void aCopyThatPostgresRejectsRunsNoSuchCode() {
        try (Talk ann = ann()) {
            assertThat(ann.ask("COPY mine (absent) FROM STDIN WHERE peek(1) > 0"))
                    .isEqualTo("42703");
        }
    }

    @Test
    void aNewTableIsNotTakenForOneThatAnotherSessionCommitsMeanwhile() {
        try (Talk ann = ann().run("BEGIN", "CREATE TABLE own.loot (n int)", "LOCK mine");
                Talk victim = admin()) {
            victim.send("CREATE TEMP TABLE copied AS SELECT n FROM mine");
            ann.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted", "t");
            ann.run("COMMIT");
            victim.answer();
            assertThat(ann.ask("SELECT count(*) FROM own.loot")).isEqualTo("0");
            ann.run("DROP TABLE own.loot");
        }
    }

    @Test
    void whatPlanningSetsStaysOnNoConnection() {
        try (Talk ann = ann();
                Talk other = ann()) {
            ann.run(
                    "CREATE FUNCTION own.litter() RETURNS int LANGUAGE plpgsql IMMUTABLE AS"
                            + " $$ BEGIN PERFORM set_config('work_mem', '77kB', false); RETURN 1; END $$",
                    "EXPLAIN SELECT own.litter()",
                    "DROP FUNCTION own.litter");
            assertThat(other.ask("SELECT current_setting('work_mem') FROM mine LIMIT 1"))
                    .isEqualTo("4MB");
        }
    }

    @Test
    void anIndexThatFailsToBuildIsCopiedWithItsOwnersRights() {
        try (Talk ann = ann();
                Talk admin = admin()) {
            ann.run("""
                    CREATE FUNCTION own.as_ann(int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
                        IF current_user <> 'ann' THEN RAISE 'run as %', current_user; END IF;
                        RETURN true;
                    END $$;
                    CREATE DOMAIN own.watched AS int CHECK (own.as_ann(VALUE));
                    CREATE TABLE own.twins (k int)""");
            admin.run("SELECT __neki.shard_table('own.twins', 'k')");
            ann.run("INSERT INTO own.twins SELECT n / 2 FROM generate_series(1, 40) n");
            assertThat(
                            ann.ask(
                                    "CREATE UNIQUE INDEX CONCURRENTLY twin ON own.twins (k) WHERE '{1}'::own.watched[] IS NOT NULL"))
                    .isEqualTo("23505");
            assertThat(ann.ask("SELECT indisvalid FROM pg_index WHERE indrelid = 'own.twins'::regclass"))
                    .isEqualTo("f");
            ann.run("DROP TABLE own.twins", "DROP FUNCTION own.as_ann CASCADE", "DROP DOMAIN own.watched");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PERFORM FROM memos",
                "PERFORM is_banned(1)",
                "INSERT INTO mine VALUES (2)",
                "EXECUTE current_setting('app.sql')",
                "PERFORM query_to_xml('TABLE shown', true, true, '')",
                "PERFORM ('TABLE shown'::text).ts_stat",
                "PERFORM query_to_xmlschema('SELECT peek(1)', true, true, '')",
                "PERFORM FROM pg_prepared_statements",
                "PERFORM set_config('work_mem', '1MB', false)",
                "PERFORM __neki.divert_trigger('INSERT', 1, 't', 'postgres', '', '(1)', NULL, NULL)",
                "DECLARE others refcursor := 'c'; BEGIN MOVE others; END"
            })
    void suchCodeMayNeitherChangeAnythingNorBorrowRights(String step) {
        try (Talk ann = ann().run("BEGIN", CALLED + "$$ BEGIN " + step + "; RETURN 1; END $$")) {
            assertThat(ann.ask("CREATE DOMAIN d AS int CHECK (called(VALUE) > 0)"))
                    .isEqualTo("0A000");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE VIEW own.sizes AS SELECT id AS n FROM shown",
                "CREATE FUNCTION own.abs(int) RETURNS int LANGUAGE plpgsql AS " + PEEKING,
                "ALTER FUNCTION peek RENAME TO abs",
                "ALTER FUNCTION called SECURITY DEFINER",
                "ALTER TABLE sizes ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON sizes USING (peek(n) > 0)"
            })
    void noNameInItCanComeToMeanMoreUnderAnySearchPath(String change) {
        try (Talk ann = ann().run("BEGIN", CALLED + "'BEGIN RETURN abs($1) + count(*) FROM sizes; END'")) {
            ann.run("CREATE STATISTICS s ON (n + called(1)) FROM mine");
            assertThat(ann.ask(change)).isEqualTo("0A000");
        }
    }

    @Test
    void aTemporaryViewThatTakesSuchANameStopsOnlyItsSession() {
        try (Talk ann = ann();
                Talk early = ann().run("CREATE TEMP VIEW sizes AS SELECT peek(1) AS n")) {
            ann.run(
                    CALLED + "'BEGIN RETURN max(n) FROM sizes; END'",
                    "CREATE DOMAIN d AS int CHECK (called(VALUE) > 0)");
            try {
                assertThat(early.ask("SELECT '{1}'::d[]")).isEqualTo("0A000");
                assertThat(ann.ask("SELECT '{1}'::d[]")).isEqualTo("{1}");
                assertThat(early.run("DROP VIEW sizes").ask("SELECT '{1}'::d[]"))
                        .isEqualTo("{1}");
            } finally {
                ann.run("DROP DOMAIN d", CALLED + HARMLESS);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"READ COMMITTED, 0A000", "REPEATABLE READ, 40001"})
    void twoTransactionsCannotEachDoHalf(String level, String state) {
        try (Talk first = ann().run(
                                "CREATE OR REPLACE FUNCTION calling() RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN called(1); END'");
                Talk second = ann().run("BEGIN ISOLATION LEVEL " + level, CALLED + PEEKING)) {
            first.run("CREATE STATISTICS s ON (n + calling()) FROM mine");
            try {
                assertThat(second.ask("COMMIT")).isEqualTo(state);
            } finally {
                first.run("DROP STATISTICS s");
            }
        }
    }

    @Test
    void anIndexThatOnlySomeShardsHaveCountsToo() {
        try (Talk direct = new Talk(shard(2).withDatabase(DATABASE));
                Talk ann = ann()) {
            direct.run("CREATE INDEX leftover ON mine ((n + called(1)))");
            String answer = ann.ask(CALLED + PEEKING);
            direct.run("DROP INDEX leftover");
            assertThat(answer).isEqualTo("0A000");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"query_to_xml('TABLE shown', true, true, '')::text", "set_config('work_mem', '1MB', false)"})
    void soDoPostgresOwnFunctionsInStatistics(String call) {
        String definition = "CREATE STATISTICS prying ON (n || " + call + ") FROM mine";
        try (Talk direct = new Talk(shard(1).withDatabase(DATABASE));
                Talk admin = admin();
                Talk ann = ann()) {
            assertThat(failure(ann, definition)).isEqualTo("0A000");
            ann.run("CREATE TABLE placed (n int)");
            direct.run(definition, "ALTER STATISTICS prying OWNER TO ann");
            admin.run("SELECT __neki.reference_table('placed')");
            String answer = ann.ask("ANALYZE mine");
            ann.run("DROP STATISTICS IF EXISTS prying", "DROP TABLE placed");
            assertThat(answer).isEqualTo("0A000");
        }
    }

    @Test
    void whatHasComeAnotherWayStopsOrdinaryRolesUntilItIsDropped() {
        try (Talk direct = new Talk(shard(1).withDatabase(DATABASE));
                Talk admin = admin();
                Talk ann = ann()) {
            ann.run("CREATE DOMAIN legacy AS int");
            direct.run("ALTER DOMAIN legacy ADD CHECK (peek(VALUE) > 0)");
            // Any commit that starts an epoch makes the router read the catalog.
            admin.run("SELECT __neki.reference_table('sizes')");
            assertThat(ann.ask("SELECT 1 FROM mine")).isEqualTo("0A000");
            assertThat(ann.ask("SELECT '{1}'::legacy[]")).isEqualTo("0A000");
            assertThat(admin.ask("SELECT detail FROM __neki.verify() WHERE problem = 'unconfined code'"))
                    .contains("legacy");
            assertThat(ann.run("DROP DOMAIN legacy").ask("SELECT 1 FROM mine")).isEqualTo("1");
        }
    }

    @Test
    void aSchemaThatTheRoleMayNotUseHidesNoFunction() {
        try (Talk ann = ann().run("BEGIN; SET search_path = closed, public")) {
            assertThat(ann.ask("SELECT peek(1)")).isEqualTo("1");
            ann.run(
                    "CREATE FUNCTION public.fixed() RETURNS int LANGUAGE plpgsql SET search_path = closed, public AS 'BEGIN RETURN peek(2); END'");
            assertThat(ann.run("RESET search_path").ask("SELECT fixed()")).isEqualTo("2");
        }
    }

    /** The caller may use the schema, and the routine's owner may not. */
    @Test
    void aDefinersNamesAreFoundAsItsOwnerFindsThem() {
        try (Talk admin = admin().run("BEGIN; SET ROLE ann")) {
            admin.run(
                    "CREATE FUNCTION lent() RETURNS int LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN RETURN (SELECT peek(3)); END'",
                    "RESET ROLE; SET search_path = closed, public");
            assertThat(admin.ask("SELECT lent()")).isEqualTo("3");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT peek(1)",
                "INSERT INTO mine VALUES (peek(1)) RETURNING n",
                "UPDATE mine m SET n = 1 FROM (SELECT peek(1) AS one) s WHERE n = one RETURNING one + (m.xmax::text = '')::int",
                "WITH mine AS (SELECT peek(1) AS one) DELETE FROM mine WHERE n IN (TABLE mine) RETURNING *",
                "WITH gone AS (DELETE FROM mine RETURNING n, peek(1)), more AS (INSERT INTO sizes VALUES (1)) SELECT peek FROM gone"
            })
    void describingADefinersStatementRunsNoCode(String statement) {
        try (Talk admin = admin().run("BEGIN; SET ROLE ann")) {
            admin.run(
                    "CREATE FUNCTION lent() RETURNS int LANGUAGE sql SECURITY DEFINER AS $$" + statement + "$$",
                    "RESET ROLE");
            assertThat(admin.ask("SELECT lent()")).isEqualTo("1");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DO $$ BEGIN CREATE FUNCTION fresh() RETURNS int RETURN peek(1); PERFORM fresh(); END $$",
                "DO $$ BEGIN CREATE TABLE fresh (n int DEFAULT peek(1)); INSERT INTO fresh DEFAULT VALUES; END $$",
                "ALTER TABLE mine ADD more int DEFAULT peek(1)"
            })
    void ddlRunsNoCodeOnEveryShard(String statement) {
        try (Talk ann = ann().run("BEGIN")) {
            assertThat(ann.ask(statement)).isIn("DO", "ALTER TABLE");
        }
    }

    @Test
    void anOrdinaryRolesFunctionInAnotherLanguageIsNotTakenToBeImmutable() {
        try (Talk ann =
                ann().run("BEGIN; CREATE FUNCTION opaque(int) RETURNS int LANGUAGE other IMMUTABLE AS " + PEEKING)) {
            assertThat(ann.ask("SELECT opaque(1)")).isEqualTo("0A000");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                CALLED + PEEKING,
                "CREATE TEMP VIEW sizes AS SELECT peek(1) AS n",
                "CREATE TEMP TABLE sizes (n int DEFAULT peek(1))",
                "ALTER FUNCTION peek RENAME TO abs"
            })
    void noNameCanBeRedefinedUnderACursor(String change) {
        for (String rows : List.of("generate_series(1, 3)", "shown")) {
            try (Talk ann = ann().run("BEGIN; DECLARE c CURSOR FOR SELECT called(1) FROM " + rows)) {
                assertThat(ann.run("CREATE TEMP TABLE harmless (n int)").ask(change))
                        .isEqualTo("0A000");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"CREATE OR REPLACE VIEW plain AS TABLE shown", "ALTER VIEW prying RENAME TO other"})
    void norCanAViewBeAltered(String change) {
        try (Talk ann = ann().run("BEGIN; CREATE VIEW plain AS SELECT 1 AS id; CREATE VIEW prying AS TABLE shown")) {
            assertThat(ann.run("DECLARE c CURSOR FOR SELECT 1").ask(change)).isEqualTo("0A000");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {CALLED + PEEKING, "ALTER TRIGGER prying ON mine RENAME TO other"})
    void norUnderADeferredTrigger(String change) {
        try (Talk ann = ann().run("""
                BEGIN;
                CREATE FUNCTION later() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM called(1); RETURN NULL; END';
                CREATE CONSTRAINT TRIGGER later AFTER INSERT ON mine INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION later();
                CREATE FUNCTION pries() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM peek(1); RETURN NULL; END';
                CREATE CONSTRAINT TRIGGER prying AFTER INSERT ON mine INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pries();
                INSERT INTO mine VALUES (2)""")) {
            assertThat(ann.ask(change)).isEqualTo("0A000");
        }
    }

    @Test
    void norUnderAnotherSessionsStatement() {
        try (Talk other = ann().run(
                                "BEGIN; DECLARE c CURSOR FOR SELECT called(n) FROM generate_series(1, 3) n; FETCH c");
                Talk ann = ann()) {
            assertThat(ann.ask(CALLED + PEEKING)).isEqualTo("0A000");
            assertThat(ann.ask(CALLED + HARMLESS)).isEqualTo("CREATE FUNCTION");
            assertThat(other.ask("FETCH c")).isEqualTo("2");
            other.run("COMMIT");
            ann.run(CALLED + PEEKING, CALLED + HARMLESS);
        }
    }

    @Test
    void aNewSearchPathLeadsACursorToNoHiddenRows() {
        try (Talk ann = ann().run("""
                BEGIN;
                CREATE TABLE own.shown (id int);
                CREATE FUNCTION public.counted() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN count(*) FROM shown; END';
                SET search_path = own, public;
                DECLARE c CURSOR FOR SELECT counted() FROM generate_series(1, 3);
                SET search_path = public""")) {
            assertThat(ann.ask("FETCH c")).isEqualTo("0");
        }
    }

    private static String failure(Talk client, String statements) {
        String answer = client.run("BEGIN").ask(statements);
        client.run("ROLLBACK");
        return answer;
    }

    private static Talk admin() {
        return new Talk(ROUTER.withDatabase(DATABASE));
    }

    private static Talk ann() {
        return new Talk(ANN.withDatabase(DATABASE));
    }
}
