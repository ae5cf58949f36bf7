package dev.neki.server.coordinator.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.coordinator.scripted.ScriptedClient;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.TableSet;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** When snapshots are taken inside the gates, and what each isolation level allows. */
class SnapshotsTest extends TransactionFixture {
    private static final String TAKE_SNAPSHOT = "SELECT pg_catalog.pg_current_snapshot()";
    private static final String SIGNALING_WRITE = WRITE + " WHERE (SELECT __neki.started())";

    @Test
    void readsOnSeveralShardsAreBoundInsideGatesEnteredInShardOrder() {
        statement().openTogether(List.of(readCall(3), readCall(1)));
        // On a busy machine, an earlier attempt may have timed out.
        assertThat(events("gate", "bind"))
                .endsWith(
                        "shard1: enter gate to snapshot",
                        "shard3: enter gate to snapshot",
                        "shard1: bind " + READ,
                        "shard3: bind " + READ,
                        "shard1: release gate",
                        "shard3: release gate");
    }

    @Test
    void connectionsAreCheckedOutInShardOrderBeforeAnyGate() {
        statement().openTogether(List.of(readCall(3), readCall(1)));
        assertThat(events()).startsWith("shard1: check out", "shard3: check out", "shard1: enter gate to snapshot");
    }

    @Test
    void aReadOfOneShardEntersNoGateButWaitsForCommitters() {
        Lease committer = shard(2).gate().enter("neki:other", TableSet.ALL).join();
        CompletableFuture<Void> reading = inBackground(() -> read(2));
        cluster.awaitEvent("shard2: wait for COMMITTERS");
        assertThat(shard(2).statements()).isEmpty();
        committer.release().join();
        reading.join();
        assertThat(events("gate")).isEmpty();
    }

    @Test
    void noShardIsReadWhileACommitIsUnderWayOnOne() {
        Lease committer = shard(2).gate().enter("neki:other", TableSet.ALL).join();
        CompletableFuture<Void> reading = inBackground(this::openOnTwoShards);
        cluster.awaitEvent("shard2: enter gate to snapshot");
        assertThat(events("bind")).isEmpty();
        committer.release().join();
        reading.join();
    }

    @Test
    void aBindThatWaitsForALockLeavesTheGatesAndIsRepeated() {
        Fault lock = shard(2).on(READ).atBind().hangs();
        CompletableFuture<Void> reading = inBackground(this::openOnTwoShards);
        cluster.awaitEvent("shard2: release gate");
        lock.release();
        reading.join();
        assertThat(events("shard2"))
                .containsSubsequence(
                        "shard2: release gate",
                        "shard2: enter gate to snapshot",
                        "shard2: bind " + READ,
                        "shard2: release gate");
    }

    @Test
    void anExpiredLeaseMakesTheBindsRepeat() {
        shard(1).breakNextLeases(1);
        openOnTwoShards();
        assertThat(events("shard2"))
                .containsSubsequence("shard2: bind " + READ, "shard2: close portal", "shard2: bind " + READ);
    }

    @Test
    void leasesThatKeepExpiringEndInASerializationFailure() {
        shard(1).breakNextLeases(Integer.MAX_VALUE);
        assertFails("40001", this::openOnTwoShards);
    }

    @Test
    void aDeniedGateReleasesTheEarlierOnes() {
        shard(2).on(ScriptedShard.ENTER_TO_SNAPSHOT).fails("55P03");
        assertFails("55P03", this::openOnTwoShards);
        transaction.rollBack();
        assertNothingIsHeld();
    }

    @Test
    void aFailedBindReleasesTheGates() {
        shard(2).on(READ).atBind().fails("42501");
        assertFails("42501", this::openOnTwoShards);
        transaction.rollBack();
        assertNothingIsHeld();
    }

    @Test
    void lockTimeoutEndsTheWaitAtAGate() {
        client.setLockTimeout(Duration.ofMillis(1));
        Lease committer = shard(2).gate().enter("neki:other", TableSet.ALL).join();
        assertFails("55P03", this::openOnTwoShards);
        committer.release().join();
        transaction.rollBack();
        assertNothingIsHeld();
    }

    @Test
    void twoPortalsOnOneShardAreBoundAgainIfACommitCameBetweenThem() {
        AtomicInteger reads = new AtomicInteger();
        shard(1).on(TAKE_SNAPSHOT)
                .responds(statement -> Response.ofValue(reads.incrementAndGet() == 1 ? "1:1:" : "2:2:"));
        statement().openTogether(List.of(readCall(1), readCall(1)));
        assertThat(reads).hasValue(4);
    }

    @Test
    void repeatableReadTakesEveryShardsSnapshotAtItsFirstQuery() {
        setIsolation(Isolation.REPEATABLE_READ);
        read(2, 3);
        assertThat(events("gate", ": " + TAKE_SNAPSHOT))
                .containsExactly(
                        "shard1: enter gate to snapshot",
                        "shard2: enter gate to snapshot",
                        "shard3: enter gate to snapshot",
                        "shard1: " + TAKE_SNAPSHOT,
                        "shard2: " + TAKE_SNAPSHOT,
                        "shard3: " + TAKE_SNAPSHOT,
                        "shard1: release gate",
                        "shard2: release gate",
                        "shard3: release gate");
        assertThat(shard(3).requests().getLast().waitsFor()).isEqualTo(Request.Wait.NOBODY);
    }

