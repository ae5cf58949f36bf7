package dev.neki.server.coordinator.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.Script;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.TableSet;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each failure at each step of a two-phase commit over three shards, of which the first decides. */
class CommitFailureTest extends TransactionFixture {

    private static final String DECIDE = "SELECT __neki.decide(";
    private static final String CHECK_DEFERRED = "SET CONSTRAINTS";
    private static final String PREPARE = "PREPARE TRANSACTION";

    enum Failure {
        ERROR("53100", script -> script.fails("53100")),
        TERMINATED("57P01", script -> script.fails(Diagnostic.fatal("57P01", "terminating connection"))),
        DISCONNECT_BEFORE("08006", Script::disconnectsBefore),
        DISCONNECT_AFTER("08006", Script::disconnectsAfter),
        CRASH_BEFORE("08006", Script::crashesBefore),
        CRASH_AFTER("08006", Script::crashesAfter);

        final String sqlState;

        @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
        final Function<Script, Fault> inject;

        Failure(String sqlState, Function<Script, Fault> inject) {
            this.sqlState = sqlState;
            this.inject = inject;
        }

        Fault injectInto(Script script) {
            return inject.apply(script);
        }

        boolean stopsShard() {
            return this == CRASH_BEFORE || this == CRASH_AFTER;
        }
    }

    @BeforeEach
    void writeEverywhere() {
        write(1, 2, 3);
    }

    /** The steps before the decision, each with each failure. */
    static Stream<Arguments> firstPhase() {
        return Arrays.stream(Failure.values())
                .flatMap(failure -> Stream.of(
                        Arguments.of(1, DECIDE, failure),
                        Arguments.of(1, CHECK_DEFERRED, failure),
                        Arguments.of(2, PREPARE, failure),
                        Arguments.of(3, PREPARE, failure)));
    }

    @ParameterizedTest
    @MethodSource("firstPhase")
    void aFailureInTheFirstPhaseRollsBackEverywhere(int shard, String step, Failure failure) {
        failure.injectInto(shard(shard).on(step));
        assertFails(failure.sqlState, transaction::commit);
        boolean staysPrepared = step.equals(PREPARE) && failure == Failure.CRASH_AFTER;
        assertThat(shardsWithPrepared()).isEqualTo(staysPrepared ? List.of(shard) : List.of());
        assertThat(events("gate")).isEmpty();
        assertOutcomeAfterRecovery(false);
    }

    @ParameterizedTest
    @CsvSource({
        "2, ERROR",
        "3, ERROR",
        "2, DISCONNECT_BEFORE",
        "3, DISCONNECT_BEFORE",
        "2, CRASH_BEFORE",
        "3, CRASH_BEFORE"
    })
    void aFailureAtAGateRollsBackEverywhere(int shard, Failure failure) {
        failure.injectInto(shard(shard).on(ScriptedShard.ENTER_TO_COMMIT));
        assertFails(failure.sqlState, transaction::commit);
        assertThat(shardsWithPrepared()).isEqualTo(failure.stopsShard() ? List.of(shard) : List.of());
        assertOutcomeAfterRecovery(false);
    }

    @ParameterizedTest
    @EnumSource(names = {"ERROR", "TERMINATED", "DISCONNECT_BEFORE"})
    void aDecidingCommitThatHasNotHappenedRollsBackEverywhere(Failure failure) {
        failure.injectInto(shard(1).onExactly("COMMIT"));
        assertFails(failure.sqlState, transaction::commit);
        assertThat(shard(1).decisions().values()).containsExactly(false);
        assertThat(shardsWithPrepared()).isEmpty();
        assertOutcomeAfterRecovery(false);
    }

    @Test
    void aDecidingCommitWhoseReplyIsLostSucceeds() {
        shard(1).onExactly("COMMIT").disconnectsAfter();
        transaction.commit();
        assertThat(shardsWithCommits()).containsExactly(1, 2, 3);
        assertThat(client.notices()).isEmpty();
        assertOutcomeAfterRecovery(true);
    }

