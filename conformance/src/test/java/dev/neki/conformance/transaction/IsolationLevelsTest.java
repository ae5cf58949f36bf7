package dev.neki.conformance.transaction;

import static dev.neki.conformance.fixture.Sql.state;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each isolation level keeps its promise across shards, for the clients of two routers. */
class IsolationLevelsTest {
    private static final int CLIENTS = 4;
    private static final int TRANSACTIONS =
            Integer.getInteger("neki.transactions", Boolean.getBoolean("neki.long") ? 2_000 : 25);
    private static final String SERIALIZABLE = "BEGIN ISOLATION LEVEL SERIALIZABLE";

    private static Endpoint first;
    private static Endpoint second;

    private final WireClient client = WireClient.connect(first);
    private final WireClient other = WireClient.connect(second);

    @BeforeAll
    static void createTables() {
        first = FourKeys.tables(SharedCluster.BY_ID_TCP);
        second = SharedCluster.secondRouter().withDatabase(first.database());
    }

    @BeforeEach
    void emptyTables() {
        value(client, "UPDATE t SET n = 0");
    }

    @AfterEach
    void disconnect() {
        client.close();
        other.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"})
    void concurrentTransactionsShowNoAnomaly(String level) {
        ListAppend lists = new ListAppend(first, level);
        AtomicInteger left = new AtomicInteger(CLIENTS * TRANSACTIONS);
        IntStream.range(0, CLIENTS)
                .mapToObj(seed -> CompletableFuture.runAsync(
                        () -> lists.play(
                                seed % 2 == 0 ? first : second, new Random(seed), () -> left.getAndDecrement() > 0),
                        Thread::startVirtualThread))
                .toList()
                .forEach(CompletableFuture::join);
        System.out.printf("%s: %d of %d transactions committed%n", level, lists.commits(), CLIENTS * TRANSACTIONS);
        assertThat(lists.faults()).isEmpty();
        assertThat(lists.commits()).isGreaterThan(CLIENTS * TRANSACTIONS / 10);
        assertThat(lists.anomalies(first)).isEmpty();
    }

    @Test
    void theCheckerFindsAWriteSkewAndATransactionSeenInPart() {
        Map<Integer, List<Integer>> lists = Map.of(1, List.of(10), 2, List.of(20));
        History skew = new History(
                List.of(
                        new History.Transaction(List.of(10), List.of(Map.of(2, List.of()))),
                        new History.Transaction(List.of(20), List.of(Map.of(1, List.of())))),
                lists,
                false);
        assertThat(skew.snapshotAnomalies()).isEmpty();
        assertThat(skew.isSerializable()).isFalse();
        History inPart = new History(
                List.of(
                        new History.Transaction(List.of(10, 20), List.of()),
                        new History.Transaction(List.of(), List.of(Map.of(1, List.of(10), 2, List.of())))),
                lists,
                true);
        assertThat(inPart.snapshotAnomalies()).hasSize(1);
    }

    @Test
    void ofAWriteSkewOverTwoShardsOnlyOneSideCommits() {
        value(client, SERIALIZABLE + "; SELECT n FROM t WHERE id = 1");
        value(other, SERIALIZABLE + "; SELECT n FROM t WHERE id = 2");
        value(client, "UPDATE t SET n = 1 WHERE id = 2");
        value(other, "UPDATE t SET n = 1 WHERE id = 1");
        assertThat(List.of(state(client, "COMMIT"), state(other, "COMMIT"))).containsExactly("ok", "40001");
        assertThat(value(client, "SELECT sum(n) FROM t")).isEqualTo("1");
    }

    /** The writer must come before the change that it has missed, and so before the reader, who has missed the writer. */
    @Test
    void aReaderAndAWriterThatFitNoOrderDoNotBothCommit() {
        value(client, SERIALIZABLE + "; SELECT n FROM t WHERE id = 1; UPDATE t SET n = 1 WHERE id = 2");
        value(other, SERIALIZABLE + "; UPDATE t SET n = 1 WHERE id = 1; COMMIT");
        assertThat(value(other, SERIALIZABLE + " READ ONLY; SELECT sum(n) FROM t WHERE id IN (1, 2)"))
                .isEqualTo("1");
        assertThat(List.of(state(other, "COMMIT"), state(client, "COMMIT"))).containsExactly("ok", "40001");
    }

    @Test
    void readersOfSeveralShardsDoNotConflict() {
        value(client, SERIALIZABLE + "; SELECT sum(n) FROM t");
        value(other, SERIALIZABLE + " READ ONLY DEFERRABLE; COMMIT");
        value(other, SERIALIZABLE + "; SELECT sum(n) FROM t");
        assertThat(List.of(state(client, "COMMIT"), state(other, "COMMIT"))).containsExactly("ok", "ok");
    }

    @Test
    void aSessionThatHasKeptToOneShardSucceedsOnSeveralWhenItRetries() {
        for (int round = 0; round < 20; round++) {
            value(client, SERIALIZABLE + "; UPDATE t SET n = n + 1 WHERE id = 1; COMMIT");
        }
        String move = SERIALIZABLE + "; UPDATE t SET n = 0 WHERE id = 1; UPDATE t SET n = 20 WHERE id = 2; COMMIT";
        assertThat(state(client, move)).isEqualTo("40001");
        assertThat(state(client, "ROLLBACK; " + move)).isEqualTo("ok");
    }

    @Test
    void noRoleCanTakeATicketByItself() {
        assertThat(state(client, "SELECT __neki.take_ticket('', true)")).isEqualTo("42501");
    }
}
