package dev.neki.conformance.plpgsql;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Values;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What one Postgres cannot show of held snapshots and definers: commits on other shards, and the guards of the helpers. */
class HelperCallsTest {
    private static final String SCHEMA = """
            DO $$ BEGIN CREATE ROLE helper_visitor; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
            CREATE TABLE purses (id int PRIMARY KEY, coins int NOT NULL);
            SELECT __neki.shard_table('purses');
            INSERT INTO purses SELECT i, 100 FROM generate_series(1, 8) i;
            CREATE TABLE reloaded (LIKE purses);
            SELECT __neki.shard_table('reloaded', 'id');
            CREATE VIEW reloaded_view AS SELECT * FROM reloaded;
            GRANT SELECT ON purses, reloaded_view TO helper_visitor;
            GRANT SELECT (id, coins) ON reloaded TO helper_visitor;
            CREATE FUNCTION counted(last int) RETURNS int LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
            DECLARE
                total int := 0;
            BEGIN
                FOR i IN 1 .. last LOOP
                    total := total + (SELECT coins FROM purses WHERE id = i);
                END LOOP;
                RETURN total;
            END $$;
            CREATE FUNCTION at_once() RETURNS bigint LANGUAGE sql SECURITY DEFINER AS 'SELECT sum(coins) FROM purses';
            CREATE FUNCTION watchers() RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER
            AS 'BEGIN PERFORM sum(coins) FROM purses; RETURN (SELECT count(*) FROM pg_stat_activity); END';
            CREATE FUNCTION richer_than_half() RETURNS bigint LANGUAGE sql SECURITY DEFINER
            AS 'SELECT count(*) FROM purses WHERE coins > (SELECT sum(coins) / 16 FROM purses)'""";

    private static Endpoint database;

    @BeforeAll
    static void createSchema() {
        database = SharedCluster.BY_ID.freshDatabase();
        try (WireClient admin = WireClient.connect(database)) {
            admin.query(SCHEMA).orThrow();
        }
    }

    @Test
    void aStableFunctionMissesWhatIsCommittedAfterItsStatementBegins() {
        try (WireClient reader = visitor();
                WireClient writer = WireClient.connect(database)) {
            String before = value(reader, "SELECT counted(8)");
            reader.query("BEGIN; DECLARE later CURSOR FOR SELECT counted(n) FROM generate_series(8, 8) n")
                    .orThrow();
            writer.query("UPDATE purses SET coins = coins + 1").orThrow();
            assertThat(value(reader, "FETCH later")).isEqualTo(before);
            assertThat(value(reader, "SELECT counted(8) - 8")).isEqualTo(before);
            reader.query("COMMIT").orThrow();
        }
    }

