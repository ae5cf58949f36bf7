package dev.neki.conformance.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The router repeats a role or a custom setting without asking a shard, and the session still goes as on Postgres. */
class RepeatedSettingsTest {
    private static final String[] SCHEMA = {
        "CREATE TABLE tasks (id int PRIMARY KEY)",
        "INSERT INTO tasks SELECT generate_series(1, 8)",
        "GRANT SELECT ON tasks TO pg_monitor"
    };
    private static final String SEEN = "SELECT DISTINCT current_user, current_setting('app.tenant') FROM tasks";
    private static final List<String> REQUEST = List.of(
            "BEGIN",
            "SET LOCAL ROLE pg_monitor",
            "SELECT set_config('app.tenant', 'it''s \\ %d', true)",
            SEEN,
            "SAVEPOINT before",
            "SET app.tenant = 'undone %d'",
            "SHOW app.tenant",
            "SET LOCAL ROLE pg_signal_backend",
            SEEN,
            "ROLLBACK TO before",
            SEEN,
            "COMMIT",
            SEEN,
            "SELECT set_config('app.tenant', 'kept %d', false)",
            SEEN,
            "BEGIN",
            "SELECT set_config('app.tenant', 'lost %d', false)",
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
            "ROLLBACK",
            SEEN,
            "BEGIN",
            "CREATE ROLE never_committed",
            "SET LOCAL ROLE never_committed",
            "ROLLBACK",
            "BEGIN",
            "SET LOCAL ROLE never_committed",
            "ROLLBACK",
            "RESET app.tenant",
            SEEN);

    @Test
    void theSameRequestThreeTimes() {
        Endpoint router = SharedCluster.BY_ID.freshDatabase(SCHEMA);
        SharedPostgres.execute(router, "SELECT __neki.shard_table('tasks')");
        try (WireClient actual = WireClient.connect(router);
                WireClient expected = WireClient.connect(SharedPostgres.freshDatabase(SCHEMA))) {
            for (int round = 0; round < 3; round++) {
                for (String step : REQUEST) {
                    String sql = step.replace("%d", Integer.toString(round));
                    assertThat(Comparison.of(sql, actual.query(sql), expected.query(sql)))
                            .isEqualTo(Outcome.SAME);
                }
            }
        }
    }
}
