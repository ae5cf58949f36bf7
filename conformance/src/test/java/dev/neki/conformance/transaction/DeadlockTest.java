package dev.neki.conformance.transaction;

import static dev.neki.conformance.fixture.Sql.meanwhile;
import static dev.neki.conformance.fixture.Sql.state;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients of two routers wait for each other in a circle. */
class DeadlockTest {
    private final Endpoint database = FourKeys.tables(SharedCluster.BY_ID_TCP);
    private final List<WireClient> clients = new ArrayList<>();

    @AfterEach
    void disconnect() {
        clients.forEach(WireClient::close);
    }

    @Test
    void overTwoShards() {
        circle(update("t", 1), update("t", 2));
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT", "BEGIN; INSERT INTO t VALUES (3201); LOCK r"})
    void ddlThatClosesACycleWithAReaderWaitsForIt(String earlier) {
        WireClient reader = connect();
        WireClient migration = connect();
        migration.query(earlier).orThrow();
        value(reader, "BEGIN; SELECT n FROM t WHERE id = 6");
        CompletableFuture<String> alter = meanwhile(() -> state(migration, "ALTER TABLE t ADD COLUMN extra int"));
        Sql.awaitLockWaits(SharedCluster.BY_ID_TCP, 1);
        assertThat(state(reader, "SELECT n FROM t WHERE id = 2; COMMIT")).isEqualTo("ok");
        assertThat(alter.join()).isEqualTo("ok");
        assertThat(value(migration, "COMMIT; SELECT count(*) FROM t WHERE extra IS NULL"))
                .isEqualTo(earlier.contains("INSERT") ? "5" : "4");
    }

    @Test
    void aCycleThatAnEarlierLockOfTheMigrationClosesHasAVictim() {
        WireClient reader = connect();
        WireClient migration = connect();
        value(reader, "BEGIN; SELECT n FROM t WHERE id = 6");
        value(migration, "BEGIN; SELECT pg_advisory_xact_lock(1)");
        CompletableFuture<String> alter = meanwhile(() -> state(migration, "ALTER TABLE t ADD COLUMN extra int"));
        String read = state(reader, "SELECT pg_advisory_xact_lock(1); COMMIT");
        assertThat(List.of(read, alter.join())).containsExactlyInAnyOrder("ok", "40P01");
    }

    /** Whenever the DDL has one shard's lock, some reader has another's and wants that one. */
    @Test
    void ddlGetsATableThatIsAlwaysInUse() {
        AtomicBoolean done = new AtomicBoolean();
        CountDownLatch busy = new CountDownLatch(6);
        List<CompletableFuture<Void>> readers = IntStream.range(0, 6)
                .mapToObj(index -> connect())
                .map(client -> meanwhile(() -> readAllShardsUntil(done, busy, client)))
                .toList();
        Uninterruptibles.awaitUninterruptibly(busy);
        String altered = state(connect(), "BEGIN; LOCK r; ALTER TABLE t ADD COLUMN extra int; COMMIT");
        done.set(true);
        readers.forEach(CompletableFuture::join);
        assertThat(altered).isEqualTo("ok");
    }

    private static Void readAllShardsUntil(AtomicBoolean done, CountDownLatch busy, WireClient client) {
        while (!done.get()) {
            value(client, "BEGIN");
            List.of(1, 32, 6, 2).forEach(id -> value(client, "SELECT n FROM t WHERE id = " + id));
            value(client, "COMMIT");
            busy.countDown();
        }
        return null;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TABLE unrelated (id serial PRIMARY KEY)",
                "ALTER TABLE r ADD COLUMN extra int; DROP TABLE imports CASCADE"
            })
    void aWriteThatWaitsOutlivesDdlOnOtherTables(String ddl) {
        value(database, "CREATE TABLE copies (id int PRIMARY KEY, n int)");
        value(database, "SELECT __neki.shard_table('copies')");
        value(database, "CREATE TABLE imports (id serial); CREATE VIEW latest AS TABLE imports");
        WireClient holder = connect();
        WireClient writer = connect();
        value(holder, "BEGIN; " + update("t", 6));
        value(writer, "CREATE TEMP TABLE notes (); BEGIN; SET LOCAL work_mem = '8MB'; SELECT 1");
        CompletableFuture<String> write = meanwhile(() -> state(
                writer, "WITH u AS (UPDATE t SET n = n + 1 RETURNING id) INSERT INTO copies SELECT id + 1, 0 FROM u"));
        Sql.awaitLockWaits(SharedCluster.BY_ID_TCP, 1);
        value(database, ddl);
        value(holder, "COMMIT");
        assertThat(write.join()).isEqualTo("ok");
        assertThat(value(writer, "SELECT count(*) FROM copies")).isEqualTo("4");
    }

