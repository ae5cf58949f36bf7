package dev.neki.conformance.transaction;

import static dev.neki.conformance.fixture.Sql.meanwhile;
import static dev.neki.conformance.fixture.Sql.state;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.server.embedded.Endpoint;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a client sees of the transactions of a client of another router. */
class VisibilityTest {
    private static final int ROUNDS = 120;

    private final Endpoint database = FourKeys.tables(SharedCluster.BY_ID_TCP);
    private final WireClient client = WireClient.connect(database);
    private final WireClient other =
            WireClient.connect(SharedCluster.secondRouter().withDatabase(database.database()));

    @AfterEach
    void disconnect() {
        client.close();
        other.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM t WHERE id >= 100",
                "UPDATE t SET n = 1 WHERE n = 0 AND id >= 100",
                "INSERT INTO t SELECT id, 1 FROM t WHERE n = 0 AND id >= 100 ON CONFLICT (id) DO UPDATE SET n = 1",
                "MERGE INTO t USING t s ON s.id = t.id AND s.id >= 100 WHEN MATCHED THEN DELETE"
            })
    void aWriteOnAllShardsSeesEachTransactionWhole(String write) {
        whileWriting(
                round -> "INSERT INTO t VALUES (%d), (%d)".formatted(100 + 2 * round, 101 + 2 * round),
                () -> assertThat(value(client, write)).matches(".*[02468]"));
    }

    @Test
    void aWriteThatWaitsForARowLetsItsHolderCommit() {
        value(other, "BEGIN; UPDATE t SET n = 10 WHERE id IN (1, 2); INSERT INTO t VALUES (3202)");
        CompletableFuture<String> write = meanwhile(() -> value(client, "UPDATE t SET n = n + 1"));
        Sql.awaitLockWaits(SharedCluster.BY_ID_TCP, 2);
        assertThat(value(other, "COMMIT")).isEqualTo("COMMIT");
        assertThat(write.join()).isEqualTo("UPDATE 4");
        assertThat(value(client, "SELECT sum(n) FROM t")).isEqualTo("24");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aLaterCommitIsNeverSeenWithoutAnEarlierOne(int first) {
        int second = 3 - first;
        whileWriting(
                round -> "UPDATE t SET n = n + 1 WHERE id = " + (round % 2 == 0 ? first : second),
                () -> assertThat(
                                value(client, "SELECT sum(CASE id WHEN %d THEN n ELSE -n END) FROM t".formatted(first)))
                        .isIn("0", "1"));
    }

    @Test
    void aCommitThatWasSeenOnOneShardIsNotMissedOnAnother() {
        whileWriting(round -> "UPDATE t SET n = n + 1", () -> {
            List<Integer> seen = IntStream.of(2, 1, 6, 32)
                    .mapToObj(id -> Integer.valueOf(value(client, "SELECT n FROM t WHERE id = " + id)))
                    .toList();
            assertThat(seen).isSorted();
        });
    }

    @Test
    void repeatableReadHoldsOnAShardThatIsUsedLate() {
        value(client, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT n FROM t WHERE id = 1");
        value(other, "UPDATE t SET n = 1 WHERE id = 6");
        assertThat(value(client, "SELECT n FROM t WHERE id = 6")).isEqualTo("0");
        assertThat(state(client, "UPDATE t SET n = 2")).isEqualTo("40001");
    }

    @Test
    void serializableFindsAWriteSkewOnOneShard() {
        value(client, "INSERT INTO t VALUES (3201)");
        String read = "BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(n) FROM t WHERE id IN (1, 3201)";
        value(client, read);
        value(other, read);
        value(client, "UPDATE t SET n = 1 WHERE id = 1");
        value(other, "UPDATE t SET n = 1 WHERE id = 3201");
        assertThat(List.of(state(client, "COMMIT"), state(other, "COMMIT"))).containsExactly("ok", "40001");
    }

    @Test
    void aQueryWithoutTablesDoesNotChooseTheSerializableShard() {
        assertThat(state(
                        client,
                        "BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1; UPDATE t SET n = 1 WHERE id = 1; COMMIT"))
                .isEqualTo("ok");
    }

    @Test
    void repeatableReadKeepsToOneShardWhenTheFanoutIsSingle() {
        value(client, "SET __neki.fanout = single");
        value(client, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT n FROM t WHERE id = 1");
        value(other, "UPDATE t SET n = 1");
        assertThat(value(client, "SELECT n FROM t WHERE id = 1")).isEqualTo("0");
        value(client, "RESET __neki.fanout");
        assertThat(state(client, "SELECT n FROM t WHERE id = 2")).isEqualTo("0A000");
    }

    @ParameterizedTest
    @ValueSource(strings = {"READ COMMITTED", "REPEATABLE READ"})
    void anExportedSnapshotCoversAllShards(String level) {
        String name = value(other, "BEGIN ISOLATION LEVEL " + level + "; SELECT pg_catalog.pg_export_snapshot()");
        value(client, "UPDATE t SET n = 1");
        value(client, "BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '" + name + "'");
        assertThat(value(client, "SELECT sum(n) FROM t")).isEqualTo("0");
        assertThat(state(client, "SET TRANSACTION SNAPSHOT '" + name + "'")).isEqualTo("25001");
    }

    @ParameterizedTest
    @CsvSource({
        "REPEATABLE READ, nonsense, 22023",
        "REPEATABLE READ, FFF-FFF-F, 42704",
        "READ COMMITTED, nonsense, 0A000"
    })
    void aSnapshotThatNobodyHasExportedGivesPostgressError(String level, String name, String error) {
        value(client, "BEGIN ISOLATION LEVEL " + level);
        assertThat(state(client, "SET TRANSACTION SNAPSHOT '" + name + "'")).isEqualTo(error);
    }

    @Test
    void aSnapshotExportedInsideAnExpressionCoversAllShards() {
        String tagged = value(other, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 'x' || pg_export_snapshot()");
        value(client, "UPDATE t SET n = 1");
        value(client, "BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '" + tagged.substring(1) + "'");
        assertThat(value(client, "SELECT sum(n) FROM t")).isEqualTo("0");
        assertThat(value(other, "SELECT pg_export_snapshot() = pg_export_snapshot()"))
                .isEqualTo("f");
        assertThat(state(other, "SELECT pg_export_snapshot(), generate_series(1, 2)"))
                .isEqualTo("0A000");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT pg_catalog.pg_export_snapshot() AS unseen", "DECLARE unseen CURSOR FOR SELECT 1"})
    void aParseTakesTheSnapshotOfAllShards(String sql) {
        value(client, "BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL work_mem = '5MB'");
        client.send(new FrontendMessage.Parse("", sql, List.of()), FrontendMessage.Sync.INSTANCE);
        client.reply("").orThrow();
        value(other, "UPDATE t SET n = 1");
        assertThat(value(client, "SELECT count(DISTINCT n) FROM t")).isEqualTo("1");
    }

    /** Checks again and again while the other client writes. */
    private void whileWriting(IntFunction<String> write, Runnable check) {
        CompletableFuture<Long> writer = meanwhile(() -> IntStream.range(0, ROUNDS)
                .mapToObj(round -> value(other, write.apply(round)))
                .filter(tag -> !tag.endsWith(" 0"))
                .count());
        do {
            check.run();
        } while (!writer.isDone());
        assertThat(writer.join()).isEqualTo(ROUNDS);
    }
}
