package dev.neki.server.coordinator.participant;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.TableSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Rollbacks of a whole transaction and to a savepoint. */
class RollbackTest extends TransactionFixture {
    private static final String LATER = "DELETE FROM accounts";
    private static final Diagnostic POOL_FULL = Diagnostic.error("53300", "no connection is free");

    @Test
    void aRollbackEndsEveryShard() {
        write(1, 2);
        read(3);
        transaction.rollBack();
        assertThat(events("ROLLBACK")).hasSize(3);
        assertThat(shardsWithCommits()).isEmpty();
        assertNothingIsHeld();
    }

    @Test
    void aRollbackToASavepointUndoesOnlyWhatCameAfterIt() {
        write(1);
        Savepoint savepoint = transaction.savepoint();
        write(1, LATER);
        write(2, LATER);
        transaction.rollBackTo(savepoint);
        transaction.commit();
        assertThat(shard(1).committed()).containsExactly(WRITE);
        assertThat(shard(2).committed()).isEmpty();
    }

    @Test
    void aShardThatHasNotSeenTheSavepointIsNotAsked() {
        write(1);
        Savepoint savepoint = transaction.savepoint();
        write(2);
        transaction.rollBackTo(savepoint);
        assertThat(shard(1).requests()).hasSize(1);
    }

    @Test
    void aSavepointCanBeRolledBackToTwice() {
        Savepoint savepoint = transaction.savepoint();
        write(1, LATER);
        transaction.rollBackTo(savepoint);
        write(1, LATER);
        transaction.rollBackTo(savepoint);
        write(1);
        transaction.commit();
        assertThat(shard(1).committed()).containsExactly(WRITE);
    }

    @Test
    void aRollbackToAnOuterSavepointUndoesAReleasedInnerOne() {
        write(1);
        Savepoint outer = transaction.savepoint();
        Savepoint inner = transaction.savepoint();
        write(1, LATER);
        transaction.release(inner);
        transaction.rollBackTo(outer);
        transaction.commit();
        assertThat(shard(1).committed()).containsExactly(WRITE);
    }

    @Test
    void aFailedStatementIsUndoneOnAllShardsAndTheTransactionGoesOn() {
        write(1);
        shard(3).on(LATER).fails("23505");
        Savepoint savepoint = transaction.savepoint();
        write(1, LATER);
        write(2, LATER);
        assertFails("23505", () -> write(3, LATER));
        transaction.rollBackTo(savepoint);
        transaction.release(savepoint);
        write(3);
        transaction.commit();
        assertThat(cluster.shards())
                .extracting(ScriptedShard::committed)
                .containsExactly(List.of(WRITE), List.of(), List.of(WRITE));
    }

    @Test
    void aCursorFromBeforeTheSavepointIsNotCanceled() {
        shard(1).on(READ).returns(Response.ofValue(7));
        Fault slow = shard(1).on(READ).hangs();
        ShardRows cursor = statement().start(readCall(1));
        slow.awaitReached();
        Savepoint savepoint = transaction.savepoint();
        Fault blocked = shard(2).on(READ).hangs();
        statement().start(readCall(2));
        blocked.awaitReached();
        CompletableFuture<Void> rollback = inBackground(() -> transaction.rollBackTo(savepoint));
        cluster.awaitEvent("shard2: cancel");
        slow.release();
        rollback.join();
        assertThat(cursor.collect().value()).isEqualTo("7");
    }

    @Test
    void aLostConnectionCannotBeRolledBackToASavepoint() {
        write(1);
        Savepoint savepoint = transaction.savepoint();
        shard(1).on(LATER).disconnectsBefore();
        assertFails("08006", () -> write(1, LATER));
        assertFails("08006", () -> transaction.rollBackTo(savepoint));
        assertFails("08006", transaction::commit);
        assertThat(shardsWithCommits()).isEmpty();
    }

    @Test
    void aConnectionLostBeforeAnUnsentSavepointStillFailsTheCommit() {
        write(1, 2);
        Savepoint savepoint = transaction.savepoint();
        shard(2).dropConnections();
        transaction.rollBackTo(savepoint);
        assertFails("08006", transaction::commit);
        assertThat(shardsWithCommits()).isEmpty();
    }

    @Test
    void aShardWhoseBeginNeverRanMayJoinAgain() {
        Savepoint savepoint = transaction.savepoint();
        shard(2).refuseNextCheckout(POOL_FULL);
        assertFails("53300", () -> write(2, LATER));
        transaction.rollBackTo(savepoint);
        write(2);
        transaction.commit();
        assertThat(shard(2).statements())
                .containsExactly("BEGIN", savepoint.create().sql(), WRITE, "COMMIT");
    }

    @Test
    void aCallBehindALostBeginDoesNotRunOutsideTheTransaction() {
        shard(2).refuseNextCheckout(POOL_FULL);
        CompletableFuture<Void> bothSent = new CompletableFuture<>();
        cluster.loop().execute(bothSent::join);
        StatementShards statement = statement();
        statement.start(writeCall(2));
        ShardRows second = statement.start(writeCall(2));
        bothSent.complete(null);
        assertFails("53300", second::collect);
        cluster.awaitQuiet();
        assertThat(shard(2).statements()).isEmpty();
    }

    @Test
    void aSavepointThatNeverReachedTheShardIsSentWithTheRollback() {
        write(1);
        Savepoint savepoint = transaction.savepoint();
        Lease committer = shard(1).gate().enter("neki:other", TableSet.ALL).join();
        CompletableFuture<Void> blocked = inBackground(() -> write(1, LATER));
        cluster.awaitEvent("shard1: wait for COMMITTERS");
        transaction.cancel(Failures.CANCELED);
        assertFails("57014", blocked);
        transaction.rollBackTo(savepoint);
        committer.release().join();
        transaction.commit();
        assertThat(shard(1).committed()).containsExactly(WRITE);
    }

    @Test
    void aConnectionWhoseBeginWasCanceledGoesBackToThePool() {
        statement().connect(List.of(id(1), id(2)));
        Lease committer = shard(1).gate().enter("neki:other", TableSet.ALL).join();
        CompletableFuture<Void> blocked = inBackground(() -> write(1));
        cluster.awaitEvent("shard1: wait for COMMITTERS");
        transaction.cancel(Failures.CANCELED);
        assertFails("57014", blocked);
        transaction.rollBack();
        committer.release().join();
        assertNothingIsHeld();
    }

    @Test
    void aPinnedConnectionOutlastsTheTransaction() {
        transaction.pin(id(1), true);
        write(1);
        transaction.rollBack();
        assertThat(shard(1).heldConnections()).isOne();
        transaction.pin(id(1), false);
        assertNothingIsHeld();
    }

    @Test
    void theLossOfAPinnedConnectionIsReported() {
        transaction.pin(id(1), true);
        write(1);
        transaction.commit();
        shard(1).dropConnections();
        assertThat(client.lostState()).hasSize(1);
    }

    @Test
    void reservedConnectionsComeInShardOrderAndGoBackAtTheEnd() {
        shard(2).stop();
        transaction.reserve(List.of(id(3), id(2), id(1)));
        assertThat(events()).containsExactly("shard1: check out", "shard2: check out", "shard3: check out");
        assertThat(shard(3).heldConnections()).isOne();
        transaction.commit();
        assertNothingIsHeld();
    }
}