    @ParameterizedTest
    @EnumSource(names = {"CRASH_BEFORE", "CRASH_AFTER"})
    void aDecidingShardThatRestartsIsAskedForTheOutcome(Failure failure) {
        Fault crash = failure.injectInto(shard(1).onExactly("COMMIT"));
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        crash.awaitReached();
        assertThat(shardsWithPrepared()).containsExactly(2, 3);
        assertThat(commit).isNotDone();
        shard(1).start();
        if (failure == Failure.CRASH_AFTER) {
            commit.join();
        } else {
            assertFails("08006", commit);
        }
        assertThat(shardsWithPrepared()).isEmpty();
        assertOutcomeAfterRecovery(failure == Failure.CRASH_AFTER);
    }

    /** Each prepared shard with each failure. */
    static Stream<Arguments> secondPhase() {
        return Arrays.stream(Failure.values())
                .flatMap(failure -> Stream.of(Arguments.of(2, failure), Arguments.of(3, failure)));
    }

    @ParameterizedTest
    @MethodSource("secondPhase")
    void aFailureAfterTheDecisionStillCommitsEverywhere(int shard, Failure failure) {
        failure.injectInto(shard(shard).on("COMMIT PREPARED"));
        transaction.commit();
        boolean staysPrepared = failure == Failure.CRASH_BEFORE;
        assertThat(shardsWithPrepared()).isEqualTo(staysPrepared ? List.of(shard) : List.of());
        assertThat(shard(shard).gate().holds(Request.Wait.COMMITTERS, TableSet.ALL))
                .as("readers wait for the prepared part")
                .isEqualTo(staysPrepared);
        List<String> warning =
                List.of("the transaction has committed, and shard shard" + shard + " will apply it when it is back");
        assertThat(client.notices())
                .extracting(Diagnostic::message)
                .isEqualTo(failure.stopsShard() ? warning : List.of());
        assertOutcomeAfterRecovery(true);
    }

    @ParameterizedTest
    @EnumSource
    void aFailureWhileRollingBackKeepsTheFirstError(Failure failure) {
        shard(3).on(PREPARE).fails("23505");
        failure.injectInto(shard(2).on("ROLLBACK PREPARED"));
        assertFails("23505", transaction::commit);
        assertThat(shardsWithPrepared()).isEqualTo(failure == Failure.CRASH_BEFORE ? List.of(2) : List.of());
        assertThat(client.notices()).isEmpty();
        assertOutcomeAfterRecovery(false);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aConnectionLostBeforeTheCommitRollsBackEverywhere(int shard) {
        shard(shard).dropConnections();
        assertFails("08006", transaction::commit);
        assertThat(shardsWithPrepared()).isEmpty();
        assertOutcomeAfterRecovery(false);
    }

    @ParameterizedTest
    @CsvSource({"1, 25P02", "2, 40000", "3, 40000"})
    void aShardWhoseTransactionHasFailedUnnoticedStopsTheCommit(int shard, String sqlState) {
        shard(shard).on("broken").atBind().fails("42601");
        assertFails("42601", () -> statement().describe(id(shard), "broken", List.of(), true, true));
        assertFails(sqlState, transaction::commit);
        assertOutcomeAfterRecovery(false);
    }

    /** Also checks that the session has no lasting damage: its next transaction commits on all shards. */
    private void assertOutcomeAfterRecovery(boolean committed) {
        cluster.shards().forEach(ScriptedShard::start);
        recoverAll(recovery());
        for (ScriptedShard shard : cluster.shards()) {
            assertThat(shard.committed()).isEqualTo(committed ? List.of(WRITE) : List.of());
        }
        assertNothingIsHeld();
        write(1, 2, 3);
        transaction.commit();
        cluster.shards().forEach(shard -> assertThat(shard.committed()).hasSize(committed ? 2 : 1));
    }
}
