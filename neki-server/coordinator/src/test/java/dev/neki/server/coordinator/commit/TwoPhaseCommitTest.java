package dev.neki.server.coordinator.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.ReceivedStatement;
import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.TableSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The order of the steps of a two-phase commit, and the choice of the deciding shard. */
class TwoPhaseCommitTest extends TransactionFixture {

    @Test
    void itPreparesEntersTheGateDecidesAndFinishes() {
        write(1, 2);
        transaction.commit();
        assertThat(events("PREPARE", "COMMIT", "gate"))
                .containsExactly(
                        "shard2: PREPARE TRANSACTION",
                        "shard2: enter gate to commit",
                        "shard1: COMMIT",
                        "shard2: COMMIT PREPARED",
                        "shard2: release gate");
        assertThat(shard(1).decisions().values()).containsExactly(true);
        assertNothingIsHeld();
    }

    @Test
    void theDecisionAndTheDeferredChecksComeBeforeAnyGate() {
        write(1, 2);
        transaction.commit();
        assertThat(events())
                .containsSubsequence(
                        "shard1: /*permits 1*/ SELECT __neki.decide($1, $2)",
                        "shard1: SET CONSTRAINTS ALL IMMEDIATE",
                        "shard2: enter gate to commit");
    }

    @Test
    void theAuthoritativeShardDecidesEvenIfItWroteLast() {
        write(3, 2, 1);
        transaction.commit();
        assertThat(events(": COMMIT")).startsWith("shard1: COMMIT");
        assertThat(events("PREPARE TRANSACTION"))
                .containsExactly("shard3: PREPARE TRANSACTION", "shard2: PREPARE TRANSACTION");
    }

    @Test
    void otherwiseTheFirstWriterDecides() {
        read(1);
        write(3, 2);
        transaction.commit();
        assertThat(shard(3).decisions()).hasSize(1);
        assertThat(events("PREPARE TRANSACTION")).containsExactly("shard2: PREPARE TRANSACTION");
    }

    @Test
    void gatesAreEnteredInShardOrder() {
        write(1, 3, 2);
        transaction.commit();
        assertThat(events("enter gate"))
                .containsExactly("shard2: enter gate to commit", "shard3: enter gate to commit");
    }

    @Test
    void aShardThatHasOnlyReadKeepsItsLocksUntilTheWritesAreVisible() {
        read(3);
        write(1, 2);
        transaction.commit();
        assertThat(events("COMMIT")).containsExactly("shard1: COMMIT", "shard2: COMMIT PREPARED", "shard3: COMMIT");
    }

    @Test
    void aPreparedShardKeepsItsConnectionForTheSecondPhase() {
        write(1, 2);
        Fault gate = shard(2).on(ScriptedShard.ENTER_TO_COMMIT).hangs();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        gate.awaitReached();
        assertThat(shard(2).heldConnections()).isOne();
        gate.release();
        commit.join();
        assertNothingIsHeld();
    }

    @Test
    void theDecidingShardWaitsForSnapshotTakersBeforeAnyGateIsHeld() {
        write(1, 2);
        Lease taker = shard(1).gate().enter(null, TableSet.ALL).join();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        cluster.awaitEvent("shard1: wait for SNAPSHOT_TAKERS");
        cluster.awaitQuiet();
        assertThat(events("enter gate")).isEmpty();
        taker.release().join();
        commit.join();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
    }

    @Test
    void nothingCommitsWhileASnapshotIsTakenOnAPreparedShard() {
        write(1, 2);
        Lease taker = shard(2).gate().enter(null, TableSet.ALL).join();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        cluster.awaitEvent("shard2: enter gate to commit");
        cluster.awaitQuiet();
        assertThat(shardsWithCommits()).isEmpty();
        taker.release().join();
        commit.join();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
    }

    @Test
    void aTransactionThatBecameReadOnlyPreparesEveryWriterAndDecidesApart() {
        write(1, 2);
        setReadOnly();
        transaction.commit();
        assertThat(events("PREPARE TRANSACTION")).hasSize(2);
        assertThat(shard(1).executed())
                .filteredOn(statement -> statement.sql().contains("decide"))
                .extracting(ReceivedStatement::owner)
                .containsExactly(InternalConnections.OWNER);
        assertThat(shardsWithCommits()).containsExactly(1, 2);
        assertNothingIsHeld();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDecisionMadeApartIsLookedUpIfItsReplyIsLost(boolean decided) {
        write(1, 2);
        setReadOnly();
        if (decided) {
            shard(1).on("pg_neki.decide").disconnectsAfter();
            transaction.commit();
        } else {
            shard(1).on("pg_neki.decide").disconnectsBefore();
            assertFails("08006", transaction::commit);
        }
        assertThat(shardsWithCommits()).isEqualTo(decided ? List.of(1, 2) : List.of());
        assertThat(shardsWithPrepared()).isEmpty();
    }

    @Test
    void onlyAShardWithReplicasMakesItsPrepareDurable() {
        cluster.addReplica(3);
        write(1, 2, 3);
        transaction.commit();
        assertThat(events("make_durable")).containsExactly("shard3: SELECT __neki.make_durable()");
    }

    @Test
    void theNoticesOfDeferredTriggersReachTheClient() {
        write(1, 2);
        shard(1).on("SET CONSTRAINTS")
                .returns(Response.ofTag("SET CONSTRAINTS").withNotice(Diagnostic.notice("checked")));
        transaction.commit();
        assertThat(client.notices()).extracting(Diagnostic::message).contains("checked");
    }
}
