package dev.neki.server.coordinator.deadlock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.commit.TransactionName;
import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.coordinator.scripted.ScriptedCluster;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two sessions, of which each has written on one shard and waits on the other. */
class DeadlockDetectorTest extends TransactionFixture {
    private static final String BLOCKED = "DELETE FROM accounts";
    private static final String READ_WAITS = "pg_blocking_pids";

    private final Transaction younger =
            cluster.newTransaction(cluster.newClient().setDeadlockTimeout(Duration.ZERO));
    private final DeadlockDetector detector = new DeadlockDetector(
            cluster.coordinator().sidecars(),
            cluster.coordinator().authoritative(),
            cluster.coordinator().contendedTables(),
            cluster.internalSql(),
            ScriptedCluster.DATABASE);

    @BeforeEach
    void blockEachOther() {
        write(1);
        StatementShards other = new StatementShards(younger, StatementScope.UNPLANNED);
        other.run(writeCall(2));
        Fault first = shard(1).on(BLOCKED).hangs();
        Fault second = shard(2).on(BLOCKED).hangs();
        other.start(ShardCall.write(id(1), BLOCKED, Bindings.NONE));
        statement().start(ShardCall.write(id(2), BLOCKED, Bindings.NONE));
        first.awaitReached();
        second.awaitReached();
        shard(1).on(READ_WAITS).returns(waits(pid(1, younger), pid(1, transaction), null, "12:00"));
        shard(2).on(READ_WAITS).returns(waits(pid(2, transaction), pid(2, younger), null, "12:00"));
    }

    @Test
    void onlyTheSessionWithTheHigherOwnerFails() {
        client.setDeadlockTimeout(Duration.ZERO);
        checkUntilTheYoungerFails();
        assertThat(transaction.failure()).isNull();
        cluster.awaitEvent("shard1: cancel");
    }

    @Test
    void noShardIsAskedBeforeDeadlockTimeout() {
        detector.check(List.of(transaction));
        assertThat(events(READ_WAITS)).isEmpty();
    }

    @Test
    void aVictimOnAnotherRouterIsLeftToThatRouter() {
        client.setDeadlockTimeout(Duration.ZERO);
        detector.check(List.of(transaction));
        assertThat(transaction.failure()).isNull();
        assertThat(younger.failure()).isNull();
    }

    @Test
    void aWaitThatHasBegunAnewBetweenTheReadingsDoesNotCount() {
        AtomicInteger readings = new AtomicInteger();
        int waiter = pid(2, transaction);
        int holder = pid(2, younger);
        shard(2).on(READ_WAITS).responds(statement -> waits(waiter, holder, null, "12:0" + readings.incrementAndGet()));
        detector.check(List.of(younger));
        assertThat(younger.failure()).isNull();
    }

    @Test
    void aPreparedTransactionStandsForItsSession() {
        String prepared =
                TransactionName.of(transaction.owner(), "token", id(2)).toString();
        shard(1).on(READ_WAITS).returns(waits(pid(1, younger), 0, prepared, "12:00"));
        checkUntilTheYoungerFails();
    }

    @Test
    void aHolderThatIsNoSessionClosesNoCycle() {
        shard(1).on(READ_WAITS).returns(waits(pid(1, younger), 9999, null, "12:00"));
        detector.check(List.of(younger));
        assertThat(younger.failure()).isNull();
    }

    @Test
    void aShardThatIsDownDoesNotHideACycleOnOthers() {
        shard(3).stop();
        checkUntilTheYoungerFails();
    }

    /** One check may not do, since it does not wait long for a shard on a busy machine. */
    private void checkUntilTheYoungerFails() {
        while (younger.failure() == null && !Thread.currentThread().isInterrupted()) {
            detector.check(List.of(transaction, younger));
        }
        assertThat(younger.failure()).extracting(PostgresException::sqlState).isEqualTo("40P01");
    }

    private int pid(int shard, Transaction session) {
        return shard(shard).backends().join().stream()
                .filter(backend -> backend.owner() == session.owner())
                .findFirst()
                .orElseThrow()
                .pid();
    }

    private static Response waits(int waiter, int holder, String prepared, String since) {
        return Response.ofColumn("pid", 23)
                .column("pid", 23)
                .column("gid", 25)
                .column("waitstart", 25)
                .column("blocks_table", 16)
                .row(waiter, holder, prepared, since, "f");
    }
}
