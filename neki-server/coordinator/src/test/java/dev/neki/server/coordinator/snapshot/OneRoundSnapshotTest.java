package dev.neki.server.coordinator.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Snapshots and commits take a constant number of requests where nobody is in the way, and a slow shard holds up no other. */
class OneRoundSnapshotTest extends TransactionFixture {
    @BeforeEach
    void admitAtOnce() {
        cluster.shards().forEach(ScriptedShard::admitAtOnce);
    }

    @Test
    void aReadThatIsAllOfItsTransactionEndsEachShardsPartInOneRequest() {
        readAll(autocommitRead());
        transaction.commit();
        // On a busy machine the attempt may have timed out, and then a transaction has been begun.
        assertThat(cluster.shards()).allSatisfy(shard -> {
            Request first = shard.requests().getFirst();
            assertThat(first.admission()).isEqualTo(Request.Admission.IN_GATE);
            assertThat(first.prelude()).isEmpty();
            assertThat(first.commands()).hasSize(2);
        });
        assertNothingIsHeld();
    }

    @Test
    void aBusyGateMakesTheReadWaitHoldingNoGateBehindIt() {
        Lease committer = shard(2).gate().enter("neki:other", TableSet.ALL).join();
        CompletableFuture<Void> reading = inBackground(() -> readAll(autocommitRead()));
        cluster.awaitEvent("shard2: enter gate to snapshot");
        assertThat(cluster.shards())
                .allSatisfy(shard -> assertThat(shard.statements()).isEmpty());
        shard(3).gate().enter("neki:third", TableSet.ALL).join().release().join();
        committer.release().join();
        reading.join();
        transaction.commit();
        assertThat(shard(2).statements()).contains(READ);
        assertNothingIsHeld();
    }

    @Test
    void aCommitInDoubtOnOneShardKeepsNoReaderInTheGateOfAnother() {
        Lease committer = shard(3).gate().enter("neki:other", TableSet.ALL).join();
        CompletableFuture<Void> reading = inBackground(() -> readAll(statement()));
        cluster.awaitEvent("shard3: enter gate to snapshot");
        shard(1).gate().enter("neki:third", TableSet.ALL).join().release().join();
        assertThat(reading).isNotDone();
        committer.release().join();
        reading.join();
    }

    @Test
    void aShardThatWasTurnedAwayStillGetsWhatTheTransactionHadForIt() {
        write(2);
        transaction.savepoint();
        Lease committer = shard(2).gate().enter("neki:other", TableSet.ALL).join();
        CompletableFuture<Void> reading = inBackground(() -> readAll(statement()));
        cluster.awaitEvent("shard2: enter gate to snapshot");
        committer.release().join();
        reading.join();
        assertThat(shard(2).statements())
                .map(sql -> sql.replaceAll(" s\\d+$", ""))
                .containsExactly("BEGIN", WRITE, "SAVEPOINT", READ);
        assertThat(shard(3).statements())
                .map(sql -> sql.replaceAll(" s\\d+$", ""))
                .endsWith("BEGIN", "SAVEPOINT", READ);
    }

    @Test
    void whileOneShardIsSlowTheOthersHaveTheirGatesAndConnectionsBack() {
        Fault lock = shard(3).on(READ).atBind().hangs();
        CompletableFuture<Void> reading = inBackground(() -> readAll(statement()));
        cluster.awaitEvent("shard1: ROLLBACK");
        assertThat(shard(1).gate().holds(Request.Wait.ANYBODY, TableSet.ALL)).isFalse();
        lock.release();
        reading.join();
        assertThat(shard(1).statements()).endsWith("ROLLBACK", "BEGIN", READ);
    }

    @Test
    void repeatableReadGoesOnWithoutAShardThatStaysSilent() {
        shard(3).on("pg_current_snapshot").hangs();
        setIsolation(Isolation.REPEATABLE_READ);
        read(1, 2);
        assertThat(assertFails("40001", () -> read(3)).message()).contains("was down");
    }

    @Test
    void theFirstReadUnderRepeatableReadTakesItsShardsSnapshot() {
        setIsolation(Isolation.REPEATABLE_READ);

        readFirst(2);

        assertThat(shard(2).requests().getFirst().commands().toString()).contains(READ);
        assertThat(shard(3).statements().getLast()).contains("pg_current_snapshot");
    }

    @Test
    void aFirstReadThatWaitsForALockIsSentAgainAfterTheSnapshots() {
        setIsolation(Isolation.REPEATABLE_READ);
        shard(2).on(READ).atBind().hangs();

        CompletableFuture<Void> reading = inBackground(() -> readFirst(2));
        cluster.awaitEvent("shard2: ROLLBACK");
        reading.join();

        assertThat(shard(2).statements()).endsWith("SELECT pg_catalog.pg_current_snapshot()", READ);
    }

    @Test
    void aStaleFirstReadFailsOnlyOnceAllSnapshotsAreSettled() {
        setIsolation(Isolation.REPEATABLE_READ);
        shard(2).setEpoch(EPOCH + 1);
        shard(3).on("pg_current_snapshot").hangs();

        assertThatThrownBy(() -> readFirst(2)).isInstanceOf(StaleSchemaException.class);

        assertThat(transaction.joinedShards()).containsExactlyInAnyOrder(id(1), id(2));
        assertThat(shard(2).statements().getLast()).contains("pg_current_snapshot");
    }

    private void readFirst(int shard) {
        ShardCall call = readCall(shard).with(Trait.DRAINED).with(Trait.WHOLE_READ);
        new StatementShards(transaction, new StatementScope(EPOCH, ShardStatement.ONCE, false, true, true, false))
                .run(call);
    }

    @Test
    void repeatableReadLeavesOutAShardThatIsDown() {
        shard(1).stop();
        setIsolation(Isolation.REPEATABLE_READ);
        read(2);
        assertThat(transaction.joinedShards()).containsExactlyInAnyOrder(id(2), id(3));
    }

    @Test
    void aCancelThatAShardIgnoresStillEndsTheStatement() {
        shard(2).ignoreCancels();
        Fault paused = shard(2).on(READ).hangs();
        CompletableFuture<Void> reading = inBackground(() -> {
            try {
                read(2);
            } finally {
                transaction.rollBack();
            }
        });
        paused.awaitReached();
        transaction.cancel(Failures.CANCELED);
        assertFails("57014", reading);
        read(2);
    }

    @Test
    void aCommitWaitsOnlyAtTheGateThatIsBusy() {
        write(1, 2, 3);
        Lease taker = shard(3).gate().enter(null, TableSet.ALL).join();
        CompletableFuture<Void> committing = inBackground(transaction::commit);
        cluster.awaitEvent("shard3: enter gate to commit");
        taker.release().join();
        committing.join();
        assertThat(events("enter gate to commit")).containsExactly("shard3: enter gate to commit");
        assertThat(shardsWithCommits()).containsExactly(1, 2, 3);
    }

    private void readAll(StatementShards statement) {
        List<ShardCall> calls = Stream.of(1, 2, 3)
                .map(shard -> readCall(shard).with(Trait.DRAINED))
                .toList();
        statement.openTogether(calls).forEach(rows -> assertThat(rows.next()).isNull());
    }
}
