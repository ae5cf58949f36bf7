package dev.neki.conformance.transaction;

import static dev.neki.conformance.fixture.Sql.state;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.runner.WireClient;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a rollback to a savepoint must leave alone, while the shards are still fetching ahead for a cursor. */
class SavepointTest {
    private final WireClient client = WireClient.connect(FourKeys.tables(SharedCluster.BY_ID));

    @BeforeEach
    void fill() {
        value(client, "INSERT INTO t SELECT generate_series(101, 2096)");
    }

    @AfterEach
    void disconnect() {
        client.close();
    }

    @Test
    void aCursorKeepsAllItsRows() {
        value(client, "BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT id, repeat('x', 2000) FROM t");
        for (int fetched = 0; fetched < 2000; fetched += 100) {
            value(client, "SAVEPOINT s");
            assertThat(value(client, "MOVE 100 FROM c")).isEqualTo("MOVE 100");
            value(client, "ROLLBACK TO s; RELEASE s");
        }
        assertThat(value(client, "MOVE ALL FROM c")).isEqualTo("MOVE 0");
    }

    @Test
    void earlierWritesSurviveThoughTheSavepointWaitsBehindACursor() {
        value(client, "BEGIN; UPDATE t SET n = 1 WHERE id IN (1, 2, 6, 32)");
        value(client, "DECLARE c NO SCROLL CURSOR FOR SELECT id, pg_sleep(0.001 * sign(id)) FROM t; MOVE 5 FROM c");
        value(client, "SAVEPOINT s");
        assertThat(state(client, "INSERT INTO t VALUES (1), (2), (6), (32)")).isEqualTo("23505");
        value(client, "ROLLBACK TO s");
        assertThat(value(client, "MOVE ALL FROM c")).isEqualTo("MOVE 1995");
        assertThat(value(client, "COMMIT")).isEqualTo("COMMIT");
        assertThat(value(client, "SELECT sum(n) FROM t")).isEqualTo("4");
    }

    @Test
    void anUpsertDoesNotWaitForeverForACursorThatNobodyReads() {
        value(client, "CREATE UNIQUE INDEX ON t (n) WHERE n > 0");
        value(client, "BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT id, repeat('x', 40000) FROM t; MOVE 1 FROM c");
        assertThat(value(client, "INSERT INTO t VALUES (3202, 1) ON CONFLICT (n) WHERE n > 0 DO NOTHING"))
                .isEqualTo("INSERT 0 1");
    }
}
