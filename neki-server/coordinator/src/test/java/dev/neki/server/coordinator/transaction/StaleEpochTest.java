package dev.neki.server.coordinator.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.scripted.Fault;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Statements that were planned before a schema change. */
class StaleEpochTest extends TransactionFixture {
    @BeforeEach
    void changeTheSchema() {
        shard(2).setEpoch(EPOCH + 1);
    }

    @Test
    void aStaleWriteHasNoEffectAndMayBePlannedAgain() {
        StatementShards statement = statement();
        assertThatThrownBy(() -> statement.run(writeCall(2)))
                .isInstanceOfSatisfying(
                        StaleSchemaException.class,
                        stale -> assertThat(stale.epoch()).isEqualTo(EPOCH + 1));
        assertThat(statement.canRetry()).isTrue();
        new StatementShards(transaction, StatementScope.ofEpoch(EPOCH + 1)).run(writeCall(2));
        transaction.commit();
        assertThat(shard(2).statements()).containsExactly("BEGIN", WRITE, "COMMIT");
    }

    @Test
    void aStatementThatHasWrittenElsewhereCannotBePlannedAgain() {
        StatementShards statement = statement();
        assertFails("40001", () -> statement.runAll(List.of(writeCall(1), writeCall(2))));
        assertThat(statement.canRetry()).isFalse();
    }

    @Test
    void writesThatFinishedLongAgoStillCount() {
        StatementShards statement = statement();
        for (int call = 0; call < 20; call++) {
            statement.run(call == 0 ? writeCall(1) : readCall(1));
        }
        assertFails("40001", () -> statement.run(writeCall(2)));
        assertThat(statement.canRetry()).isFalse();
    }

    @Test
    void aStaleMultiShardWriteIsRejectedBeforeAnyShardRunsIt() {
        StatementShards statement = statement();
        List<ShardCall> calls =
                List.of(writeCall(1).with(Trait.SIGNALS_START), writeCall(2).with(Trait.SIGNALS_START));
        assertFails("40001", () -> statement.writeTogether(calls));
        assertThat(statement.canRetry()).isTrue();
        assertThat(shard(1).statements()).doesNotContain(WRITE);
    }

    @Test
    void aStaleMultiShardReadMayBePlannedAgain() {
        StatementShards statement = statement();
        assertFails("40001", () -> statement.openTogether(List.of(readCall(1), readCall(2))));
        assertThat(statement.canRetry()).isTrue();
    }

    @Test
    void aRealErrorOnAnotherShardTakesPrecedence() {
        shard(1).on(READ).fails("22012");
        Fault slow = shard(1).on(READ).atBind().hangs();
        StatementShards statement = statement();
        assertFails("40001", () -> statement.runAll(List.of(readCall(1), readCall(2))));
        slow.release();
        assertFails("22012", statement::canRetry);
    }

    @Test
    void aCallThatNeedsNoSchemaIsNeverStale() {
        assertThat(statement().run(writeCall(2).with(Trait.ANY_EPOCH)).count()).isOne();
    }
}
