package dev.neki.conformance.write;

import static dev.neki.conformance.fixture.Sql.column;
import static dev.neki.conformance.write.WriteCluster.CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A statement that waits for a row while it moves to another shard follows it, as on Postgres. */
class MovedRowsTest {
    private final WireClient mover = WireClient.connect(WriteCluster.createTables(CLUSTER.router()));
    private final WireClient waiter = WireClient.connect(CLUSTER.router());

    @BeforeEach
    void beginMove() {
        column(mover, "INSERT INTO by_id VALUES (1, 0, 'moved'), (2, 0, 'stays'); INSERT INTO by_id_too VALUES (7)");
        column(mover, "BEGIN; UPDATE by_id SET n = 10 WHERE id = 2; UPDATE by_id SET id = 6 WHERE id = 1");
    }

    @AfterEach
    void close() {
        mover.close();
        waiter.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE by_id SET n = n + 1 WHERE note = 'moved'",
                "UPDATE by_id SET n = n + 1 WHERE id IN (1, 6) RETURNING id",
                "UPDATE by_id SET id = id + 100 WHERE note = 'moved'",
                "DELETE FROM by_id WHERE note = 'moved'",
                "WITH changed AS (UPDATE by_id SET n = 1 RETURNING 1) SELECT count(*) FROM changed",
                "SELECT id FROM by_id WHERE note = 'moved' FOR UPDATE",
                "SELECT id FROM by_id WHERE note = 'moved' ORDER BY n LIMIT 21 FOR SHARE",
                "SET LOCAL work_mem = 99; UPDATE by_id SET n = n + 1 RETURNING n > 0",
                "INSERT INTO by_id VALUES (3, 0, 'own'), (4, 0, 'own'); UPDATE by_id SET n = n + 1 RETURNING n > 0",
                "INSERT INTO by_id VALUES (3, 0, 'own'); SAVEPOINT s; DELETE FROM by_id; ROLLBACK TO s",
                "DELETE FROM by_id_too; SELECT id FROM by_id ORDER BY id FOR UPDATE",
                "DO $$ BEGIN INSERT INTO by_id VALUES (3, 0, 'own'); UPDATE by_id SET n = n + 1; END $$"
            })
    void aStatementFollowsTheRow(String statements) {
        // On Postgres that is the same as starting after the move.
        String sql = "BEGIN; " + statements + "; COMMIT; SELECT id, n FROM by_id ORDER BY id";
        try (WireClient postgres = WireClient.connect(WriteCluster.createTables(SharedPostgres.freshDatabase()))) {
            column(
                    postgres,
                    "INSERT INTO by_id VALUES (6, 0, 'moved'), (2, 10, 'stays'); INSERT INTO by_id_too VALUES (7)");
            assertThat(Comparison.of(sql, afterTheMove(sql), postgres.query(sql)))
                    .isEqualTo(Outcome.SAME);
        }
    }

    @Test
    void aWriteThatIsAllOfItsTransactionFollowsTheRow() {
        assertThat(afterTheMove("UPDATE by_id SET n = n + 1").orThrow().tags()).containsExactly("UPDATE 2");
        assertThat(column(waiter, "SELECT id || '/' || n FROM by_id ORDER BY id"))
                .containsExactly("2/11", "6/1");
    }

    @Test
    void aCursorThatMissesTheRowFails() {
        String sql = "DECLARE c CURSOR FOR SELECT id FROM by_id ORDER BY note FOR UPDATE; FETCH 1 FROM c";
        assertThat(afterTheMove(sql).error()).extracting(Diagnostic::sqlState).isEqualTo("40001");
        assertThat(column(waiter, "SELECT id || '/' || n FROM by_id ORDER BY id"))
                .containsExactly("2/10", "6/0");
    }

    @Test
    void aJoinFollowsTheRow() {
        assertThat(afterTheMove("UPDATE by_id t SET n = u.id FROM by_id_too u WHERE t.note = 'moved'")
                        .tags())
                .containsExactly("UPDATE 1");
        assertThat(column(waiter, "SELECT n FROM by_id WHERE id = 6")).containsExactly("7");
    }

    @Test
    void theOldKeyNoLongerMatches() {
        assertThat(afterTheMove("UPDATE by_id SET n = 1 WHERE id = 1").tags()).containsExactly("UPDATE 0");
    }

    @Test
    void otherRowsAreNotConcerned() {
        assertThat(afterTheMove("UPDATE by_id SET n = n + 1 WHERE note = 'stays'")
                        .orThrow()
                        .tags())
                .containsExactly("UPDATE 1");
        assertThat(column(waiter, "SELECT n FROM by_id WHERE id = 2")).containsExactly("11");
    }

    private Reply afterTheMove(String sql) {
        waiter.send(new FrontendMessage.Query(sql));
        Eventually.until(
                () -> WriteCluster.TOPOLOGY.shards().stream().anyMatch(shard -> {
                    try (WireClient direct = WireClient.connect(WriteCluster.shard(shard))) {
                        return !column(direct, "SELECT pid FROM pg_locks WHERE NOT granted")
                                .isEmpty();
                    }
                }),
                () -> "a wait for the moving row");
        column(mover, "COMMIT");
        return waiter.reply("");
    }
}
