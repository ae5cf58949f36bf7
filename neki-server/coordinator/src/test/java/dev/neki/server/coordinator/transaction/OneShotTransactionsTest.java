package dev.neki.server.coordinator.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A transaction whose statements go with the first phase of its commit either commits, or leaves no trace. */
class OneShotTransactionsTest extends TransactionFixture {
    @BeforeEach
    void admitAtOnce() {
        cluster.shards().forEach(ScriptedShard::admitAtOnce);
    }

    @Test
    void eachShardGetsTwoRequests() {
        assertThat(start(all -> true, writeCall(1), writeCall(2), readCall(3)).join())
                .hasValueSatisfying(results -> assertThat(results).hasSize(3));
        transaction.commit();

        assertThat(cluster.shards()).allMatch(shard -> shard.requests().size() == 2);
        assertThat(events(": COMMIT")).containsExactly("shard1: COMMIT", "shard2: COMMIT PREPARED", "shard3: COMMIT");
        assertThat(shardsWithCommits()).containsExactly(1, 2);
        assertNothingIsHeld();
    }

    @Test
    void anErrorOnOneShardUndoesAllAndTheStatementCanRunAgain() {
        shard(3).on(WRITE).fails("23505");

        assertThat(start(all -> true, writeCall(1), writeCall(2), writeCall(3)).join())
                .isEmpty();
        assertUndone();

        write(1, 2, 3);
        transaction.commit();
        assertThat(cluster.shards()).allMatch(shard -> shard.committed().size() == 1);
    }

    @Test
    void resultsThatTheCallerRejectsAreUndone() {
        assertThat(start(all -> false, writeCall(1), writeCall(2)).join()).isEmpty();
        assertUndone();
    }

    @Test
    void aStalePlanIsUndone() {
        shard(2).setEpoch(EPOCH + 1);

        assertThat(start(all -> true, writeCall(1), writeCall(2), writeCall(3)).join())
                .isEmpty();
        assertUndone();
    }

    @Test
    void aShardThatHangsKeepsNothingPreparedOnTheOthers() {
        shard(1).ignoreCancels();
        shard(1).on(WRITE).hangs();

        assertThat(start(all -> true, writeCall(1), writeCall(2)).join()).isEmpty();
        assertUndone();
    }

    @Test
    void aCancelBeforeTheDecisionFailsTheStatement() {
        Fault waiting = shard(1).on(WRITE).hangs();
        CompletableFuture<Optional<List<ShardResult>>> attempt = start(all -> true, writeCall(1), writeCall(2));
        waiting.awaitReached();

        transaction.cancel(Failures.CANCELED);

        assertThat(attempt.join()).isEmpty();
        assertFails("57014", transaction.oneShots()::undo);
        transaction.rollBack();
        assertThat(shardsWithCommits()).isEmpty();
        assertThat(shardsWithPrepared()).isEmpty();
    }

    @Test
    void aCancelAfterTheDecisionFailsNothing() {
        Fault finishing = shard(2).on("COMMIT PREPARED").hangs();
        CompletableFuture<Optional<List<ShardResult>>> attempt = start(all -> true, writeCall(1), writeCall(2));
        finishing.awaitReached();

        transaction.cancel(Failures.CANCELED);
        finishing.release();
        assertThat(attempt.join()).isPresent();
        transaction.cancel(Failures.CANCELED);

        assertThat(transaction.failure()).isNull();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
    }

    @Test
    void aTransactionThatHasBegunOrKeepsASnapshotIsNotAdmitted() {
        List<ShardCall> calls = List.of(writeCall(1), writeCall(2));
        read(3);
        assertThat(transaction.oneShots().admit(calls)).isFalse();
        transaction.rollBack();

        setIsolation(Isolation.REPEATABLE_READ);
        assertThat(transaction.oneShots().admit(calls)).isFalse();
    }

    private CompletableFuture<Optional<List<ShardResult>>> start(
            Predicate<List<ShardResult>> accepts, ShardCall... calls) {
        assertThat(transaction.oneShots().admit(Arrays.asList(calls))).isTrue();
        return transaction
                .oneShots()
                .start(new OneShotTransactions.Work(List.of(calls), EPOCH, ShardStatement.ONCE, TableSet.ALL, accepts));
    }

    private void assertUndone() {
        transaction.oneShots().undo();
        assertThat(shardsWithCommits()).isEmpty();
        assertThat(shardsWithPrepared()).isEmpty();
        assertNothingIsHeld();
    }
}
