package dev.neki.conformance.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.TableSet;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Snapshot takers and committers never overlap, whatever becomes of their routers. */
class GateTest extends TransportContract {
    private static final String DATABASE = Rig.DATABASE.database();
    private static final String NAME = Sidecar.TRANSACTION_PREFIX + "gate-test";
    private static final Limits.Builder PATIENT = Limits.builder().lease(Duration.ofMinutes(1));

    @Test
    void theTwoKindsTakeTurns() {
        Sidecar sidecar = rig.start(PATIENT);
        Lease first = Waiting.result(sidecar.enterToSnapshot(DATABASE));
        Lease second = Waiting.result(sidecar.enterToSnapshot(DATABASE));
        CompletableFuture<Lease> committer = sidecar.enterToCommit(DATABASE, NAME);
        Waiting.assertPending(committer);
        CompletableFuture<Lease> later = sidecar.enterToSnapshot(DATABASE);
        assertThat(Waiting.result(first.release())).isTrue();
        Waiting.assertPending(committer, later);
        assertThat(Waiting.result(sidecar.enterToCommit("another", NAME).thenCompose(Lease::release)))
                .isTrue();
        assertThat(Waiting.result(second.release())).isTrue();
        assertThat(Waiting.result(committer.thenCompose(Lease::release))).isTrue();
        assertThat(Waiting.result(later.thenCompose(Lease::release))).isTrue();
    }

    @Test
    void aRequestWaitsOnlyForCommittersWhoCameBeforeIt() {
        Sidecar sidecar = rig.start(PATIENT);
        Lease earlier = Waiting.result(sidecar.enterToCommit(DATABASE, NAME));
        assertThat(rig.borrower().run("SELECT 1").value()).isEqualTo("1");
        Borrower reader = rig.borrower();
        reader.waitsFor = Request.Wait.COMMITTERS;
        Transcript cancelled = reader.run("SELECT 1");
        reader.use(Conversation::cancel);
        assertThat(cancelled.ending()).isEqualTo("failed 57014 unsent");
        Transcript read = reader.run("SELECT 2");
        Waiting.assertPending(read.end);
        Lease later = Waiting.result(sidecar.enterToCommit(DATABASE, NAME + 2));
        Waiting.result(earlier.release());
        assertThat(read.value()).isEqualTo("2");
        assertThat(Waiting.result(later.release())).isTrue();
    }

    @Test
    void whoeverMayNotQueueIsTurnedAwayFromABusyGateOrAFullPool() {
        Sidecar sidecar =
                rig.start(Limits.builder().lease(Duration.ofMinutes(1)).clientConnections(1));
        Lease committer = Waiting.result(sidecar.enterAtOnce(new GateEntry(DATABASE, NAME, TableSet.ALL)));
        assertThat(sidecar.enterAtOnce(new GateEntry(DATABASE, null, TableSet.ALL))
                        .handle((lease, failure) -> Failures.isBusy(Failures.of(failure)))
                        .join())
                .isTrue();
        Borrower reader = rig.borrower();
        reader.admission = Request.Admission.AT_ONCE;
        Waiting.result(committer.release());
        assertThat(reader.after(List.of("BEGIN"), "SELECT 2").value()).isEqualTo("2");

        assertThat(Waiting.result(sidecar.enterToCommit(DATABASE, NAME).thenCompose(Lease::release)))
                .isTrue();
        Borrower late = rig.borrower();
        late.admission = Request.Admission.AT_ONCE;
        assertThat(late.run("SELECT 3").ending()).isEqualTo("failed 53N01 unsent");
    }

    @Test
    void aCommitHoldsUpOnlyWorkOnItsTables() {
        Sidecar sidecar = rig.start(PATIENT);
        Lease committer = Waiting.result(sidecar.enter(new GateEntry(DATABASE, NAME, TableSet.of(1))));
        CompletableFuture<Lease> sameTable = sidecar.enter(new GateEntry(DATABASE, null, TableSet.of(1)));
        Waiting.assertPending(sameTable);
        Lease otherTable = Waiting.result(sidecar.enterAtOnce(new GateEntry(DATABASE, null, TableSet.of(2))));
        assertThat(Waiting.result(otherTable.release())).isTrue();
        Waiting.result(committer.release());
        assertThat(Waiting.result(sameTable.thenCompose(Lease::release))).isTrue();
    }

