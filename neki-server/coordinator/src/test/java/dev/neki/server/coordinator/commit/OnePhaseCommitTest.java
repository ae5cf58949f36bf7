package dev.neki.server.coordinator.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.TableSet;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Commits of transactions that have written on at most one shard. */
class OnePhaseCommitTest extends TransactionFixture {

    @Test
    void anEmptyTransactionAsksNoShard() {
        transaction.commit();
        assertThat(cluster.events()).isEmpty();
    }

    @Test
    void oneWriterCommitsWithoutPreparing() {
        write(2);
        transaction.commit();
        assertThat(shard(2).statements()).containsExactly("BEGIN", WRITE, "COMMIT");
        assertThat(shard(2).committed()).containsExactly(WRITE);
        assertNothingIsHeld();
    }

    @Test
    void readersCommitAfterTheWriter() {
        read(1, 3);
        write(2);
        transaction.commit();
        assertThat(events("COMMIT", "PREPARE")).containsExactly("shard2: COMMIT", "shard1: COMMIT", "shard3: COMMIT");
    }

    @Test
    void anErrorAtCommitReachesTheClientAndRollsBackTheReaders() {
        read(1);
        write(2);
        shard(2).onExactly("COMMIT").fails("23503");
        assertFails("23503", transaction::commit);
        assertThat(shard(1).statements()).endsWith("ROLLBACK");
        assertThat(shardsWithCommits()).isEmpty();
        assertNothingIsHeld();
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "ERROR")
    void aConnectionLostDuringTheCommitLeavesTheOutcomeUnknown(CommitFailureTest.Failure failure) {
        write(2);
        failure.injectInto(shard(2).onExactly("COMMIT"));
        assertFails("08007", transaction::commit);
        assertNothingIsHeld();
    }

    @Test
    void aConnectionLostBeforeTheCommitIsACertainFailure() {
        write(2);
        shard(2).dropConnections();
        assertFails("08006", transaction::commit);
        assertThat(shardsWithCommits()).isEmpty();
    }

    @Test
    void aReaderThatHasLostItsLocksStopsTheCommit() {
        read(1);
        write(2);
        shard(1).dropConnections();
        assertFails("08006", transaction::commit);
        assertThat(shardsWithCommits()).isEmpty();
        assertNothingIsHeld();
    }

    @Test
    void aReaderThatFailsAfterTheWriterHasCommittedChangesNothing() {
        read(1);
        write(2);
        shard(1).onExactly("COMMIT").disconnectsBefore();
        transaction.commit();
        assertThat(shardsWithCommits()).containsExactly(2);
    }

    @Test
    void aCommitThatPostgresTurnsIntoARollbackIsAnError() {
        write(2);
        shard(2).on("broken").atBind().fails("42601");
        assertFails("42601", () -> statement().describe(id(2), "broken", List.of(), true, true));
        assertFails("40000", transaction::commit);
        assertThat(shardsWithCommits()).isEmpty();
    }

    @Test
    void aSerializableReaderMayFailAtCommit() {
        setIsolation(Isolation.SERIALIZABLE);
        read(2);
        shard(2).onExactly("COMMIT").fails("40001");
        assertFails("40001", transaction::commit);
    }

    @Test
    void theWriterWaitsForSnapshotTakers() {
        write(2);
        Lease taker = shard(2).gate().enter(null, TableSet.ALL).join();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        cluster.awaitEvent("shard2: wait for SNAPSHOT_TAKERS");
        assertThat(shardsWithCommits()).isEmpty();
        taker.release().join();
        commit.join();
        assertThat(shardsWithCommits()).containsExactly(2);
    }

    @Test
    void aQueryAfterTheCommitRunsOnTheSameConnection() {
        write(1);
        shard(1).on("SHOW work_mem").returns(Response.ofValue("7MB"));
        List<String> seen = new ArrayList<>();
        transaction.queryAfterCommit(id(1), "SHOW work_mem", result -> seen.add(result.value()));
        transaction.commit();
        assertThat(shard(1).statements()).endsWith("COMMIT AND CHAIN", "SHOW work_mem", "ROLLBACK");
        assertThat(seen).containsExactly("7MB");
        assertThat(shardsWithCommits()).containsExactly(1);
        assertNothingIsHeld();
    }
}
