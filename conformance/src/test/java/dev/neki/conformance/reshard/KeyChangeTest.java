package dev.neki.conformance.reshard;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What must hold while a table moves, and the faults that other routers have had there. */
class KeyChangeTest {
    private static final String UNTIL_READY =
            "SELECT __neki.change_shard_key('orders', '{customer_id}', auto_switch => false)";
    private static final String SWITCH = "SELECT __neki.switch_workflow()";
    private static final String ORDERS =
            "CREATE TABLE orders (id bigint, customer_id bigint, total numeric, name text)";
    private static final String ROWS = "INSERT INTO orders SELECT n, n % 17, n, 'order' FROM generate_series(1, 200) n";

    private final LocalCluster cluster = SharedCluster.BY_ID_TCP.cluster();
    private final Database router = new Database(SharedCluster.BY_ID_TCP.freshDatabase());
    private final Database other = new Database(
            SharedCluster.secondRouter().withDatabase(router.endpoint().database()));
    private final Database postgres = new Database(SharedPostgres.freshDatabase());

    @AfterEach
    void leaveNothing() {
        other.close();
        postgres.close();
        try (router) {
            if (router.workflow("finished_at IS NULL").equals("t")) {
                router.run("SELECT __neki.cancel_workflow()");
            }
            router.assertNoLeftovers(cluster.shards().values());
        }
    }

    @Test
    void unchangedValuesThatAreStoredOutOfLineArriveWhole() {
        create(
                ORDERS,
                ROWS,
                "UPDATE orders SET name = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 32768) n) WHERE id < 3");
        router.run(UNTIL_READY);
        both(
                "UPDATE orders SET total = -1 WHERE id = 1",
                "UPDATE orders SET customer_id = customer_id + 1 WHERE id = 2");
        router.run(SWITCH);
        assertSame();
    }

    @Test
    void aTableWithoutAKeyKeepsEqualRowsApart() {
        create(ORDERS, ROWS, ROWS, ROWS);
        router.run(UNTIL_READY);
        both(
                ROWS,
                "UPDATE orders SET id = id + 1000 WHERE id % 3 = 0",
                "DELETE FROM orders WHERE id % 5 = 0",
                "UPDATE orders SET total = 1.00");
        router.run(SWITCH);
        assertSame();
    }

    @Test
    void tablesWithGeneratedColumnsTakeWritesMeanwhile() {
        create(ORDERS, ROWS, "ALTER TABLE orders ADD kept numeric GENERATED ALWAYS AS (total + 1) STORED");
        router.run(UNTIL_READY);
        both(
                "UPDATE orders SET total = total * 2",
                "ALTER TABLE orders ADD computed numeric GENERATED ALWAYS AS (total + 2) VIRTUAL");
        try (Database last = shard("shard4")) {
            Eventually.until(
                    () -> !last.rows("SELECT FROM pg_trigger WHERE tgname = 'neki_move'")
                            .isEmpty(),
                    () -> "the trigger");
        }
        router.await("stage = 'ready'");
        both(
                "UPDATE orders SET name = (ARRAY['', NULL, 'a \"b\"\\ (c),', '\"'])[id % 4 + 1], customer_id = id % 5",
                "DELETE FROM orders WHERE id % 7 = 0", ROWS);
        router.run(SWITCH);
        assertSame();
    }

    @Test
    void transactionsAcrossTheHandoverCountOnce() {
        create(ORDERS, ROWS);
        AtomicBoolean moving = new AtomicBoolean(true);
        CompletableFuture<Integer> writer = CompletableFuture.supplyAsync(
                () -> {
                    int rounds = 0;
                    while (moving.get()) {
                        other.run(batch(rounds++));
                    }
                    return rounds;
                },
                Thread::startVirtualThread);
        router.run("SELECT __neki.shard_table('orders', 'customer_id')");
        moving.set(false);
        IntStream.range(0, writer.join()).forEach(round -> postgres.run(batch(round)));
        assertThat(router.workflow("changes_applied > 0")).isEqualTo("t");
        assertSame();
    }

    private static String batch(int round) {
        return "INSERT INTO orders SELECT n, n + %d, 0 FROM generate_series(1, 8) n; UPDATE orders SET total = total + 1 WHERE id = %d"
                .formatted(round, round % 200);
    }

