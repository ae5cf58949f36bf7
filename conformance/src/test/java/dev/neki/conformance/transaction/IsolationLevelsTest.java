package dev.neki.conformance.transaction;

import static dev.neki.conformance.fixture.Sql.meanwhile;
import static dev.neki.conformance.fixture.Sql.state;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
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
    private static final int KEYS = 12;
    private static final String SERIALIZABLE = "BEGIN ISOLATION LEVEL SERIALIZABLE";

    private static Endpoint first;
    private static Endpoint second;

    private final WireClient client = WireClient.connect(first);
    private final WireClient other = WireClient.connect(second);
    private final AtomicInteger values = new AtomicInteger();

    @BeforeAll
    static void createTables() {
        first = FourKeys.tables(SharedCluster.BY_ID_GRPC);
        second = SharedCluster.secondRouter().withDatabase(first.database());
        value(first, "CREATE TABLE lists (id int PRIMARY KEY, items text NOT NULL DEFAULT '')");
        value(first, "SELECT __neki.shard_table('lists')");
        value(first, "INSERT INTO lists SELECT generate_series(1, " + KEYS + ")");
    }

    @BeforeEach
    void emptyTables() {
        value(client, "UPDATE lists SET items = ''; UPDATE t SET n = 0");
    }

    @AfterEach
    void disconnect() {
        client.close();
        other.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"})
    void concurrentTransactionsShowNoAnomaly(String level) {
        List<CompletableFuture<List<History.Transaction>>> clients = IntStream.range(0, CLIENTS)
                .mapToObj(seed -> meanwhile(() -> play(seed % 2 == 0 ? first : second, level, new Random(seed))))
                .toList();
        List<History.Transaction> committed =
                clients.stream().flatMap(each -> each.join().stream()).toList();
        History history = new History(committed, lists(client.query(read("true"))), level.equals("READ COMMITTED"));
        System.out.printf("%s: %d of %d transactions committed%n", level, committed.size(), CLIENTS * TRANSACTIONS);
        assertThat(committed).hasSizeGreaterThan(CLIENTS * TRANSACTIONS / 10);
        assertThat(history.snapshotAnomalies()).isEmpty();
        assertThat(history.isSerializable() || !level.equals("SERIALIZABLE")).isTrue();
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

    private List<History.Transaction> play(Endpoint router, String level, Random random) {
        List<History.Transaction> committed = new ArrayList<>();
        try (WireClient session = WireClient.connect(router)) {
            for (int round = 0; round < TRANSACTIONS; round++) {
                History.Transaction done = new History.Transaction(new ArrayList<>(), new ArrayList<>());
                try {
                    if (random.nextInt(5) == 0) {
                        session.query("SET default_transaction_isolation = '" + level + "'")
                                .orThrow();
                        done.reads().add(lists(session.query(read("true"))));
                    } else {
                        session.query("BEGIN ISOLATION LEVEL " + level).orThrow();
                        IntStream.rangeClosed(0, random.nextInt(3)).forEach(step -> step(session, random, done));
                        session.query("COMMIT").orThrow();
                    }
                    committed.add(done);
                } catch (PostgresException failure) {
                    assertThat(failure.sqlState()).as(failure.getMessage()).isIn("40001", "40P01");
                    session.query("ROLLBACK");
                }
            }
        }
        return committed;
    }

    private void step(WireClient session, Random random, History.Transaction done) {
        int key = 1 + random.nextInt(KEYS);
        int kind = random.nextInt(5);
        if (kind < 2) {
            int value = values.incrementAndGet();
            session.query("UPDATE lists SET items = items || ' %d' WHERE id = %d".formatted(value, key))
                    .orThrow();
            done.appended().add(value);
        } else {
            done.reads().add(lists(session.query(read(kind == 4 ? "id % 3 = " + key % 3 : "id = " + key))));
        }
    }

    private static String read(String condition) {
        return "SELECT id, items FROM lists WHERE " + condition;
    }

    private static Map<Integer, List<Integer>> lists(Reply reply) {
        return reply.orThrow().rows().stream()
                .collect(Collectors.toMap(
                        row -> Integer.valueOf(row.text(0)),
                        row -> Splitter.on(' ')
                                .omitEmptyStrings()
                                .splitToStream(row.text(1))
                                .map(Integer::valueOf)
                                .toList()));
    }
}