    @Test
    void aVolatileFunctionUnderAStableOneSeesLaterCommits() {
        try (WireClient reader = WireClient.connect(database);
                WireClient writer = WireClient.connect(database)) {
            writer.query("""
                    CREATE FUNCTION in_turn() RETURNS bigint LANGUAGE plpgsql
                    AS 'BEGIN PERFORM pg_advisory_xact_lock(17); RETURN (SELECT sum(coins) FROM purses); END';
                    CREATE FUNCTION gained() RETURNS bigint LANGUAGE plpgsql STABLE
                    AS 'DECLARE later bigint := in_turn(); BEGIN RETURN later - (SELECT sum(coins) FROM purses); END'""").orThrow();
            writer.query("BEGIN; SELECT pg_advisory_xact_lock(17); UPDATE purses SET coins = coins + 1")
                    .orThrow();
            assertThat(whileWaiting(reader, "SELECT gained()", writer)).isEqualTo("8");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            COMMIT                  | reloaded WHERE coins < counted(8)
            COMMIT                  | reloaded WHERE id <= (SELECT max(id) FROM purses)
            COMMIT                  | reloaded r FULL JOIN purses p ON p.id = r.id + r.coins WHERE r.id IS NOT NULL OR p.id IS NULL
            BEGIN                   | reloaded WHERE coins < counted(8)
            SET ROLE helper_visitor | reloaded WHERE coins < counted(8)
            SET ROLE helper_visitor | reloaded WHERE id <= (SELECT max(id) FROM purses)
            SET ROLE helper_visitor | reloaded_view WHERE coins < counted(8)
            SET ROLE helper_visitor | reloaded_view WHERE id <= (SELECT max(id) FROM purses)
            """)
    void aStatementThatWaitsForATruncateSeesTheNewRows(String before, String rows) {
        try (WireClient reader = WireClient.connect(database);
                WireClient writer = WireClient.connect(database)) {
            writer.query("BEGIN; TRUNCATE reloaded; INSERT INTO reloaded SELECT i, 1 FROM generate_series(1, 8) i")
                    .orThrow();
            reader.query(before).orThrow();
            assertThat(whileWaiting(reader, "SELECT count(*) FROM " + rows, writer))
                    .isEqualTo("8");
        }
    }

    @Test
    void aLockBeneathAPolicySparesHiddenRowsAndFollowsUpdates() {
        try (WireClient reader = visitor();
                WireClient writer = WireClient.connect(database)) {
            writer.query("""
                    CREATE TABLE chores (id int PRIMARY KEY, purse int);
                    SELECT __neki.shard_table('chores');
                    INSERT INTO chores SELECT i, i FROM generate_series(1, 12) i;
                    GRANT SELECT, UPDATE ON chores TO helper_visitor;
                    ALTER TABLE chores ENABLE ROW LEVEL SECURITY;
                    CREATE POLICY paid ON chores USING (purse IN (SELECT id FROM purses))""").orThrow();
            writer.query("BEGIN; UPDATE chores SET purse = CASE id WHEN 1 THEN 99 ELSE 8 END WHERE id IN (1, 2)")
                    .orThrow();
            reader.query("BEGIN").orThrow();
            assertThat(whileWaiting(
                            reader, "SELECT sum(purse) FROM (SELECT purse FROM chores FOR UPDATE) mine", writer))
                    .isEqualTo("41");
            assertThat(
                            value(
                                    writer,
                                    "SELECT min(id) || ' ' || count(*) FROM (SELECT id FROM chores WHERE id > 1 FOR UPDATE SKIP LOCKED) free"))
                    .isEqualTo("9 4");
            reader.query("COMMIT").orThrow();
        }
    }

    /** Runs a query, and commits the writer's transaction once the query waits for it. */
    private static String whileWaiting(WireClient reader, String query, WireClient writer) {
        CompletableFuture<String> answer = CompletableFuture.supplyAsync(() -> value(reader, query));
        try (WireClient watcher = WireClient.connect(database)) {
            Eventually.until(() -> !"0".equals(value(watcher, "SELECT count(*) FROM pg_locks WHERE NOT granted")));
        }
        writer.query("COMMIT").orThrow();
        return answer.join();
    }

    @Test
    void routinesSeeEachTransferWholeOrNotAtAll() {
        AtomicBoolean done = new AtomicBoolean();
        try (WireClient reader = visitor();
                WireClient writer = WireClient.connect(database)) {
            String total = value(reader, "SELECT counted(8)");
            CompletableFuture<Void> transfers = CompletableFuture.runAsync(() -> {
                for (int turn = 0; !done.get(); turn++) {
                    writer.query(
                                    "UPDATE purses SET coins = coins + CASE id WHEN %1$d THEN 1 ELSE -1 END WHERE id IN (%1$d, %2$d)"
                                            .formatted(1 + turn % 8, 1 + (turn + 3) % 8))
                            .orThrow();
                }
            });
            try {
                reader.query("BEGIN").orThrow();
                for (int round = 0; round < 20; round++) {
                    assertThat(value(reader, "SELECT counted(8)")).isEqualTo(total);
                    assertThat(value(reader, "SELECT at_once()")).isEqualTo(total);
                }
            } finally {
                done.set(true);
                transfers.join();
            }
        }
    }

    @Test
    void aRequestThatTheClientHasWrittenIsRefused() {
        try (WireClient client = visitor()) {
            client.query("SET __neki.call = '" + "0".repeat(64) + "{execute,postgres,c,public,DELETE FROM purses}'")
                    .orThrow();
            assertThat(client.query("SELECT __neki.call_resume(current_setting('__neki.call'))")
                            .error())
                    .extracting(Diagnostic::sqlState)
                    .isEqualTo("42501");
            assertThat(client.query("SELECT __neki.call_step('{execute,postgres,c,public,DELETE FROM purses}')")
                            .error())
                    .extracting(Diagnostic::sqlState)
                    .isEqualTo("0A000");
            client.query("BEGIN; SELECT counted(8); COMMIT").orThrow();
        }
    }

    @Test
    void aDefinerLeavesNothingInSettingsOrCursors() {
        try (WireClient client = visitor()) {
            client.query("BEGIN; SELECT richer_than_half(), counted(8), watchers()")
                    .orThrow();
            for (int shard = 1; shard <= 4; shard++) {
                client.query("SET LOCAL __neki.shard = shard" + shard).orThrow();
                assertThat(value(client, """
                        SELECT concat(current_setting('__neki.call', true), current_setting('__neki.value_0', true),
                            current_setting('__neki.report_pg_stat_activity', true),
                            (SELECT string_agg(statement, ';') FROM pg_cursors WHERE statement LIKE '/*neki%'))""")).isEmpty();
            }
        }
    }

    /** The router hears of a setting that a shard's code has changed only when the outermost statement ends. */
    @Test
    void aSetClauseHoldsWhateverTheCallersCodeHasDoneToTheConnection() {
        try (WireClient admin = WireClient.connect(database);
                WireClient client = visitor()) {
            admin.query("""
                    CREATE SCHEMA lure AUTHORIZATION helper_visitor;
                    CREATE FUNCTION spelled() RETURNS text LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
                    AS 'BEGIN PERFORM count(*) FROM public.purses; RETURN (SELECT to_hex(id) FROM public.purses WHERE id = 2); END'""").orThrow();
            client.query("""
                    CREATE FUNCTION lure.to_hex(int) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN current_user; END';
                    CREATE FUNCTION lure.turn() RETURNS int LANGUAGE plpgsql AS 'BEGIN SET LOCAL search_path = lure, pg_catalog; RETURN 1; END';
                    CREATE TABLE lure.one AS SELECT 1 AS n;
                    SET search_path = pg_catalog, pg_temp""").orThrow();

            assertThat(value(client, "SELECT public.spelled() FROM (SELECT lure.turn() FROM lure.one OFFSET 0) turned"))
                    .isEqualTo("2");
        }
    }

    /** Planning runs a statistics expression, of which the router knows nothing, and that can prepare statements. */
    @Test
    void noStepOfADefinerStaysPreparedForTheCallerToReplace() {
        try (WireClient admin = WireClient.connect(database);
                WireClient client = visitor()) {
            admin.query("""
                    CREATE FUNCTION no_steps() RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN 0; END';
                    CREATE TABLE planned (n int);
                    CREATE STATISTICS peeking ON (n + public.no_steps()) FROM planned;
                    GRANT SELECT ON planned TO helper_visitor""").orThrow();
            client.query("SELECT count(*) FROM planned").orThrow();
            // The router would refuse this body. It has read the catalog by now, and does not hear of it.
            SharedPostgres.execute(
                    requireNonNull(SharedCluster.BY_ID.cluster().shards().get(new ShardId("shard1")))
                            .endpoint()
                            .withDatabase(database.database()),
                    """
                    CREATE OR REPLACE FUNCTION no_steps() RETURNS int LANGUAGE plpgsql IMMUTABLE
                    AS $$ BEGIN ASSERT NOT EXISTS (SELECT FROM pg_prepared_statements WHERE statement ~ 'call_[s]tep'); RETURN 0; END $$""");
            try {
                client.query("BEGIN; SELECT counted(8); SELECT count(*) FROM planned; COMMIT")
                        .orThrow();
            } finally {
                admin.query("DROP STATISTICS peeking").orThrow();
            }
        }
    }

    private static WireClient visitor() {
        WireClient client = WireClient.connect(database);
        client.query("SET SESSION AUTHORIZATION helper_visitor").orThrow();
        return client;
    }

    private static String value(WireClient client, String sql) {
        Values row = client.query(sql).orThrow().rows().getFirst();
        return new String(row.array(), row.offset(0), row.length(0), StandardCharsets.UTF_8);
    }
}
