package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.OTHER_ROUTER;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A statement never runs new code on the shard that was chosen for the old. Nothing is hidden from any role here. */
class ChangedCodeTest {
    private static final String DATABASE = "changed_code";
    private static final String CALLED = "CREATE OR REPLACE FUNCTION called(int) RETURNS bigint LANGUAGE plpgsql AS ";
    private static final String HARMLESS = CALLED + "'BEGIN RETURN $1; END'";
    private static final String COUNTING = CALLED + "'BEGIN RETURN count(*) FROM items; END'";
    private static final String CURSOR =
            "BEGIN; DECLARE c CURSOR FOR SELECT %s FROM %s generate_series(1, 2000) n; MOVE c";

    @BeforeAll
    static void create() {
        Talk.once(ROUTER, "CREATE DATABASE " + DATABASE);
        try (Talk admin = admin();
                Talk ann = ann()) {
            admin.run("GRANT CREATE ON SCHEMA public TO ann; CREATE SCHEMA own AUTHORIZATION ann");
            ann.run("""
                    CREATE TABLE items (id int PRIMARY KEY);
                    CREATE TABLE sizes (id int PRIMARY KEY);
                    CREATE TABLE own.items (id int);
                    CREATE TABLE own.sizes (id int);
                    CREATE FUNCTION sized() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN PERFORM FROM sizes; RETURN called(1); END';
                    CREATE VIEW listed AS SELECT 1 AS id;
                    CREATE FUNCTION later() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN
                        PERFORM pg_advisory_xact_lock_shared(7);
                        RETURN called(1) + (SELECT count(*) FROM listed) + (SELECT count(*) FROM sizes);
                    END $$""");
            admin.run(
                    "SELECT __neki.shard_table('items'), __neki.reference_table('own.items')",
                    "INSERT INTO items SELECT generate_series(1, 30)");
        }
    }

    @BeforeEach
    void restore() {
        try (Talk ann = ann()) {
            ann.run(HARMLESS);
        }
    }

