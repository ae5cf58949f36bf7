package dev.neki.conformance.integrity;

import static dev.neki.conformance.fixture.Sql.awaitLockWaits;
import static dev.neki.conformance.fixture.Sql.meanwhile;
import static dev.neki.conformance.fixture.Sql.state;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keys hold when clients on different shards race for them. */
class ConcurrentKeysTest {
    private static final SharedCluster CLUSTER = SharedCluster.BY_ID;
    private static final int CLIENTS = 4;
    private static final int ROUNDS = Boolean.getBoolean("neki.long") ? 600 : 40;

    private static final String TABLES = """
            CREATE TABLE a (id int PRIMARY KEY, k int UNIQUE, n int DEFAULT 0);
            CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a, k int REFERENCES a (k) ON DELETE CASCADE)""";

    private static final String ROWS =
            "TRUNCATE a, b; INSERT INTO a VALUES (2, 20), (6, 60); INSERT INTO b VALUES (1, NULL, 60)";

    /** The second statement waits for the first one's transaction, and then ends as it does on Postgres. */
    @Test
    void aWriterWaitsForAnotherOfTheSameKey() {
        KeyDatabase database = KeyDatabase.on(CLUSTER, TABLES);
        Endpoint postgres = SharedPostgres.freshDatabase(TABLES);
        List<List<String>> races = List.of(
                List.of("INSERT INTO a VALUES (1, 7)", "INSERT INTO a VALUES (32, 7)"),
                List.of("DELETE FROM a WHERE id = 2", "INSERT INTO a VALUES (32, 20)"),
                List.of("INSERT INTO a VALUES (1, 7)", "INSERT INTO a VALUES (32, 7) ON CONFLICT DO NOTHING"),
                List.of(
                        "INSERT INTO a VALUES (1, 7)",
                        "INSERT INTO a VALUES (32, 7) ON CONFLICT (k) DO UPDATE SET n = 1"),
                List.of(
                        "DELETE FROM a WHERE id = 2",
                        "INSERT INTO a VALUES (32, 20) ON CONFLICT (k) DO UPDATE SET n = 1"),
                List.of(
                        "UPDATE a SET id = 1 WHERE id = 2",
                        "INSERT INTO a VALUES (32, 20) ON CONFLICT (k) DO UPDATE SET n = 1"),
                List.of("INSERT INTO b VALUES (32, 2)", "DELETE FROM a WHERE id = 2"),
                List.of("INSERT INTO b VALUES (32, NULL, 20)", "DELETE FROM a WHERE id = 2"),
                List.of("DELETE FROM a WHERE id = 2", "INSERT INTO b VALUES (32, 2)"),
                List.of("UPDATE a SET id = 1 WHERE id = 2", "INSERT INTO b VALUES (32, NULL, 20)"),
                List.of("UPDATE b SET id = 2 WHERE id = 1", "DELETE FROM a WHERE id = 6"));
        for (List<String> race : races) {
            for (String end : List.of("COMMIT", "ROLLBACK")) {
                List<String> expected = race(
                        postgres,
                        race,
                        end,
                        () -> Eventually.until(
                                () -> !value(postgres, "SELECT count(*) FROM pg_locks WHERE NOT granted")
                                        .equals("0"),
                                () -> "a wait"));
                assertThat(race(database.router(), race, end, () -> awaitLockWaits(CLUSTER, 1)))
                        .as("%s, %s", race, end)
                        .isEqualTo(expected);
            }
        }
        assertThat(database.problems()).isEmpty();
    }

