package dev.neki.conformance.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.MeteredCluster;
import org.junit.jupiter.api.Test;

/** {@code pg_stat_statements} has the statements of all shards. */
class StatementStatisticsTest {
    private static final String LOOKUPS = " FROM pg_stat_statements WHERE query ~* '^select body from counted'";

    @Test
    void itAddsUpTheShardsAndIsResetOnAll() {
        try (Talk client = new Talk(MeteredCluster.freshDatabase("counted"))) {
            client.run(
                    "CREATE TABLE counted (id int PRIMARY KEY, body text)",
                    "SELECT __neki.shard_table('counted')",
                    "INSERT INTO counted SELECT generate_series(1, 20)",
                    "CREATE FUNCTION lookups() RETURNS numeric LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT sum(calls)"
                            + LOOKUPS + "); END $$",
                    "PREPARE lookup (int) AS SELECT body FROM counted WHERE id = $1");
            for (int id = 1; id <= 20; id++) {
                client.run("EXECUTE lookup(" + id + ")");
            }

            assertThat(client.ask("SELECT calls, rows, userid::regrole,"
                            + " dbid = (SELECT oid FROM pg_database WHERE datname = 'counted'),"
                            + " mean_exec_time BETWEEN min_exec_time AND max_exec_time,"
                            + " abs(mean_exec_time * calls - total_exec_time) < 1e-6" + LOOKUPS))
                    .isEqualTo("20,20,postgres,t,t,t");
            assertThat(client.ask("SELECT lookups()")).isEqualTo("20");
            assertThat(client.ask("SELECT count(*) > 0, count(query) FROM pg_stat_statements(showtext := false)"))
                    .isEqualTo("t,0");
            assertThat(client.ask("SELECT bool_or(query IS NOT NULL) = shown FROM unnest('{t,f,NULL}'::bool[]) shown,"
                            + " pg_stat_statements(shown) GROUP BY shown"))
                    .isEqualTo(client.ask("VALUES (true), (true)"));
            assertThat(client.ask("SELECT pg_stat_statements_reset(0, 0, 1)")).isEqualTo("0A000");
            assertThat(client.run("SELECT pg_stat_statements_reset()").ask("SELECT count(*)" + LOOKUPS))
                    .isEqualTo("0");
        }
    }
}