    @AfterAll
    static void drop() {
        assertThat(Talk.once(ROUTER, "DROP DATABASE " + DATABASE)).isEqualTo("DROP DATABASE");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET LOCAL ROLE ann; " + CALLED + "'BEGIN RETURN count(*) FROM pg_prepared_statements; END'",
                "CREATE OR REPLACE VIEW listed AS TABLE items",
                "SELECT __neki.shard_table('sizes')"
            })
    void noChangeOvertakesARunningStatement(String change) {
        try (Talk admin = admin();
                Talk ann = ann();
                Talk direct = holdUp(ann)) {
            assertThat(admin.run("BEGIN", change).ask("COMMIT")).isEqualTo("0A000");
            direct.run("SELECT pg_advisory_unlock(7)");
            assertThat(ann.answer()).isEqualTo("2");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "WITH sizes AS (SELECT) SELECT sized() FROM sizes",
                "SELECT sized(), (SELECT count(*) FROM own.sizes)"
            })
    void aStatementThatWaitsInsideAFunctionHasBegun(String query) {
        try (Talk admin = admin();
                Talk ann = ann();
                Talk direct = direct().run("BEGIN; LOCK public.sizes")) {
            ann.send(query);
            direct.await("SELECT count(*) FROM pg_locks WHERE NOT granted", "1");
            assertThat(admin.ask(COUNTING)).isEqualTo("0A000");
            direct.run("COMMIT");
            assertThat(ann.answer()).startsWith("1");
        }
    }

    /** It was sent before the change was announced, so no check of the epoch is left to stop it. */
    @Test
    void soHasOneThatWaitsForAThirdSessionsLock() {
        try (Talk admin = admin();
                Talk ann = ann().run("SELECT called(1), (SELECT count(*) FROM sizes)");
                Talk direct = direct().run("BEGIN; LOCK public.sizes")) {
            ann.send("SELECT called(1), (SELECT count(*) FROM sizes)");
            direct.await("SELECT count(*) FROM pg_locks WHERE NOT granted", "1");
            String outcome = admin.ask(COUNTING);
            direct.run("COMMIT");
            assertThat(outcome + " " + ann.answer()).isIn("0A000 1,0", "CREATE FUNCTION 30,0");
        }
    }

    @Test
    void theChangeWaitsForTheStatement() {
        try (Talk admin = admin();
                Talk ann = ann();
                Talk direct = holdUp(ann)) {
            admin.run(CALLED + "'BEGIN RETURN $1 + 0; END'").send(COUNTING);
            direct.await(
                    "SELECT count(*) FROM pg_locks WHERE relation = '__neki.epoch_fence'::regclass AND mode = 'AccessExclusiveLock'",
                    "1");
            direct.run("SELECT pg_advisory_unlock(7)");
            assertThat(ann.answer()).isEqualTo("2");
            assertThat(admin.answer()).isEqualTo("CREATE FUNCTION");
            assertThat(ann.ask("SELECT later()")).isEqualTo("31");
        }
    }

    @Test
    void neitherAnOpenTransactionNorAStatementThatHasNotBegunHoldsItUp() {
        try (Talk admin = admin();
                Talk ann = ann().run("BEGIN; SELECT called(1)");
                Talk direct = direct()) {
            admin.run("BEGIN; LOCK own.items", COUNTING);
            ann.send("SELECT called(1), (SELECT count(*) FROM own.items)");
            direct.await("SELECT count(*) FROM pg_locks WHERE NOT granted", "1");
            assertThat(admin.ask("COMMIT")).isEqualTo("COMMIT");
            assertThat(ann.answer()).isEqualTo("30,0");
        }
    }

    /** Without a sharded table, the cursor is the authoritative shard's own. */
    @ParameterizedTest
    @CsvSource({"'items,', 40001", "'', 0A000"})
    void anotherSessionsCursorEndsOnlyIfItsShardMayBeWrong(String table, String state) {
        try (Talk admin = admin();
                Talk ann = ann().run(CURSOR.formatted("called(5)", table))) {
            admin.run(CALLED + "'BEGIN RETURN $1 + 0; END'");
            assertThat(ann.ask("FETCH LAST c")).isEqualTo("5");
            ann.run("COMMIT", CURSOR.formatted("called(5)", table));
            admin.run(COUNTING);
            assertThat(ann.ask("FETCH LAST c")).isEqualTo(state);
        }
    }

    @Test
    void soDoesOneThatAFunctionHasOpened() {
        try (Talk ann = ann().run("""
                BEGIN;
                CREATE FUNCTION opened(c refcursor) RETURNS refcursor LANGUAGE plpgsql
                AS 'BEGIN OPEN c FOR SELECT called(n) FROM generate_series(1, 3) n; RETURN c; END';
                SELECT opened('c')""")) {
            assertThat(ann.ask("FETCH c")).isEqualTo("1");
            assertThat(ann.run(COUNTING).ask("FETCH c")).isEqualTo("0A000");
        }
    }

    @Test
    void noChangeOvertakesTheSessionsOwnCursor() {
        try (Talk ann = ann()) {
            assertThat(ann.run(CURSOR.formatted("called(n)", "items,")).ask(COUNTING))
                    .isEqualTo("0A000");
            assertThat(ann.run("ROLLBACK", CURSOR.formatted("n", "items,")).ask(COUNTING))
                    .isEqualTo("CREATE FUNCTION");
        }
    }

    @Test
    void norADeferredTrigger() {
        try (Talk ann = ann().run("""
                        CREATE TABLE noted (n int);
                        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM called(1); RETURN NULL; END';
                        CREATE CONSTRAINT TRIGGER note AFTER INSERT ON noted INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()""", "BEGIN; INSERT INTO noted VALUES (1)");
                Talk admin = admin()) {
            assertThat(admin.ask(COUNTING)).isEqualTo("0A000");
            assertThat(ann.ask(COUNTING)).isEqualTo("0A000");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ALTER TRIGGER tally ON tallied RENAME TO other", "ALTER TABLE tallied RENAME TO other"})
    void aDeferredTriggerDoesNotEscapeTheRouterUnderAnotherName(String change) {
        try (Talk admin = admin().run("""
                BEGIN;
                CREATE TABLE tallied (n int);
                CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM count(*) FROM items; RETURN NULL; END';
                CREATE CONSTRAINT TRIGGER tally AFTER INSERT ON tallied INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION tally();
                INSERT INTO tallied VALUES (1)""")) {
            assertThat(admin.ask(change)).isEqualTo("0A000");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"public.items,", ""})
    void aNewSearchPathLeadsNoCursorToAShardedTable(String table) {
        try (Talk ann = ann().run(COUNTING, "SET search_path = own, public")) {
            ann.run(CURSOR.formatted("called(n)", table), "SET search_path = public");
            assertThat(ann.ask("FETCH LAST c")).isEqualTo("0A000");
        }
    }

    /** Returns a connection to the first shard that keeps the client inside {@code later()}, before its other steps. */
    private static Talk holdUp(Talk client) {
        Talk direct = direct().run("SELECT pg_advisory_lock(7)");
        client.send("SELECT later()");
        direct.await("SELECT count(*) FROM pg_locks WHERE NOT granted", "1");
        return direct;
    }

    private static Talk direct() {
        return new Talk(SmallCluster.shard(1).withDatabase(DATABASE));
    }

    private static Talk admin() {
        return new Talk(OTHER_ROUTER.withDatabase(DATABASE));
    }

    private static Talk ann() {
        return new Talk(ANN.withDatabase(DATABASE));
    }
}
