package dev.neki.conformance.integrity;

import static dev.neki.conformance.fixture.Sql.await;
import static dev.neki.conformance.fixture.Sql.awaitLockWaits;
import static dev.neki.conformance.fixture.Sql.meanwhile;
import static dev.neki.conformance.fixture.Sql.state;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.runner.WireClient;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** CREATE UNIQUE INDEX CONCURRENTLY of a key that spans shards. */
class ConcurrentBuildTest {
    private static final SharedCluster CLUSTER = SharedCluster.BY_ID;
    private static final String VALID = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass('by_k')";

    /** The key's function stops the build at row 6, on the second shard, for as long as the test holds a lock. */
    private final KeyDatabase database = KeyDatabase.on(
            CLUSTER,
            "CREATE TABLE a (id int PRIMARY KEY, k int, n int DEFAULT 0); CREATE TABLE unsharded (k int)",
            "INSERT INTO a SELECT g, g FROM generate_series(1, 300) g",
            """
            CREATE FUNCTION gated(k int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
            DECLARE stack text;
            BEGIN
                GET DIAGNOSTICS stack = PG_CONTEXT;
                IF k = 6 AND stack LIKE '%list_unfilled%' THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
                RETURN k;
            END $$""");

    private final WireClient client = WireClient.connect(database.router());
    private final WireClient builder = WireClient.connect(database.router());
    private final WireClient gate = WireClient.connect(database.shard(2));

    @AfterEach
    void close() {
        gate.close();
        client.close();
        builder.close();
    }

    @Test
    void writesGoOnAndEveryRowGetsOneEntry() {
        CompletableFuture<String> built = startBuild();
        assertThat(value(client, VALID)).isEqualTo("f");
        value(client, "INSERT INTO a SELECT g, g FROM generate_series(301, 330) g");
        value(client, "DELETE FROM a WHERE id % 10 = 0; UPDATE a SET k = -k WHERE id % 10 = 1");
        value(client, "UPDATE a SET n = 1 WHERE id % 10 = 2; UPDATE a SET id = -id WHERE id % 100 = 3");
        value(client, "BEGIN; UPDATE a SET n = 2 WHERE id = 32");
        value(gate, "SELECT pg_advisory_unlock(1)");
        await(database.shard(3), "SELECT count(*) FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted", "1");
        value(client, "UPDATE a SET n = 3 WHERE id % 10 = 4; COMMIT");

        assertThat(built.join()).isEqualTo("ok");
        assertThat(value(client, VALID)).isEqualTo("t");
        assertThat(database.problems()).isEmpty();
        assertThat(state(client, "INSERT INTO a VALUES (10, 32)")).isEqualTo("23505");
    }

    @Test
    void aSnapshotFromBeforeAnEntryCannotDeleteItsRow() {
        CompletableFuture<String> built = startBuild();
        value(client, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM unsharded");
        value(gate, "SELECT pg_advisory_unlock(1)");
        assertThat(built.join()).isEqualTo("ok");
        assertThat(value(client, "SELECT id FROM a WHERE gated(k) = 32")).isEqualTo("32");
        assertThat(state(client, "DELETE FROM a WHERE id = 32")).isEqualTo("40001");
    }

    @Test
    void aDuplicateOnAnotherShardLeavesAnInvalidIndexThatReindexFinishes() {
        value(client, "UPDATE a SET k = 2 WHERE id = 1");
        assertThat(builder.query("CREATE UNIQUE INDEX CONCURRENTLY by_k ON a (k)")
                        .error()
                        .detail())
                .isEqualTo("Key (k)=(2) is duplicated.");
        assertThat(value(client, VALID)).isEqualTo("f");
        assertThat(value(client, "SELECT count(*) FROM a WHERE k = 2")).isEqualTo("2");
        value(client, "CREATE INDEX ON a (n); ALTER TABLE a RENAME k TO key; UPDATE a SET key = 1 WHERE id = 1");

        value(builder, "REINDEX INDEX CONCURRENTLY by_k");
        assertThat(value(client, VALID)).isEqualTo("t");
        assertThat(database.problems()).isEmpty();
        assertThat(value(client, "SELECT id FROM a WHERE key = 299")).isEqualTo("299");
    }

    @Test
    void aFailedBuildCanBeDroppedAndRepeated() {
        for (String twin : new String[] {"1", value(database.shard(3), "SELECT max(id) FROM a")}) {
            value(client, "UPDATE a SET k = 32 WHERE id = " + twin);
            assertThat(state(builder, "CREATE UNIQUE INDEX CONCURRENTLY by_k ON a (k)"))
                    .isEqualTo("23505");
            value(client, "DROP INDEX IF EXISTS by_k; UPDATE a SET k = id WHERE id = " + twin);
            assertThat(database.problems()).isEmpty();
        }
        value(builder, "CREATE UNIQUE INDEX CONCURRENTLY by_k ON a (k)");
        value(builder, "CREATE UNIQUE INDEX CONCURRENTLY again ON a (k)");
        value(builder, "DROP INDEX CONCURRENTLY by_k");
        assertThat(database.problems()).isEmpty();
        assertThat(state(client, "INSERT INTO a VALUES (0, 32)")).isEqualTo("23505");
    }

    private CompletableFuture<String> startBuild() {
        value(gate, "SELECT pg_advisory_lock(1)");
        CompletableFuture<String> built =
                meanwhile(() -> state(builder, "CREATE UNIQUE INDEX CONCURRENTLY by_k ON a (gated(k))"));
        awaitLockWaits(CLUSTER, 1);
        return built;
    }
}
