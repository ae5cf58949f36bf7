package dev.neki.server.coordinator.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.ScriptedCluster;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What recovery does with the prepared transactions and the decisions that it finds. */
class CommitRecoveryTest extends TransactionFixture {
    private final CommitRecovery otherRouter = new CommitRecovery(cluster.internalSql(), ScriptedCluster.DATABASE);

    @Test
    void itLeavesAloneWhatItsOwnRouterIsCommitting() {
        write(1, 2);
        Fault gate = shard(2).on(ScriptedShard.ENTER_TO_COMMIT).hangs();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        gate.awaitReached();
        recovery().recover(Duration.ZERO);
        assertThat(events("settle")).isEmpty();
        gate.release();
        commit.join();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
    }

    @Test
    void itCannotAbortADecisionThatIsWrittenButNotCommitted() {
        write(1, 2);
        Fault gate = shard(2).on(ScriptedShard.ENTER_TO_COMMIT).hangs();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        gate.awaitReached();
        otherRouter.recover(Duration.ZERO);
        cluster.awaitEvent("shard1: SELECT __neki.settle");
        assertThat(shardsWithPrepared()).containsExactly(2);
        gate.release();
        commit.join();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
    }

    @Test
    void aRouterThatDecidesAfterRecoveryHasAbortedFails() {
        write(1, 2);
        Fault stalled = shard(1).on("__neki.decide").hangs();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        cluster.awaitEvent("shard2: PREPARE TRANSACTION");
        cluster.awaitQuiet();
        recoverAll(otherRouter);
        stalled.release();
        assertFails("40001", commit);
        assertThat(shardsWithCommits()).isEmpty();
        assertNothingIsHeld();
    }

    @Test
    void aRouterMayFindItsPartAlreadyCommittedByRecovery() {
        write(1, 2);
        Fault stalled = shard(2).on("COMMIT PREPARED").hangs();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        stalled.awaitReached();
        recoverAll(otherRouter);
        stalled.release();
        commit.join();
        assertThat(shard(2).committed()).containsExactly(WRITE);
        assertThat(client.notices()).isEmpty();
        assertNothingIsHeld();
    }

    @Test
    void itIgnoresTransactionsThatOthersHavePrepared() {
        prepare(2, "'payments-42'");
        otherRouter.recover(Duration.ZERO);
        assertThat(shard(2).prepared()).containsExactly("payments-42");
    }

    @Test
    void aShardThatIsDownDoesNotHoldUpTheOthers() {
        prepare(3, TransactionName.of(9, "token", id(1)).literal());
        shard(2).stop();
        recoverAll(otherRouter);
        assertThat(shardsWithCommits()).isEmpty();
    }

    @Test
    void aShardThatHangsDoesNotHoldUpTheOthers() {
        prepare(3, TransactionName.of(9, "token", id(1)).literal());
        Fault hang = shard(2).on("pg_prepared_xacts").hangs();
        CompletableFuture<Void> round = inBackground(() -> otherRouter.recover(Duration.ZERO));
        hang.awaitReached();
        cluster.awaitEvent("shard3: ROLLBACK PREPARED");
        cluster.awaitQuiet();
        assertThat(shardsWithPrepared()).isEmpty();
        hang.release();
        round.join();
    }

    @Test
    void itTriesAgainAfterFailingToFinish() {
        prepare(2, TransactionName.of(9, "token", id(1)).literal());
        otherRouter.decide(ScriptedCluster.DATABASE, TransactionName.of(9, "token", id(1)), "token");
        Fault lost = shard(2).on("COMMIT PREPARED").disconnectsBefore();
        recoverAll(otherRouter);
        assertThat(lost.wasReached()).isTrue();
        assertThat(shard(2).committed()).containsExactly(WRITE);
    }

    @Test
    void theDecisionOfATransactionThatIsStillPreparedIsKept() {
        TransactionName name = TransactionName.of(9, "token", id(1));
        prepare(3, name.literal());
        otherRouter.forgetDecisions(ScriptedCluster.DATABASE, List.of(id(1)));
        assertThat(shard(1).executed().getLast().sql()).startsWith("DELETE FROM __neki.decisions");
        assertThat(shard(1).executed().getLast().parameter(0)).isEqualTo("{" + name.key() + "}");
    }

    @Test
    void noDecisionIsRemovedWhileAShardCannotBeAsked() {
        shard(3).stop();
        assertFails("08001", () -> otherRouter.forgetDecisions(ScriptedCluster.DATABASE, List.of(id(1))));
        assertThat(events("DELETE")).isEmpty();
    }

    private void prepare(int shard, String literal) {
        cluster.internalSql()
                .script(id(shard), ScriptedCluster.DATABASE, "BEGIN; " + WRITE + "; PREPARE TRANSACTION " + literal);
    }
}
