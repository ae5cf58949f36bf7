package dev.neki.server.engine.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.call.ShardResult;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Statements inside others use the same entry, the same plan cache and the same retries as the client's own. */
class NestedStatementsTest extends OnScriptedShards {
    private static final String UPDATE = "UPDATE members SET name = 'x' WHERE id = 7";

    @Test
    void executeGivesThePreparedStatementsRowsAndTag() {
        scriptNames();
        ShardResult result = client.run("PREPARE names AS " + SCATTER, "EXECUTE names");
        assertThat(result.text()).hasSize(3);
        assertThat(result.tag()).isEqualTo("SELECT 3");
    }

    @Test
    void aNestedStatementFillsThePlanCache() {
        client.run("PREPARE one AS " + POINT, "EXECUTE one");
        assertThat(client.session().preparer().cached(POINT, List.of()).relayPlan(true))
                .isNotNull();
    }

    @Test
    void aNestedStatementIsPlannedAgainWhenStale() {
        client.run("PREPARE change AS " + UPDATE);
        engine.startEpochElsewhere();
        assertThat(client.run("EXECUTE change").tag()).isEqualTo("UPDATE 1");
        assertThat(committed(UPDATE)).hasSize(1);
    }

    @Test
    void aNestedErrorHasNoPositionInTheClientsText() {
        Diagnostic error = Diagnostic.error("22012", "division by zero").withPosition(30);
        client.run("PREPARE change AS " + UPDATE);
        engine.shardOf(7).on(UPDATE).fails(error);
        assertThat(client.failure("EXECUTE change").position()).isZero();
        engine.shardOf(7).on(UPDATE).fails(error);
        assertThat(client.failure(UPDATE).position()).isEqualTo(30);
    }

    @Test
    void aNestedWriteRollsBackWithItsTransaction() {
        client.run("PREPARE change AS " + UPDATE, "BEGIN", "EXECUTE change", "ROLLBACK");
        assertThat(shardsThatRan(UPDATE)).hasSize(1);
        assertThat(committed(UPDATE)).isEmpty();
    }

    @Test
    void explainOfExecuteShowsThePreparedStatementsPlan() {
        client.run("PREPARE one AS " + POINT);
        assertThat(client.column("EXPLAIN EXECUTE one"))
                .contains("Route", "  Shards: " + engine.shardOf(7).id().name());
        assertThat(engine.shardOf(7).statements()).doesNotContain(POINT);
    }

    @Test
    void explainAnalyzeRunsItsStatement() {
        assertThat(client.column("EXPLAIN ANALYZE " + UPDATE)).contains("  Tag: UPDATE 1");
        assertThat(engine.shardOf(7).committed()).containsExactly(UPDATE);
    }

    @Test
    void aCursorsQueryOutlivesItsDeclare() {
        scriptNames();
        client.run("BEGIN", "DECLARE names CURSOR FOR " + SCATTER);
        assertThat(client.column("FETCH 2 FROM names")).hasSize(2);
        assertThat(client.column("FETCH ALL FROM names")).hasSize(1);
        assertThat(client.column("FETCH BACKWARD ALL FROM names"))
                .containsExactlyInAnyOrder("shard1", "shard2", "shard3");
    }
}
