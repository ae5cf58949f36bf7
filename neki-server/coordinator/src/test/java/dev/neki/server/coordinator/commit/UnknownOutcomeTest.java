package dev.neki.server.coordinator.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.Script;
import dev.neki.server.coordinator.scripted.ScriptedCluster;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Commits whose router stops asking for the outcome at once, and leaves them to recovery. */
class UnknownOutcomeTest extends TransactionFixture {
    UnknownOutcomeTest() {
        super(new ScriptedCluster(3, Duration.ZERO));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void thePreparedPartsBlockReadersUntilTheDecidingShardIsBack(boolean committed) {
        write(1, 2, 3);
        Script commit = shard(1).onExactly("COMMIT");
        Fault crash = committed ? commit.crashesAfter() : commit.crashesBefore();
        assertFails("08007", transaction::commit);
        assertThat(crash.wasReached()).isTrue();
        recovery().recover(Duration.ZERO);
        assertThat(shardsWithPrepared()).containsExactly(2, 3);
        assertThat(shard(2).gate().orphans()).isEqualTo(shard(2).prepared());
        assertThat(shard(3).gate().orphans()).isEqualTo(shard(3).prepared());
        shard(1).start();
        recoverAll(recovery());
        assertThat(shardsWithCommits()).isEqualTo(committed ? List.of(1, 2, 3) : List.of());
        assertNothingIsHeld();
    }

    @Test
    void aMissingDecisionProvesNothingAfterTheRetentionTime() {
        write(1, 2);
        shard(1).onExactly("COMMIT").disconnectsBefore();
        assertFails("08007", transaction::commit);
        assertThat(shardsWithPrepared()).containsExactly(2);
        recoverAll(recovery());
        assertThat(shardsWithCommits()).isEmpty();
    }

    @Test
    void aDecisionThatIsFoundCountsAtAnyAge() {
        write(1, 2);
        shard(1).onExactly("COMMIT").disconnectsAfter();
        transaction.commit();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
    }
}