    @Test
    void everyPartitionFollowsAndDdlGoesOn() {
        create(
                ORDERS + " PARTITION BY RANGE (total)",
                "CREATE TABLE low PARTITION OF orders FOR VALUES FROM (0) TO (100)",
                "CREATE TABLE middle PARTITION OF orders FOR VALUES FROM (100) TO (150)",
                "CREATE TABLE high PARTITION OF orders FOR VALUES FROM (150) TO (1000)",
                ROWS);
        router.run(UNTIL_READY);
        both(
                "UPDATE orders SET total = total + 30",
                "CREATE TABLE huge PARTITION OF orders DEFAULT",
                "INSERT INTO orders SELECT n, n, 5000 FROM generate_series(1, 20) n",
                "TRUNCATE middle",
                "CREATE INDEX ON low (name)");
        router.await("stage = 'ready' AND tables = 4");
        both("ALTER TABLE orders ADD COLUMN note text DEFAULT 'none'", ROWS, "ALTER TABLE orders RENAME TO sales");
        router.run(SWITCH);
        both("ALTER TABLE sales RENAME TO orders");
        assertSame();
    }

    @Test
    void theSwitchWaitsForAnOpenTransaction() {
        create(ORDERS, ROWS);
        router.run(UNTIL_READY);
        other.run("BEGIN", "INSERT INTO orders VALUES (900, 900)");
        router.run("SELECT __neki.switch_workflow(wait => false)");
        router.await("waiting_for LIKE 'transaction % has locked public.orders'");
        both("UPDATE orders SET total = 0 WHERE id = 7");
        other.run("INSERT INTO orders SELECT n, n FROM generate_series(901, 910) n", "COMMIT");
        postgres.run("INSERT INTO orders SELECT n, n FROM generate_series(900, 910) n");
        router.await("stage = 'done'");
        assertSame();
    }

    @Test
    void theSwitchWaitsForAFunctionThatHasNotReachedItsTableYet() {
        both(ORDERS, ROWS);
        router.run("""
       CREATE FUNCTION late_count() RETURNS bigint LANGUAGE plpgsql AS $$
       BEGIN
           PERFORM pg_advisory_xact_lock(7);
           RETURN (SELECT count(*) FROM orders);
       END $$""", UNTIL_READY);
        try (Database first = shard("shard1")) {
            first.run("SELECT pg_advisory_lock(7)");
            CompletableFuture<String> count = Sql.meanwhile(() -> other.value("SELECT late_count()"));
            Sql.awaitLockWaits(SharedCluster.BY_ID_TCP, 1);
            router.run("SELECT __neki.switch_workflow(wait => false)");
            router.await("waiting_for LIKE '%may call a function that uses tables'");
            first.run("SELECT pg_advisory_unlock(7)");
            assertThat(count.join()).isEqualTo("200");
        }
        router.await("stage = 'done'");
        assertThat(other.value("SELECT late_count()")).isEqualTo("200");
        assertSame();
    }

    @Test
    void aCopyGivesWayToDdlThatWaitsForItsTable() {
        create(ORDERS, ROWS, "UPDATE orders SET name = repeat('x', 100000)");
        try (Database second = shard("shard2")) {
            // The copy stalls here at its first batch, with the table still being read.
            second.run("ALTER FUNCTION __neki.write_shadow RENAME TO write_now", """
         CREATE FUNCTION __neki.write_shadow(text, boolean, text[]) RETURNS void LANGUAGE sql SET lock_timeout = 0
         AS 'SELECT pg_advisory_xact_lock_shared(7); SELECT __neki.write_now($1, $2, $3)'""", "SELECT pg_advisory_lock(7)");
            router.run("SELECT __neki.change_shard_key('orders', '{customer_id}', wait => false)");
            Sql.awaitLockWaits(SharedCluster.BY_ID_TCP, 1);
            assertThat(second.value("SELECT count(*) FROM pg_locks WHERE relation = 'orders'::regclass"))
                    .isNotEqualTo("0");
            both("ALTER TABLE orders ADD note text DEFAULT 'late'");
        }
        router.await("stage = 'done'");
        assertSame();
    }

    @Test
    void oneStalledShardKeepsTheSwitchFromHappening() {
        create(ORDERS, ROWS);
        router.run(UNTIL_READY);
        try (Database third = shard("shard3")) {
            third.run("BEGIN", "LOCK TABLE __neki.changes");
            both("UPDATE orders SET total = total + 1");
            router.run("SELECT __neki.switch_workflow(wait => false)");
            router.await("waiting_for LIKE '%lock timeout'");
            assertThat(key()).isEqualTo("{id}");
            both("UPDATE orders SET total = total + 1");
        }
        router.await("stage = 'done'");
        assertSame();
    }

    @Test
    void aSnapshotFromBeforeAMoveFailsAndMissesNothing() {
        create(ORDERS, ROWS, "CREATE TABLE small AS SELECT generate_series(1, 50) AS id");
        for (String move : List.of("'orders', 'customer_id'", "'small', 'id'")) {
            other.run("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1");
            router.run("SELECT __neki.shard_table(" + move + ")");
            assertThat(other.error("SELECT count(*) FROM orders, small")).startsWith("40001");
            other.run("ROLLBACK", "BEGIN ISOLATION LEVEL REPEATABLE READ");
            assertThat(other.value("SELECT count(*) FROM orders, small")).isEqualTo("10000");
            other.run("COMMIT");
        }
    }

