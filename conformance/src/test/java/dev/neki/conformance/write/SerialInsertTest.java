package dev.neki.conformance.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Once a router holds a block of a sequence, the event loop sends one-row inserts by itself. They still do what Postgres does. */
class SerialInsertTest {
    /** Enough for the router to reserve blocks. */
    private static final int REPEATS = 45;

    private static final String[] SCHEMA = {
        "CREATE TABLE clicks (id serial PRIMARY KEY, n int CHECK (n % 13 <> 0), at timestamptz DEFAULT now())",
        "CREATE TABLE tickets (n int, id bigint GENERATED ALWAYS AS IDENTITY (START 500 INCREMENT -3 MAXVALUE 500))",
        "CREATE TABLE notes (tenant int NOT NULL, id bigserial, PRIMARY KEY (tenant, id))",
        "CREATE TABLE narrow (id smallint NOT NULL, n int)",
        "CREATE SEQUENCE wide START 32730 OWNED BY narrow.id",
        "ALTER TABLE narrow ALTER id SET DEFAULT nextval('wide')",
        "CREATE TABLE doubled (id bigserial, n int)",
        "ALTER TABLE doubled ALTER id SET DEFAULT 2 * nextval('doubled_id_seq')"
    };

    private static Endpoint postgres;
    private static Endpoint router;

    @BeforeAll
    static void load() {
        postgres = SharedPostgres.freshDatabase(SCHEMA);
        router = SharedCluster.BY_ID.freshDatabase(SCHEMA);
        SharedPostgres.execute(
                router,
                "SELECT __neki.shard_table('clicks', 'id'), __neki.shard_table('tickets', 'id'),"
                        + " __neki.shard_table('notes', 'tenant'), __neki.shard_table('narrow', 'id'),"
                        + " __neki.shard_table('doubled', 'id')");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO clicks (n) VALUES (%d) RETURNING id, n, at = now()",
                "INSERT INTO clicks VALUES (DEFAULT, %d + 1) ON CONFLICT (id) DO NOTHING RETURNING id",
                "INSERT INTO clicks DEFAULT VALUES RETURNING id, n",
                "INSERT INTO clicks (id) VALUES (-%d) RETURNING id",
                "INSERT INTO clicks (n) VALUES (1) RETURNING id, currval('clicks_id_seq')",
                "INSERT INTO tickets VALUES (%d) RETURNING *",
                "INSERT INTO notes (tenant) VALUES (%d) RETURNING *",
                "INSERT INTO narrow (n) VALUES (%d) RETURNING *",
                "INSERT INTO doubled (n) VALUES (%d) RETURNING *"
            })
    void repeatedInsertsMatchPostgres(String insert) {
        try (WireClient actual = WireClient.connect(router);
                WireClient expected = WireClient.connect(postgres)) {
            for (int count = 1; count <= REPEATS; count++) {
                String sql = insert.formatted(count);
                List<String> steps = count % 7 == 0
                        ? List.of(count % 2 == 0 ? "BEGIN" : "BEGIN READ ONLY", sql, "COMMIT", "SELECT lastval()")
                        : List.of(sql, "SELECT lastval()");
                for (String step : steps) {
                    assertThat(Comparison.of(step, actual.query(step), expected.query(step)))
                            .as(sql)
                            .isEqualTo(Outcome.SAME);
                }
            }
            assertThat(Sql.value(actual, "SELECT * FROM __neki.verify()")).isNull();
        }
    }
}