    @Test
    void overThreeShards() {
        circle(update("t", 1), update("t", 6), update("t", 32));
    }

    @Test
    void overAReferenceTable() {
        circle(update("r", 1), update("t", 1));
    }

    @Test
    void overAnAdvisoryLock() {
        circle("SELECT pg_advisory_xact_lock(7)", update("t", 1));
    }

    @Test
    void withinOneShard() {
        value(database, "INSERT INTO t VALUES (3201)");
        circle(update("t", 1), update("t", 3201));
    }

    /** The first client's part on the last shard is prepared while its deferred check waits on the first. */
    @Test
    void throughAPreparedTransaction() {
        value(database, "CREATE TABLE once (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
        // Either may be the victim, depending on the numbers that their routers have drawn.
        commitInACircle(connect(), connect());
        value(database, "TRUNCATE once");
        commitInACircle(clients.getLast(), clients.getFirst());
    }

    private static void commitInACircle(WireClient committer, WireClient other) {
        value(other, "BEGIN; INSERT INTO once VALUES (1)");
        value(committer, "BEGIN; INSERT INTO once VALUES (1); " + update("t", 1));
        CompletableFuture<String> commit = meanwhile(() -> state(committer, "COMMIT"));
        String blocked = state(other, update("t", 1));
        value(other, "ROLLBACK");
        assertThat(List.of(commit.join(), blocked)).containsExactlyInAnyOrder("ok", "40P01");
    }

    /** One Postgres hands these their rows in one order, so they never deadlock there. */
    @Test
    void writesOfAllRowsDoNotFailEachOther() {
        List<CompletableFuture<List<String>>> writers = IntStream.range(0, 4)
                .mapToObj(index -> connect())
                .map(client -> meanwhile(() -> IntStream.range(0, 10)
                        .mapToObj(round -> state(client, "UPDATE t SET n = n + 1"))
                        .toList()))
                .toList();
        assertThat(writers.stream().flatMap(writer -> writer.join().stream())).containsOnly("ok");
        assertThat(value(database, "SELECT sum(n) FROM t")).isEqualTo("160");
    }

    @Test
    void truncateStartsNoEpochButFollowsAPlacementThatItHasWaitedFor() {
        WireClient placer = connect();
        WireClient truncater = connect();
        value(placer, "CREATE TABLE late (id int PRIMARY KEY); INSERT INTO late VALUES (1), (2), (6), (32)");
        value(placer, "BEGIN; SELECT __neki.shard_table('late')");
        CompletableFuture<String> truncate = meanwhile(() -> state(truncater, "TRUNCATE late"));
        Sql.awaitLockWaits(SharedCluster.BY_ID_TCP, 1);
        value(placer, "COMMIT");
        assertThat(truncate.join()).isEqualTo("ok");
        assertThat(value(placer, "SELECT count(*) FROM late")).isEqualTo("0");

        String epoch = value(placer, "SELECT __neki.epoch()");
        assertThat(value(truncater, "TRUNCATE t, r; SELECT count(*) FROM t")).isEqualTo("0");
        assertThat(value(placer, "SELECT __neki.epoch()")).isEqualTo(epoch);
    }

    /** Each client runs its own statement, and then the next client's. */
    private void circle(String... statements) {
        for (String statement : statements) {
            value(connect(), "BEGIN; " + statement);
        }
        List<CompletableFuture<String>> outcomes = IntStream.range(0, statements.length)
                .mapToObj(index -> meanwhile(() -> {
                    String state = state(clients.get(index), statements[(index + 1) % statements.length]);
                    value(clients.get(index), "COMMIT");
                    return state;
                }))
                .toList();
        assertThat(outcomes.stream().map(CompletableFuture::join).filter(state -> !state.equals("ok")))
                .containsExactly("40P01");
    }

    private WireClient connect() {
        Endpoint second = SharedCluster.secondRouter().withDatabase(database.database());
        clients.add(WireClient.connect(clients.size() % 2 == 0 ? database : second));
        value(clients.getLast(), "SET deadlock_timeout = '100ms'");
        return clients.getLast();
    }

    private static String update(String table, int id) {
        return "UPDATE %s SET n = n + 1 WHERE id = %d".formatted(table, id);
    }
}