    /** Postgres checks keys against the latest rows, whatever the snapshot shows. */
    @Test
    void anOldSnapshotHidesNothingFromAConstraint() {
        KeyDatabase database = KeyDatabase.on(CLUSTER, TABLES);
        Endpoint postgres = SharedPostgres.freshDatabase(TABLES);
        List<List<String>> races = List.of(
                List.of("INSERT INTO a VALUES (1, 7)", "INSERT INTO a VALUES (32, 7)"),
                List.of("INSERT INTO a VALUES (1, 7)", "INSERT INTO a VALUES (32, 7) ON CONFLICT DO NOTHING"),
                List.of("INSERT INTO b VALUES (32, 2)", "DELETE FROM a WHERE id = 2"),
                List.of("INSERT INTO b VALUES (32, NULL, 20)", "DELETE FROM a WHERE id = 2"),
                List.of("INSERT INTO b VALUES (32, 2)", "DELETE FROM a WHERE id = 6"),
                List.of("DELETE FROM a WHERE id = 2", "INSERT INTO b VALUES (32, 2)"),
                List.of("UPDATE a SET id = 1 WHERE id = 2", "SELECT id FROM a WHERE k = 20"),
                List.of("REINDEX TABLE a", "SELECT id FROM a WHERE k = 20"));
        for (List<String> race : races) {
            assertThat(afterSnapshot(database.router(), race)).as("%s", race).isEqualTo(afterSnapshot(postgres, race));
        }
        assertThat(database.problems()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INSERT INTO a VALUES (1, 7, 1), (32, 8, 1)  | CREATE UNIQUE INDEX ON a (n) WHERE n > 0
            INSERT INTO b VALUES (32)                   | ALTER TABLE b ADD FOREIGN KEY (id) REFERENCES a (k)
            REINDEX TABLE a                             | DELETE FROM a WHERE id = 2
            """)
    void workThatNeedsTheLatestRowsFailsUnderAnOldSnapshot(String meanwhile, String statement) {
        KeyDatabase database = KeyDatabase.on(CLUSTER, TABLES);

        assertThat(afterSnapshot(database.router(), List.of(meanwhile, statement))
                        .getFirst())
                .isEqualTo("40001");
        assertThat(database.problems()).isEmpty();
    }

    @Test
    void noUpsertIsLost() {
        KeyDatabase database =
                KeyDatabase.on(CLUSTER, TABLES, "ALTER TABLE a ALTER id ADD GENERATED ALWAYS AS IDENTITY");

        together(
                List.of(database.router()),
                (client, random, round) -> client.query("INSERT INTO a (k, n) VALUES (" + round / 2
                                + ", 1) ON CONFLICT (k) DO UPDATE SET n = a.n + 1")
                        .orThrow());

        assertThat(database.rows("SELECT count(*), min(n), max(n) FROM a"))
                .containsExactly(ROUNDS / 2 + " " + 2 * CLIENTS + " " + 2 * CLIENTS);
    }

    @Test
    void aLookupAlwaysFindsARowThatKeepsMoving() {
        KeyDatabase database = KeyDatabase.on(CLUSTER, TABLES, ROWS);

        together(List.of(database.router()), (client, random, round) -> {
            String moved = state(client, "UPDATE a SET id = id + 100 WHERE k = 20");
            assertThat(moved).isIn("ok", "40001");
            assertThat(value(client, "SELECT count(*) FROM a WHERE k = 20")).isEqualTo("1");
            assertThat(value(client, "SELECT count(*) FROM a WHERE k IN (20, 60, 7)"))
                    .isEqualTo("2");
        });

        assertThat(database.problems()).isEmpty();
    }

    @Test
    void randomWritesThroughTwoRoutersKeepEveryKey() {
        KeyDatabase database = KeyDatabase.on(
                SharedCluster.BY_ID_TCP,
                TABLES,
                "CREATE TABLE c (id int PRIMARY KEY, b int UNIQUE REFERENCES b ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED)");
        List<String> writes = List.of(
                "INSERT INTO a VALUES (?, ?)",
                "INSERT INTO a VALUES (?, ?), (?, ?) ON CONFLICT DO NOTHING",
                "INSERT INTO a VALUES (?, ?) ON CONFLICT (k) DO UPDATE SET id = excluded.id",
                "UPDATE a SET k = ? WHERE id = ?",
                "UPDATE a SET id = ? WHERE k = ?",
                "DELETE FROM a WHERE k = ?",
                "INSERT INTO b VALUES (?, NULL, ?)",
                "INSERT INTO b VALUES (?, ?)",
                "UPDATE b SET id = ? WHERE id = ?",
                "DELETE FROM b WHERE id = ?",
                "BEGIN; INSERT INTO c VALUES (?, ?); INSERT INTO b VALUES (?) ON CONFLICT DO NOTHING; COMMIT",
                "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM a; DELETE FROM a WHERE id = ?; COMMIT",
                "DELETE FROM c WHERE b = ? OR b IS NULL");

        together(
                List.of(
                        database.router(),
                        SharedCluster.secondRouter()
                                .withDatabase(database.router().database())),
                (client, random, round) -> {
                    String sql = Pattern.compile("\\?")
                            .matcher(writes.get(random.nextInt(writes.size())))
                            .replaceAll(mark -> Integer.toString(random.nextInt(8)));
                    assertThat(state(client, sql)).as(sql).isIn("ok", "23503", "23505", "40001", "40P01");
                    client.query("ROLLBACK");
                });

        assertThat(database.problems()).isEmpty();
        assertThat(database.rows("SELECT k FROM a GROUP BY k HAVING count(*) > 1"))
                .isEmpty();
        assertThat(database.rows("SELECT id FROM b WHERE a NOT IN (SELECT id FROM a) OR k NOT IN (SELECT k FROM a)"))
                .isEmpty();
    }

    private interface Round {
        void run(WireClient client, Random random, int round);
    }

    private static void together(List<Endpoint> routers, Round work) {
        IntStream.range(0, CLIENTS)
                .mapToObj(number -> meanwhile(() -> {
                    Random random = new Random(number);
                    try (WireClient client = WireClient.connect(routers.get(number % routers.size()))) {
                        IntStream.range(0, ROUNDS).forEach(round -> work.run(client, random, round));
                    }
                    return number;
                }))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private static List<String> race(Endpoint server, List<String> race, String end, Runnable awaitWait) {
        try (WireClient first = WireClient.connect(server);
                WireClient second = WireClient.connect(server)) {
            value(first, ROWS);
            value(first, "BEGIN; " + race.getFirst());
            CompletableFuture<Reply> waiting = meanwhile(() -> second.query(race.getLast()));
            awaitWait.run();
            value(first, end);
            return outcome(waiting.join(), first);
        }
    }

    private static List<String> afterSnapshot(Endpoint server, List<String> race) {
        try (WireClient other = WireClient.connect(server);
                WireClient old = WireClient.connect(server)) {
            value(other, ROWS);
            value(old, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
            value(other, race.getFirst());
            Reply reply = old.query(race.getLast());
            value(old, "COMMIT");
            return outcome(reply, other);
        }
    }

    private static List<String> outcome(Reply reply, WireClient reader) {
        return List.of(
                reply.error() == null
                        ? reply.tags() + " " + KeyDatabase.rows(reply)
                        : reply.error().sqlState(),
                KeyDatabase.rows(reader.query("TABLE a ORDER BY id")).toString(),
                KeyDatabase.rows(reader.query("TABLE b ORDER BY id")).toString());
    }
}
