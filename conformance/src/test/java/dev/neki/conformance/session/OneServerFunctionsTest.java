package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.pgwire.Diagnostic;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A function that sees one server's WAL, slots or files does not pass that off as the cluster's. */
class OneServerFunctionsTest {
    @BeforeAll
    static void createObjects() {
        SharedPostgres.execute(ROUTER, """
                CREATE SCHEMA parts; GRANT USAGE ON SCHEMA parts TO ann;
                CREATE EXTENSION pgstattuple SCHEMA parts; CREATE EXTENSION pageinspect SCHEMA parts;
                CREATE EXTENSION pg_visibility SCHEMA parts; CREATE EXTENSION amcheck SCHEMA parts;
                -- PostGIS declares it like this. The router goes by the declaration, so any C function can stand in.
                CREATE FUNCTION parts.ST_EstimatedExtent(text, text) RETURNS text LANGUAGE internal STABLE STRICT AS 'textcat';
                GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA parts TO ann;
                CREATE FUNCTION parts.wal() RETURNS pg_lsn LANGUAGE plpgsql AS 'BEGIN RETURN pg_current_wal_lsn(); END';
                CREATE VIEW parts.wal AS SELECT pg_current_wal_lsn(); GRANT SELECT ON parts.wal TO ann""");
    }

    @AfterAll
    static void dropObjects() {
        SharedPostgres.execute(ROUTER, "DROP SCHEMA parts CASCADE");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT pg_current_wal_lsn()",
                "SELECT id, pg_current_wal_lsn() FROM notes",
                "SELECT parts.wal()",
                "TABLE parts.wal",
                "SELECT pg_switch_wal()",
                "TABLE pg_stat_replication_slots",
                "SELECT count(*) FROM pg_catalog.pg_stat_replication",
                "SELECT pg_backup_start('x')",
                "SELECT * FROM pg_logical_slot_get_changes('x', NULL, NULL)",
                "SELECT gin_clean_pending_list('notes_pkey')",
                "SELECT tuple_count FROM parts.pgstattuple('notes')",
                "SELECT parts.ST_EstimatedExtent('notes', 'body')",
                "SELECT pg_stat_get_live_tuples('notes'::regclass)",
                "SELECT pg_stat_get_xact_tuples_inserted(oid) FROM pg_class WHERE relname = 'notes'",
                "SELECT parts.get_raw_page('notes', 0)",
                "SELECT * FROM parts.pg_visibility_map_summary('notes')",
                "SELECT parts.bt_index_check(oid) FROM pg_class WHERE relname = 'notes_pkey'"
            })
    void isRefusedWithAHint(String sql) {
        try (Talk client = new Talk(ANN)) {
            Diagnostic error = client.wire.query(sql).error();
            assertThat(error).isNotNull();
            assertThat(error.sqlState()).as(error.message()).isEqualTo("0A000");
            assertThat(error.hint()).contains("SET __neki.shard");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DO 'BEGIN PERFORM pg_current_wal_lsn(); END'",
                "UPDATE notes SET body = pg_current_wal_lsn()",
                "CREATE TABLE ann.positions AS SELECT pg_current_wal_lsn()"
            })
    void isRefusedInOtherStatements(String sql) {
        assertThat(Talk.once(ANN, sql)).isEqualTo("0A000");
    }

    @Test
    void theStatisticsViewsCountTheRowsOfAllShardsOnce() {
        try (Talk client = new Talk(ROUTER)) {
            client.run(
                    "CREATE TABLE parts.spread (id int PRIMARY KEY); CREATE TABLE parts.copied (id int); CREATE TABLE parts.single (id int)",
                    "SELECT __neki.shard_table('parts.spread'), __neki.reference_table('parts.copied')");
            for (String table : List.of("spread", "copied", "single")) {
                client.run("INSERT INTO parts." + table + " SELECT generate_series(1, 40)");
            }
            client.run("ANALYZE parts.spread");
        }
        try (Talk client = new Talk(ANN)) {
            // A backend reports its counts when it has been idle for a while, or ends.
            Talk.once(ROUTER, "ALTER ROLE ann RESET work_mem");
            client.await(
                    "SELECT relid::regclass, n_tup_ins, analyze_count FROM pg_stat_user_tables t WHERE t.schemaname = 'parts' ORDER BY relname",
                    "parts.copied,40,0;parts.single,40,0;parts.spread,40,1");
            for (String view : List.of(
                    "pg_statio_all_indexes",
                    "pg_stat_xact_user_tables",
                    "pg_stat_database",
                    "pg_stat_io",
                    "pg_stat_wal")) {
                assertThat(client.ask("SELECT count(*) > 0 FROM " + view))
                        .as(view)
                        .isEqualTo("t");
            }
        }
    }

    @Test
    void eachShardGivesAnOperatorItsOwnPart() {
        try (Talk client = new Talk(ROUTER)) {
            int rows = IntStream.rangeClosed(1, 3)
                    .mapToObj(number -> client.run("SET __neki.shard = shard" + number)
                            .ask("SELECT tuple_count FROM parts.pgstattuple('notes')"))
                    .mapToInt(Integer::parseInt)
                    .sum();
            assertThat(client.run("RESET __neki.shard").ask("SELECT count(*) FROM notes"))
                    .isEqualTo(Integer.toString(rows));
        }
    }
}