    @Test
    void aSnapshotTakerWhoseLeaseIsAbandonedKeepsCommittersOutForItsAssuredStay() {
        Sidecar sidecar = rig.start(PATIENT);
        long asked = System.nanoTime();
        Waiting.result(sidecar.enterToSnapshot(DATABASE)).abandon();
        Waiting.result(sidecar.enterToCommit(DATABASE, NAME).thenCompose(Lease::release));
        assertThat(Duration.ofNanos(System.nanoTime() - asked)).isGreaterThan(Sidecar.ASSURED_STAY);
    }

    @Test
    void aNewSidecarServesNobodyWhoMayBeInTheGateOfAnOldOne() {
        long started = System.nanoTime();
        rig.start(PATIENT);
        Borrower reader = rig.borrower();
        reader.admission = Request.Admission.IN_GATE;
        Eventually.until(() -> !reader.run("SELECT 1").ending().equals("failed 53N01 unsent"), () -> "admission");
        assertThat(Duration.ofNanos(System.nanoTime() - started)).isGreaterThan(Sidecar.ASSURED_STAY);
    }

    @Test
    void aCommitWaitsForSnapshotTakersAndAReadDoesNot() {
        Sidecar sidecar = rig.start(PATIENT);
        Lease taker = Waiting.result(sidecar.enterToSnapshot(DATABASE));
        Borrower reader = rig.borrower();
        reader.waitsFor = Request.Wait.COMMITTERS;
        assertThat(reader.run("SELECT 1").value()).isEqualTo("1");
        Borrower writer = rig.borrower();
        writer.waitsFor = Request.Wait.SNAPSHOT_TAKERS;
        Transcript write = writer.run("SELECT 2");
        Waiting.assertPending(write.end);
        Waiting.result(taker.release());
        assertThat(write.value()).isEqualTo("2");
    }

    @Test
    void aStalledHolderLosesItsLease() {
        Sidecar sidecar = rig.start(Limits.builder().lease(Duration.ofMillis(20)));
        Lease stalled = Waiting.result(sidecar.enterToSnapshot(DATABASE));
        Lease unprepared = Waiting.result(sidecar.enterToCommit(DATABASE, NAME));
        assertThat(Waiting.result(stalled.release())).isFalse();
        Waiting.result(sidecar.enterToSnapshot(DATABASE));
        assertThat(Waiting.result(unprepared.release())).isFalse();
    }

    @Test
    void anAbandonedCommitBlocksReadersUntilItEnds() {
        Sidecar sidecar = rig.start(PATIENT);
        rig.execute("BEGIN; INSERT INTO items VALUES (1); PREPARE TRANSACTION '" + NAME + "'");
        Waiting.result(sidecar.enterToCommit(DATABASE, NAME)).abandon();
        CompletableFuture<Lease> snapshot = sidecar.enterToSnapshot(DATABASE);
        Borrower reader = rig.borrower();
        reader.waitsFor = Request.Wait.COMMITTERS;
        Transcript read = reader.run("SELECT count(*) FROM items");
        try {
            Waiting.assertPending(snapshot, read.end);
            assertThat(Waiting.result(sidecar.enterToCommit(DATABASE, NAME + 2).thenCompose(Lease::release)))
                    .isTrue();
        } finally {
            rig.execute("COMMIT PREPARED '" + NAME + "'");
        }
        assertThat(read.value()).isEqualTo("1");
        assertThat(Waiting.state(snapshot)).isEqualTo("ok");
    }

    @Test
    void aLockTimeoutEndsTheWaitForACommitter() {
        Sidecar sidecar =
                rig.start(Limits.builder().lease(Duration.ofMinutes(10)).gateTimeout(Duration.ofMinutes(10)));
        Lease committer = sidecar.enterToCommit(DATABASE, NAME).join();
        Borrower reader = rig.borrower();
        reader.waitsFor = Request.Wait.COMMITTERS;
        reader.lockTimeout = Duration.ofMillis(20);
        assertThat(reader.run("SELECT 1").await().error.sqlState()).isEqualTo("55P03");
        assertThat(committer.release().join()).isTrue();
        assertThat(reader.run("SELECT 1").value()).isEqualTo("1");
    }

    @Test
    void aCommitInDoubtAtStartFailsReadersInTime() {
        rig.execute("BEGIN; PREPARE TRANSACTION '" + NAME + "'");
        try {
            Sidecar sidecar = rig.start(Limits.builder().gateTimeout(Duration.ofMillis(50)));
            assertThat(Waiting.state(sidecar.enterToSnapshot(DATABASE))).isEqualTo("55P03");
            Borrower reader = rig.borrower();
            reader.waitsFor = Request.Wait.COMMITTERS;
            assertThat(reader.run("SELECT 1").await().error.detail()).contains(NAME);
        } finally {
            rig.execute("ROLLBACK PREPARED '" + NAME + "'");
        }
    }
}
