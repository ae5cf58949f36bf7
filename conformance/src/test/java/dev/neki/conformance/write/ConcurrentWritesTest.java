package dev.neki.conformance.write;

import static dev.neki.conformance.fixture.Sql.column;
import static dev.neki.conformance.write.WriteCluster.CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.runner.WireClient;
import dev.neki.topology.ShardId;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writes that the router drives lose nothing when several clients make them at once. */
class ConcurrentWritesTest {
    private static final int CLIENTS = 4;
    private static final int ROUNDS = 15;

    private final WireClient client = WireClient.connect(WriteCluster.createTables(CLUSTER.router()));

    @AfterEach
    void close() {
        client.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE by_id t SET n = t.n + u.n FROM by_id_too u WHERE u.id = t.id % 3 + 1",
                "UPDATE by_id t SET n = t.n + (SELECT min(n) FROM by_id_too WHERE t.n >= 0)",
                "MERGE INTO by_id t USING by_id_too u ON u.id = 7 - t.id WHEN MATCHED THEN UPDATE SET n = t.n + u.n",
                "INSERT INTO by_id SELECT g FROM generate_series(1, 6) g ON CONFLICT (id) DO UPDATE SET n = by_id.n + 1",
                "INSERT INTO by_id SELECT g FROM generate_series(1, 6) g ON CONFLICT (id) DO UPDATE SET n = by_id.n + (SELECT min(n) FROM by_id_too WHERE id <> by_id.id)"
            })
    void noIncrementIsLost(String increment) throws Exception {
        column(
                client,
                "INSERT INTO by_id SELECT generate_series(1, 6), 0; INSERT INTO by_id_too SELECT generate_series(1, 6), 1");

        atOnce(increment);

        assertThat(column(client, "SELECT DISTINCT n FROM by_id")).containsExactly(String.valueOf(CLIENTS * ROUNDS));
    }

    @Test
    void copiesOfAReferenceTableStayAlike() throws Exception {
        column(client, "INSERT INTO copied VALUES (1, 0), (2, 0)");

        atOnce("UPDATE copied SET n = n + 1, note = md5(note || random()) WHERE id = 1");

        String contents = "SELECT t::text FROM copied t ORDER BY 1";
        assertThat(column(client, "SELECT sum(n) FROM copied")).containsExactly(String.valueOf(CLIENTS * ROUNDS));
        for (ShardId shard : WriteCluster.TOPOLOGY.shards()) {
            try (WireClient copy = WireClient.connect(WriteCluster.shard(shard))) {
                assertThat(column(copy, contents)).isEqualTo(column(client, contents));
            }
        }
    }

    @Test
    void aRuleArchivesEachRowThatItsStatementDeletes() throws Exception {
        column(client, "CREATE RULE kept AS ON DELETE TO by_id DO ALSO INSERT INTO by_id_too (id) VALUES (OLD.id)");
        column(client, "ALTER TABLE by_id ALTER id ADD GENERATED ALWAYS AS IDENTITY");

        atOnce("INSERT INTO by_id (n) VALUES (1)", "DELETE FROM by_id");

        assertThat(column(client, "SELECT count(*) FROM by_id_too")).containsExactly(String.valueOf(CLIENTS * ROUNDS));
    }

    @Test
    void aSequenceHasNoGapsOrRepeats() throws Exception {
        column(client, "ALTER TABLE by_id ALTER id ADD GENERATED ALWAYS AS IDENTITY");

        atOnce("INSERT INTO by_id (n) VALUES (1), (2), (3)");

        assertThat(column(client, "SELECT count(DISTINCT id) || '/' || max(id) FROM by_id"))
                .containsExactly(CLIENTS * ROUNDS * 3 + "/" + CLIENTS * ROUNDS * 3);
    }

    private static void atOnce(String... statements) throws InterruptedException, ExecutionException {
        Callable<Boolean> rounds = () -> {
            try (WireClient own = WireClient.connect(CLUSTER.router())) {
                IntStream.range(0, ROUNDS)
                        .forEach(round -> Stream.of(statements)
                                .forEach(sql -> own.query(sql).orThrow()));
            }
            return true;
        };
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Boolean> finished : threads.invokeAll(Collections.nCopies(CLIENTS, rounds))) {
                finished.get();
            }
        }
    }
}
