package dev.neki.conformance.stream;

import static dev.neki.conformance.fixture.SharedPostgres.execute;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.reshard.Database;
import dev.neki.conformance.runner.WireClient;
import dev.neki.conformance.stream.StreamClient.Transaction;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Changes on different shards come in an order that one Postgres could have made them in. */
class StreamOrderTest {
    private static final long SEED = Long.getLong("neki.seed", 1);
    private static final int STATEMENTS = Integer.getInteger("neki.statements", 32);

    /** Each has two numbers, and may pass a value of {@code id} or {@code rank} from one row to another. */
    private static final List<String> HANDOVERS = List.of(
            "UPDATE ranks SET rank = rank - 1 WHERE rank BETWEEN %d AND %1$d + 3",
            "UPDATE ranks SET id = id + 1 WHERE id BETWEEN %d AND %1$d + 2",
            "UPDATE ranks SET rank = %d + %d - rank WHERE rank IN (%1$d, %2$d)",
            "UPDATE ranks SET team = team + %2$d, rank = rank + 1 WHERE rank BETWEEN %1$d AND %1$d + 2",
            "UPDATE ranks SET team = team + %2$d WHERE rank > %1$d",
            "WITH gone AS (DELETE FROM ranks WHERE rank > %d RETURNING *) INSERT INTO ranks SELECT id, team + %d, rank FROM gone",
            "INSERT INTO ranks SELECT id, team + %2$d, rank + 1 FROM ranks WHERE rank BETWEEN %1$d AND %1$d + 2"
                    + " ON CONFLICT (id) DO UPDATE SET team = excluded.team, rank = excluded.rank",
            "MERGE INTO ranks USING generate_series(%d, %1$d + 1) n ON rank = n WHEN MATCHED AND n = %1$d THEN DELETE"
                    + " WHEN MATCHED THEN UPDATE SET rank = n - 1 WHEN NOT MATCHED THEN INSERT VALUES (n + 20, %d, n)");

    private static Endpoint router;

    @BeforeAll
    static void create() {
        router = SharedCluster.BY_ID_TCP.freshDatabase("""
                CREATE TABLE done (at int);
                CREATE TABLE events (id int, note text);
                CREATE TABLE ranks (id int PRIMARY KEY, team int, rank int UNIQUE);
                CREATE TABLE seats (team int PRIMARY KEY, seat int UNIQUE DEFERRABLE);
                ALTER TABLE ranks REPLICA IDENTITY FULL;
                SELECT __neki.shard_table('events', 'id'), __neki.shard_table('ranks', 'team'), __neki.shard_table('seats');
                CREATE PUBLICATION changes FOR ALL TABLES""");
    }

    @AfterAll
    static void awaitDropOfSlots() {
        Sql.await(router, "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()", "0");
    }

    /** Under a replication origin, a commit logs the time that it is told to, as it would that of a clock which is wrong. */
    @Test
    void aCommitFollowsTheEarlierOnesOfAllRoutersWhateverTheShardsClocks() {
        Endpoint shard = SharedCluster.BY_ID_TCP
                .cluster()
                .shard(new ShardId("shard2"))
                .primary()
                .endpoint();
        execute(shard, "SELECT pg_replication_origin_create('fast clock')");
        try (StreamClient client = startSlot();
                Database first = new Database(router);
                Database second = new Database(SharedCluster.secondRouter().withDatabase(router.database()))) {
            first.run(
                    "SET __neki.shard = shard2",
                    "SELECT pg_replication_origin_session_setup('fast clock')",
                    "BEGIN",
                    "INSERT INTO events VALUES (6, 'a')",
                    "SELECT pg_replication_origin_xact_setup('0/1', '2100-01-01')",
                    "COMMIT",
                    "SELECT pg_replication_origin_session_reset()",
                    "RESET __neki.shard");
            for (int index = 0; index < 12; index++) {
                (index % 2 == 0 ? second : first)
                        .run("INSERT INTO events VALUES (%d, '%c')".formatted(index, 'b' + index));
            }
            assertThat(finish(client).stream()
                            .map(transaction -> transaction.changes().getLast().split(" ", -1)[4]))
                    .hasSize(13)
                    .isSorted();
        } finally {
            execute(shard, "SELECT pg_replication_origin_drop('fast clock')");
        }
    }

    @Test
    void noTwoRowsEverShareAUniqueKey() {
        Random random = new Random(SEED);
        Set<String> outcomes = new HashSet<>();
        try (StreamClient client = startSlot();
                WireClient writer = WireClient.connect(router)) {
            execute(router, "INSERT INTO ranks SELECT n, n, n FROM generate_series(1, 16) n WHERE n % 4 <> 0");
            for (int index = 0; index < STATEMENTS; index++) {
                String sql = HANDOVERS.get(index % HANDOVERS.size()).formatted(random.nextInt(16), random.nextInt(16));
                String level = random.nextBoolean() ? "READ COMMITTED" : "REPEATABLE READ";
                outcomes.add(Sql.state(writer, "BEGIN ISOLATION LEVEL " + level + "; " + sql));
                writer.query("COMMIT").orThrow();
            }
            Set<String> keys = new HashSet<>();
            finish(client).forEach(transaction -> transaction.changes().forEach(change -> apply(change, keys)));
            assertThat(keys)
                    .containsExactlyInAnyOrderElementsOf(
                            Sql.rows(writer, "SELECT unnest(ARRAY['id ' || id, 'rank ' || rank]) FROM ranks"));
            assertThat(Sql.rows(writer, "SELECT * FROM __neki.verify()")).isEmpty();
        }
        assertThat(outcomes).contains("ok", "0A000").isSubsetOf("ok", "0A000", "23505");
    }

    @Test
    void rowsExchangeTheValuesOfADeferrableKey() {
        execute(
                router,
                "INSERT INTO seats SELECT n, n FROM generate_series(1, 8) n",
                "UPDATE seats SET seat = 9 - seat");
        assertThat(Sql.value(router, "SELECT count(*) FROM seats WHERE seat + team = 9"))
                .isEqualTo("8");
    }

    /** Takes the keys of a change's old row from a set and adds those of its new one, as a subscriber's indexes do. */
    private static void apply(String change, Set<String> keys) {
        List<String> words = List.of(change.split(" ", -1));
        for (int at = 2; words.get(at).matches("[ON]"); at += 4) {
            for (String key : List.of("id " + words.get(at + 1), "rank " + words.get(at + 3))) {
                assertThat(words.get(at).equals("O") ? keys.remove(key) : keys.add(key))
                        .as("%s in %s", key, change)
                        .isTrue();
            }
        }
    }

    private static StreamClient startSlot() {
        awaitDropOfSlots();
        StreamClient client = new StreamClient(router);
        client.query("CREATE_REPLICATION_SLOT ordered TEMPORARY LOGICAL pgoutput NOEXPORT_SNAPSHOT")
                .orThrow();
        return client;
    }

    /** No consumer has been reading, so all the transactions are in one cut. */
    private static List<Transaction> finish(StreamClient client) {
        execute(router, "INSERT INTO done VALUES (1)");
        List<Transaction> transactions = client.start("ordered", 0).untilDone();
        client.stop();
        return transactions;
    }
}
