package dev.neki.server.coordinator.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which reads go to a replica, and when they return to the primary. */
class ReplicaChoiceTest extends TransactionFixture {
    private final ScriptedShard replica = cluster.addReplica(1);

    @BeforeEach
    void startReplica() {
        client.readFromReplicas();
        replica.setEpoch(EPOCH);
        replica.on(READ).returns(Response.ofValue("replica"));
        shard(1).on(READ).returns(Response.ofValue("primary"));
        probe();
    }

    @Test
    void aReadGoesToTheReplica() {
        assertThat(readOnce()).isEqualTo("replica");
        assertThat(shard(1).requests()).isEmpty();
    }

    @Test
    void readsAlternateBetweenReplicas() {
        ScriptedShard second = cluster.addReplica(1);
        second.setEpoch(EPOCH);
        second.on(READ).returns(Response.ofValue("second"));
        probe();
        assertThat(List.of(readOnce(), readOnce())).containsExactlyInAnyOrder("replica", "second");
    }

    @Test
    void aSessionThatHasNotAskedForReplicasReadsThePrimary() {
        StatementShards statement = new StatementShards(cluster.newTransaction(), StatementScope.ofEpoch(EPOCH));
        assertThat(statement.run(wholeRead()).value()).isEqualTo("primary");
    }

    @Test
    void aTransactionThatHasWrittenReadsThePrimary() {
        write(2);
        assertThat(statement().run(wholeRead()).value()).isEqualTo("primary");
    }

    @Test
    void aSessionReadsThePrimaryUntilTheReplicaHasItsWrites() {
        shard(1).setWalPosition(100);
        write(1);
        transaction.commit();
        probe();
        assertThat(readOnce()).isEqualTo("primary");
        replica.setWalPosition(100);
        probe();
        assertThat(readOnce()).isEqualTo("replica");
    }

    @ParameterizedTest
    @CsvSource({"READ_COMMITTED, replica", "REPEATABLE_READ, primary", "SERIALIZABLE, primary"})
    void aBlockWithOneSnapshotReadsThePrimary(Isolation level, String server) {
        setIsolation(level);
        assertThat(statement().run(wholeRead()).value()).isEqualTo(server);
    }

    @Test
    void aSettingThatOnlyPrimariesGetKeepsTheTransactionThere() {
        shard(1).on("key_salts").returns(Response.ofValue("00"));
        transaction.tellTime(1, null);
        assertThat(readOnce()).isEqualTo("primary");
        assertThat(readOnce()).isEqualTo("replica");
    }

    @Test
    void aReplicaThatIsKnownToBeDownIsNotAsked() {
        replica.stop();
        probe();
        assertThat(readOnce()).isEqualTo("primary");
        assertThat(replica.requests()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(longs = {EPOCH - 1, EPOCH + 1})
    void aReplicaInAnotherEpochLeavesTheReadToThePrimary(long epoch) {
        replica.setEpoch(epoch);
        assertFallsBackOnce();
    }

    @Test
    void anErrorOnTheReplicaLeavesTheReadToThePrimary() {
        replica.on(READ).fails("40001");
        assertFallsBackOnce();
        assertThat(readOnce()).isEqualTo("replica");
    }

    @Test
    void aLostReplicaLeavesTheReadToThePrimary() {
        replica.on(READ).disconnectsBefore();
        assertFallsBackOnce();
    }

    @Test
    void aCanceledReadIsNotRepeated() {
        replica.on(READ).fails("57014");
        assertFails("57014", this::readOnce);
    }

    private void assertFallsBackOnce() {
        StatementShards statement = autocommitRead();
        assertThatThrownBy(() -> statement.run(wholeRead())).isInstanceOf(StaleSchemaException.class);
        assertThat(statement.canRetry()).isTrue();
        assertThat(readOnce()).isEqualTo("primary");
    }

    private String readOnce() {
        String server = autocommitRead().run(wholeRead()).value();
        transaction.commit();
        return server;
    }

    private ShardCall wholeRead() {
        return readCall(1).with(Trait.DRAINED).with(Trait.WHOLE_READ);
    }

    private void probe() {
        cluster.coordinator().sidecars().directory().probe();
    }
}