    @Test
    void repeatableReadStartsOverAfterAnExpiredLease() {
        setIsolation(Isolation.REPEATABLE_READ);
        shard(3).breakNextLeases(1);
        read(1);
        assertThat(shard(1).statements()).containsSubsequence(TAKE_SNAPSHOT, "ROLLBACK", TAKE_SNAPSHOT, READ);
    }

    @Test
    void repeatableReadDoesWithoutAShardThatIsDownUntilItNeedsIt() {
        setIsolation(Isolation.REPEATABLE_READ);
        shard(3).stop();
        read(1, 2);
        assertFails("08001", () -> read(3));
        shard(3).start();
        assertThat(assertFails("40001", () -> read(3)).message()).contains("was down when");
    }

    @Test
    void repeatableReadRefusesAShardThatWasAddedLater() {
        Transaction early = cluster.newTransaction(new ScriptedClient(List.of(id(1), id(2))));
        early.setCharacteristics(early.characteristics().withIsolation(Isolation.REPEATABLE_READ));
        StatementShards statement = new StatementShards(early, StatementScope.UNPLANNED);
        statement.run(readCall(1));
        assertThat(assertFails("40001", () -> statement.run(readCall(3))).message())
                .contains("was added after");
    }

    @Test
    void serializableTakesTicketsOnlyOnTheShardsThatItSpans() {
        setIsolation(Isolation.SERIALIZABLE);
        write(2);
        transaction.commit();
        assertThat(events("ticket")).isEmpty();
        setIsolation(Isolation.SERIALIZABLE);
        write(2);
        read(3);
        transaction.commit();
        assertThat(events("bind /*permits 1*/ SELECT __neki.take_ticket", "PREPARE TRANSACTION"))
                .map(event -> event.substring(0, "shardN".length()))
                .containsOnly("shard2", "shard3");
        assertThat(shard(3).statements()).anyMatch(sql -> sql.contains("take_ticket"));
    }

    @Test
    void serializableStopsAskingOtherShardsOnceItsSessionKeepsToOne() {
        for (int round = 0; round < 17; round++) {
            int earlier = shard(3).requests().size();
            setIsolation(Isolation.SERIALIZABLE);
            write(2);
            transaction.commit();
            assertThat(shard(3).requests().size() > earlier).isEqualTo(round < 16);
        }
    }

    @Test
    void repeatableReadWithSingleFanoutUsesOneShardAndNoGate() {
        client.limitToOneShard();
        setIsolation(Isolation.REPEATABLE_READ);
        read(2);
        assertFails("0A000", () -> read(3));
        assertThat(events()).allMatch(event -> event.startsWith("shard2") && !event.contains("gate"));
    }

    @Test
    void aReadThatIsAWholeTransactionHoldsASnapshotOnlyWhereItReads() {
        assertThat(autocommitRead().holdSnapshot(List.of(id(1), id(3)))).isTrue();
        assertThat(shard(3).statements())
                .containsExactly("BEGIN ISOLATION LEVEL REPEATABLE READ READ WRITE NOT DEFERRABLE", TAKE_SNAPSHOT);
        assertThat(shard(2).requests()).isEmpty();
    }

    @Test
    void aReadCommittedBlockCannotHoldASnapshot() {
        assertThat(statement().holdSnapshot(List.of(id(1), id(3)))).isFalse();
    }

    @Test
    void aWriteIsBoundOutsideTheGatesAndLeavesThemBeforeItWaitsForARow() {
        Fault rowLock = shard(2).on(WRITE).hangs();
        CompletableFuture<Void> writing = inBackground(this::writeOnTwoShards);
        cluster.awaitEvent("shard2: release gate");
        assertThat(events("shard2"))
                .containsSubsequence(
                        "shard2: bind " + SIGNALING_WRITE,
                        "shard2: enter gate to snapshot",
                        "shard2: " + SIGNALING_WRITE,
                        "shard2: release gate");
        assertThat(writing).isNotDone();
        rowLock.release();
        writing.join();
        assertThat(client.notices()).isEmpty();
    }

    @Test
    void aWriteWhoseLeaseExpiredCannotBeRepeatedAndFails() {
        shard(1).breakNextLeases(1);
        assertFails("40001", this::writeOnTwoShards);
    }

    @Test
    void aWriteNeedsAStartSignalUnlessTheTransactionHasASnapshot() {
        List<ShardCall> silent = List.of(writeCall(1), writeCall(2));
        assertThatThrownBy(() -> statement().writeTogether(silent)).isInstanceOf(IllegalArgumentException.class);
        setIsolation(Isolation.REPEATABLE_READ);
        assertThat(statement().writeTogether(silent).get()).hasSize(2);
        transaction.commit();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
    }

    private void openOnTwoShards() {
        statement().openTogether(List.of(readCall(1), readCall(2)));
    }

    private void writeOnTwoShards() {
        List<ShardCall> calls = Stream.of(id(1), id(2))
                .map(shard ->
                        ShardCall.write(shard, SIGNALING_WRITE, Bindings.NONE).with(Trait.SIGNALS_START))
                .toList();
        assertThat(statement().writeTogether(calls).get()).hasSize(2);
    }
}