    @Test
    void aCancelledWorkflowChangesNothingAndBlocksNoOther() {
        create(ORDERS, ROWS);
        router.run(UNTIL_READY);
        both("DELETE FROM orders WHERE id > 150");
        other.run("SELECT __neki.cancel_workflow()");
        assertThat(router.workflow("stage") + key()).isEqualTo("cancelled{id}");
        router.assertNoLeftovers(cluster.shards().values());
        assertThat(router.error("SELECT __neki.cancel_workflow()")).startsWith("55000");
        router.run(UNTIL_READY, SWITCH);
        assertSame();
    }

    @Test
    void aLostSlotMakesTheCopyStartAgain() {
        create(ORDERS, ROWS);
        router.run(UNTIL_READY);
        try (Database second = shard("shard2")) {
            Eventually.until(
                    () -> {
                        second.run(
                                "DO 'BEGIN PERFORM pg_drop_replication_slot(slot_name) FROM pg_replication_slots;"
                                        + " SET app.dropped = yes; EXCEPTION WHEN object_in_use THEN SET app.dropped = no; END'");
                        return second.value("SHOW app.dropped").equals("yes");
                    },
                    () -> "the slot to be idle");
        }
        both("UPDATE orders SET total = 0");
        router.run(SWITCH);
        assertSame();
    }

    @Test
    void aCopyThatDiffersOrFailsIsNeverSwitchedIn() {
        create(ORDERS, ROWS);
        try (Database second = shard("shard2")) {
            second.run("BEGIN", "LOCK TABLE __neki.changes");
            second.run("ALTER TABLE __neki.changes ADD CHECK (sign > 0)", "COMMIT");
            router.run(UNTIL_READY);
            both("DELETE FROM orders WHERE id > 100");
            router.await("stage = 'failed' AND error LIKE '%violates check constraint%'");
            second.run("""
                    CREATE OR REPLACE FUNCTION __neki.write_shadow(wanted text, adds boolean, literals text[]) RETURNS void
                    LANGUAGE sql AS ''""");
        }
        assertThat(router.error("SELECT __neki.shard_table('orders', 'customer_id')"))
                .startsWith("XX001")
                .contains("differs");
        assertThat(key() + router.value("SELECT count(*) FROM orders")).isEqualTo("{id}100");
    }

    @Test
    void aReferenceTableIsCopiedOnceAndComesBackFromOneCopy() {
        create(ORDERS, ROWS);
        router.run("SELECT __neki.reference_table('orders')");
        try (Database last = shard("shard4")) {
            assertThat(last.value("SELECT count(*) FROM orders")).isEqualTo("200");
        }
        router.run(UNTIL_READY);
        both("DELETE FROM orders WHERE id % 2 = 0");
        router.run(SWITCH);
        assertSame();
    }

    @Test
    void whatCannotBeFollowedIsRefusedBeforeAnythingMoves() {
        create(ORDERS, ROWS);
        router.run(UNTIL_READY, "SELECT __neki.cancel_workflow()", "ALTER TABLE orders SET UNLOGGED");
        String workflows = router.value("SELECT count(*) FROM __neki.workflows");
        assertThat(router.error(UNTIL_READY)).startsWith("55000").contains("unlogged");
        assertThat(router.error("SELECT __neki.change_shard_key('orders', '{nothing}')"))
                .startsWith("42703");
        assertThat(router.error("SELECT 1; " + UNTIL_READY)).startsWith("25001");
        assertThat(router.value("SELECT count(*) FROM __neki.workflows")).isEqualTo(workflows);
    }

    private void create(String table, String... statements) {
        both(table);
        router.run("SELECT __neki.shard_table('orders', 'id')");
        both(statements);
    }

    private void both(String... statements) {
        router.run(statements);
        postgres.run(statements);
    }

    private String key() {
        return router.value("SELECT shard_key FROM __neki.tables WHERE table_name = 'orders'");
    }

    private void assertSame() {
        assertThat(key()).isEqualTo("{customer_id}");
        String all = "SELECT id, md5(orders::text) FROM orders";
        assertThat(other.rows(all)).containsExactlyInAnyOrderElementsOf(postgres.rows(all));
        for (int customer = 0; customer < 17; customer++) {
            String routed = all + " WHERE customer_id = " + customer;
            assertThat(other.rows(routed)).containsExactlyInAnyOrderElementsOf(postgres.rows(routed));
        }
    }

    private Database shard(String name) {
        return new Database(requireNonNull(cluster.shards().get(new ShardId(name)))
                .endpoint()
                .withDatabase(router.endpoint().database()));
    }
}
