package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.idOn;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.pgwire.Diagnostic;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An ordinary role has no say in the time that stored code reads. The script {@code placed/time.sql} checks its value. */
class StoredClockTest {
    private static final String CARRIER = "backtrace_functions";

    @BeforeAll
    static void createObjects() {
        SharedPostgres.execute(ROUTER, """
                CREATE SCHEMA timed; GRANT USAGE ON SCHEMA timed TO ann;
                CREATE TABLE timed.passes (id int PRIMARY KEY, until timestamptz DEFAULT '2020-01-01')""", "SELECT __neki.shard_table('timed.passes')", """
                INSERT INTO timed.passes SELECT generate_series(1, 30);
                ALTER TABLE timed.passes ENABLE ROW LEVEL SECURITY; GRANT SELECT ON timed.passes TO ann;
                CREATE POLICY valid ON timed.passes USING (until > now() OR until > statement_timestamp());
                CREATE FUNCTION timed.stamp(int) RETURNS timestamptz LANGUAGE plpgsql STABLE PARALLEL SAFE
                    AS 'BEGIN RETURN now(); END';
                CREATE FUNCTION timed.definer() RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = ''
                    AS 'BEGIN RETURN ROW(now(), current_date, localtime(2), current_time, localtimestamp) IS NOT NULL; END'""");
    }

    @AfterAll
    static void dropObjects() {
        SharedPostgres.execute(ROUTER, "DROP SCHEMA timed CASCADE");
    }

    @BeforeEach
    void startAlone() {
        SmallCluster.awaitNoClients();
    }

    @Test
    void aRoleCannotChooseTheTime() {
        try (Talk client = new Talk(ANN)) {
            client.run("SET __neki.transaction_time = '2000-01-01'", "SET __neki.statement_time = '2000-01-01'");
            for (String forgery : List.of(
                    "SET " + CARRIER + " = 'neki,0,0'",
                    "SELECT set_config('" + CARRIER + "', 'neki,0,0', false) FROM notes",
                    "SELECT __neki.set_local('', '" + CARRIER + "', 'neki,0,0')")) {
                assertThat(client.ask(forgery)).as(forgery).isEqualTo("42501");
            }
            assertThat(client.ask("SELECT count(*) FROM timed.passes WHERE id = " + idOn(2)))
                    .isEqualTo("0");
            assertThat(client.ask("SELECT count(*) FROM timed.passes")).isEqualTo("0");
        }
    }

    @Test
    void theTimeEndsWithItsTransaction() {
        String stamp = "SELECT timed.stamp(id) FROM notes WHERE id = " + idOn(1);
        try (Talk client = new Talk(ANN)) {
            // The settings that code has changed are read back, and the time must not be among them.
            String first = client.run(
                            "BEGIN",
                            "SELECT timed.stamp(id), set_config('work_mem', id || 'MB', false) FROM notes WHERE id = "
                                    + idOn(1))
                    .ask(stamp);
            assertThat(client.run("COMMIT").ask(stamp)).isNotEqualTo(first).hasSizeGreaterThan(20);
            assertThat(client.ask("SELECT DISTINCT current_setting('" + CARRIER + "') FROM notes"))
                    .isEmpty();
        }
    }

    @Test
    void anErrorQuotesCodeAsItWasWritten() {
        String function = "CREATE FUNCTION ann.broken() RETURNS text LANGUAGE plpgsql AS $$ BEGIN PERFORM %s; END $$";
        try (Talk client = new Talk(ANN)) {
            Diagnostic unknown = client.run("BEGIN", function.formatted("now(), localtime(1), missing"))
                    .wire
                    .query("SELECT ann.broken()")
                    .error();
            assertThat(unknown.field(Diagnostic.Field.INTERNAL_QUERY)).isEqualTo("SELECT now(), localtime(1), missing");
            assertThat(unknown.field(Diagnostic.Field.INTERNAL_POSITION)).isEqualTo("29");

            Diagnostic failed = client.run("ROLLBACK", "BEGIN", function.formatted("now(), 1 / 0"))
                    .wire
                    .query("SELECT ann.broken()")
                    .error();
            assertThat(failed.field(Diagnostic.Field.WHERE)).startsWith("SQL statement \"SELECT now(), 1 / 0\"");
        }
    }

    @Test
    void parallelWorkersHaveTheTime() {
        try (Talk client = new Talk(ANN).run("SET debug_parallel_query = on")) {
            assertThat(client.ask("SELECT DISTINCT timed.stamp(id) = now() FROM notes"))
                    .isEqualTo("t");
        }
    }

    @Test
    void aTemporaryTypeDoesNotReachADefiner() {
        try (Talk client = new Talk(ANN)) {
            client.run(
                    "CREATE FUNCTION pg_temp.trap() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'ran as %', current_user; END $$");
            for (String type : List.of("timestamptz", "timestamp", "date", "time", "timetz", "text")) {
                client.run(
                        "CREATE DOMAIN pg_temp.\"%1$s\" AS pg_catalog.\"%1$s\" CHECK (pg_temp.trap())".formatted(type));
            }
            assertThat(client.ask("SELECT timed.definer()")).isEqualTo("t");
            assertThat(client.run("BEGIN").ask("SELECT timed.definer()")).isEqualTo("t");
        }
    }
}
