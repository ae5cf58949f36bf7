package dev.neki.server.coordinator.participant;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.server.coordinator.transaction.TransactionFixture;
import org.junit.jupiter.api.Test;

/** A shard that joins late runs what brings it to the state of the others. */
class LateJoinTest extends TransactionFixture {
    private static final String SET = "SET LOCAL work_mem = '7MB'";

    @Test
    void savepointsAndSettingsCostNoRequest() {
        transaction.replay(SET);
        transaction.release(transaction.savepoint());
        transaction.commit();
        assertThat(cluster.events()).isEmpty();
    }

    @Test
    void itGetsTheSettingsAndOpenSavepointsInOrder() {
        write(1);
        Savepoint outer = transaction.savepoint();
        transaction.replay(SET);
        Savepoint inner = transaction.savepoint();
        write(2);
        assertThat(shard(2).statements())
                .containsExactly(
                        "BEGIN", outer.create().sql(), SET, inner.create().sql(), WRITE);
        assertThat(shard(2).requests()).hasSize(1);
    }

    @Test
    void aReleaseDropsTheInnerSavepointsAndKeepsTheSettings() {
        Savepoint outer = transaction.savepoint();
        transaction.replay(SET);
        transaction.savepoint();
        transaction.release(outer);
        write(2);
        assertThat(shard(2).statements()).containsExactly("BEGIN", SET, WRITE);
    }

    @Test
    void aReleaseKeepsAStatementWhateverItsTextLooksLike() {
        Savepoint savepoint = transaction.savepoint();
        transaction.replay("SAVEPOINT something");
        transaction.release(savepoint);
        write(2);
        assertThat(shard(2).statements()).containsExactly("BEGIN", "SAVEPOINT something", WRITE);
    }

    @Test
    void readOnlyEndsWithItsSavepoint() {
        Savepoint savepoint = transaction.savepoint();
        setReadOnly();
        transaction.release(savepoint);
        write(2);
        assertThat(transaction.characteristics().readOnly()).isFalse();
        assertThat(shard(2).statements()).containsExactly("BEGIN", WRITE);
    }

    @Test
    void aRollbackToASavepointDropsTheLaterSettings() {
        Savepoint savepoint = transaction.savepoint();
        transaction.replay(SET);
        transaction.rollBackTo(savepoint);
        write(2);
        assertThat(shard(2).statements())
                .containsExactly("BEGIN", savepoint.create().sql(), WRITE);
    }

    @Test
    void characteristicsThatAreSetFirstGoIntoBegin() {
        setReadOnly();
        read(2);
        assertThat(shard(2).statements())
                .containsExactly("BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY NOT DEFERRABLE", READ);
    }

    @Test
    void characteristicsThatAreSetLaterReachEveryShard() {
        read(1);
        setReadOnly();
        read(1, 2);
        assertThat(shard(1).statements()).containsExactly("BEGIN", READ, "SET TRANSACTION READ ONLY", READ);
        assertThat(shard(2).statements()).containsExactly("BEGIN", "SET TRANSACTION READ ONLY", READ);
    }

    @Test
    void aSettingIsNotRepeatedWhereItWasMade() {
        read(1, 2);
        transaction.replay(SET, id(1));
        read(1, 2);
        assertThat(events(SET)).containsExactly("shard2: " + SET);
    }

    @Test
    void theNextTransactionStartsClean() {
        setReadOnly();
        transaction.replay(SET);
        transaction.savepoint();
        transaction.rollBack();
        assertThat(transaction.isPristine()).isTrue();
        write(2);
        assertThat(shard(2).statements()).containsExactly("BEGIN", WRITE);
    }

    @Test
    void aRestartedFirstStatementKeepsTheSettings() {
        transaction.replay(SET);
        write(2);
        transaction.startAgain();
        write(2);
        transaction.commit();
        assertThat(shard(2).statements())
                .containsExactly("BEGIN", SET, WRITE, "ROLLBACK", "BEGIN", SET, WRITE, "COMMIT");
    }
}
