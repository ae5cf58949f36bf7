package dev.neki.server.coordinator.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.TableSet;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Cancel requests and errors that stop work on other shards. */
class CancellationTest extends TransactionFixture {
    private static final Diagnostic TIMEOUT = Diagnostic.error("57014", "canceling statement due to statement timeout");

    @Test
    void aCancelStopsEveryShardAndGivesItsOwnReason() {
        Fault first = shard(1).on(WRITE).hangs();
        Fault second = shard(2).on(WRITE).hangs();
        CompletableFuture<Void> running = inBackground(() -> statement().runAll(List.of(writeCall(1), writeCall(2))));
        first.awaitReached();
        second.awaitReached();
        transaction.cancel(TIMEOUT);
        assertThat(assertFails("57014", running)).isEqualTo(TIMEOUT);
        transaction.rollBack();
        assertThat(events("cancel")).containsExactlyInAnyOrder("shard1: cancel", "shard2: cancel");
        assertNothingIsHeld();
    }

    @Test
    void aCancelEndsTheWaitForWorkOutsideTheTransaction() {
        CompletableFuture<Void> begun = new CompletableFuture<>();
        CompletableFuture<String> answer = new CompletableFuture<>();
        CompletableFuture<Void> waiting = inBackground(() -> transaction.cancelably(() -> {
            begun.complete(null);
            return answer.join();
        }));
        begun.join();
        transaction.cancel(TIMEOUT);
        assertThat(assertFails("57014", waiting)).isEqualTo(TIMEOUT);
        answer.complete("too late");
    }

    @Test
    void anErrorOnOneShardDoesNotWaitForAnother() {
        shard(1).on(WRITE).hangs();
        shard(2).on(WRITE).fails("23505");
        assertFails("23505", () -> statement().runAll(List.of(writeCall(1), writeCall(2))));
        transaction.rollBack();
        assertThat(shardsWithCommits()).isEmpty();
        assertNothingIsHeld();
    }

    @Test
    void aCancelEndsTheWaitAtAGate() {
        Lease committer = shard(2).gate().enter("neki:other", TableSet.ALL).join();
        CompletableFuture<Void> reading =
                inBackground(() -> statement().openTogether(List.of(readCall(1), readCall(2))));
        cluster.awaitEvent("shard2: enter gate");
        transaction.cancel(TIMEOUT);
        assertFails("57014", reading);
        transaction.rollBack();
        committer.release().join();
        assertNothingIsHeld();
    }

    @Test
    void aCancelBeforeTheCommitRollsBack() {
        write(1, 2);
        transaction.cancel(TIMEOUT);
        assertFails("57014", transaction::commit);
        assertThat(events("PREPARE", "COMMIT")).isEmpty();
    }

    @Test
    void aCommitThatHasBegunIgnoresACancel() {
        write(1, 2);
        Fault slow = shard(2).on("PREPARE TRANSACTION").hangs();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        slow.awaitReached();
        transaction.cancel(TIMEOUT);
        cluster.awaitQuiet();
        slow.release();
        commit.join();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
        assertThat(transaction.failure()).isNull();
    }

    @ParameterizedTest
    @CsvSource({"1, SET CONSTRAINTS", "2, PREPARE TRANSACTION"})
    void aCommitThatWaitsForALockIsCanceled(int shard, String step) {
        client.setDeadlockTimeout(Duration.ZERO);
        write(1, 2);
        Fault lock = shard(shard).on(step).hangs();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        lock.awaitReached();
        transaction.cancel(TIMEOUT);
        assertThat(assertFails("57014", commit)).isEqualTo(TIMEOUT);
        assertThat(shardsWithPrepared()).isEmpty();
        assertThat(shardsWithCommits()).isEmpty();
    }

    @Test
    void aCancelAfterTheDecisionDoesNotUndoIt() {
        client.setDeadlockTimeout(Duration.ZERO);
        write(1, 2);
        Fault slow = shard(2).on("COMMIT PREPARED").hangs();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        slow.awaitReached();
        transaction.cancel(TIMEOUT);
        commit.join();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
    }

    @Test
    void aCancelThatComesBetweenStatementsIsDropped() {
        write(1);
        cluster.awaitQuiet();
        transaction.cancel(TIMEOUT);
        assertThat(transaction.cancels().takeLateCancel()).isNull();
        transaction.commit();
        assertThat(shardsWithCommits()).containsExactly(1);
    }

    @Test
    void aLateCancelThatHasStoppedACursorIsRaised() {
        Fault reading = shard(1).on(READ).hangs();
        statement().start(readCall(1));
        reading.awaitReached();
        transaction.cancel(TIMEOUT);
        cluster.awaitQuiet();
        assertThat(transaction.cancels().takeLateCancel().diagnostic()).isEqualTo(TIMEOUT);
    }
}
