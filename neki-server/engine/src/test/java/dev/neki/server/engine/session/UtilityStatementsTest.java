package dev.neki.server.engine.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.SqlState;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The effects of DDL, DO and CALL, as the shards see them applied. */
class UtilityStatementsTest extends OnScriptedShards {
    private static final String CREATE = "CREATE TABLE shelves (id int)";

    @Test
    void ddlRunsOnTheAuthoritativeShardFirstAndCommitsOnAll() {
        client.run(CREATE);
        assertThat(shardsThatRan(CREATE)).startsWith("shard1").containsExactlyInAnyOrder("shard1", "shard2", "shard3");
        assertThat(committed(CREATE)).hasSize(3);
    }

    @Test
    void sidecarsHearOfAChangeBeforeItRunsAndUntilItsEpochHasBegun() {
        client.run(CREATE);
        List<String> onLast = engine.events("shard3: ");
        assertThat(onLast)
                .containsSubsequence(
                        "shard3: announce epoch change", "shard3: " + CREATE, "shard3: release epoch change");
        assertThat(shardsThatRan("__neki.advance_epoch(")).containsExactlyInAnyOrder("shard1", "shard2", "shard3");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void ddlThatFailsOnOneShardChangesNone(int shard) {
        engine.shard(shard).on(CREATE).fails("42P07");
        assertThat(client.failure(CREATE).sqlState()).isEqualTo("42P07");
        assertThat(committed(CREATE)).isEmpty();
        assertThat(shardsThatRan("__neki.advance_epoch(")).isEmpty();
        assertThat(engine.events("release epoch change")).hasSize(3);
    }

    @Test
    void aChangeThatASidecarHasForgottenDoesNotCommit() {
        engine.shard(2).breakNextLeases(1);
        assertThat(client.failure(CREATE).sqlState()).isEqualTo("40001");
        assertThat(committed(CREATE)).isEmpty();
        assertThat(engine.events("release epoch change")).hasSameSizeAs(engine.events("announce epoch change"));
    }

    @Test
    void severalChangesInOneTransactionStartOneEpoch() {
        client.run("BEGIN", CREATE, "DROP TABLE shelves", "COMMIT");
        // Each shard hears of it before the first change, and once more at the commit.
        assertThat(engine.events("announce epoch change")).hasSize(6);
        assertThat(shardsThatRan("__neki.advance_epoch(")).hasSize(3);
    }

    @Test
    void aRefusedStatementReachesNoShard() {
        assertThat(client.failure("ALTER TABLE members ADD CHECK (nextval('numbers') > 0)")
                        .sqlState())
                .isEqualTo("0A000");
        assertThat(engine.events("ALTER TABLE")).isEmpty();
        assertThat(engine.events("announce epoch change")).isEmpty();
    }

    @Test
    void aTemporaryTableStartsNoEpoch() {
        client.run("BEGIN", "CREATE TEMP TABLE scratch (id int)");
        assertThat(shardsThatRan("CREATE TEMP TABLE")).containsExactly("shard1");
        assertThat(engine.events("announce epoch change")).isEmpty();
    }

    @Test
    void aRolesNewDefaultsCloseThePooledConnectionsAfterTheCommit() {
        client.run("BEGIN", "ALTER ROLE clerk SET work_mem = '1MB'");
        assertThat(engine.events("close idle connections")).isEmpty();
        client.run("COMMIT");
        assertThat(engine.events("close idle connections")).hasSize(3);
    }

    @Test
    void vacuumRunsEverywhereOutsideAnyTransaction() {
        client.run("VACUUM members");
        assertThat(shardsThatRan("VACUUM members")).hasSize(3);
        assertThat(engine.shard(2).statements()).doesNotContain("BEGIN");
    }

    @Test
    void lockNeedsATransactionBlock() {
        assertThat(client.failure("LOCK TABLE members").sqlState()).isEqualTo(SqlState.NO_ACTIVE_SQL_TRANSACTION);
        client.run("BEGIN", "LOCK TABLE members");
        assertThat(shardsThatRan("LOCK TABLE")).hasSize(3);
    }

    @Test
    void aProcedureRunsOnTheShardOfItsKey() {
        client.run("CALL rename_member(7, 'Maja')");
        assertThat(shardsThatRan("CALL rename_member"))
                .containsExactly(engine.shardOf(7).id().name());
    }
}
