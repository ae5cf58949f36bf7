package dev.neki.conformance.transaction;

import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Routers end the commits that a dead router has left, which are staged here directly on the shards. */
class RecoveryTest {
    private static final SharedCluster CLUSTER = SharedCluster.BY_ID;

    @Test
    void eachDatabaseFollowsItsOwnDecision() {
        Endpoint decided = FourKeys.tables(CLUSTER);
        Endpoint undecided = FourKeys.tables(CLUSTER);
        SharedPostgres.execute(shard(1, decided), "BEGIN; SELECT pg_neki.decide('yes'); UPDATE t SET n = 1; COMMIT");
        prepare(decided, "yes");
        prepare(undecided, "no");
        awaitRecovery();
        assertThat(List.of(value(decided, "SELECT sum(n) FROM t"), value(undecided, "SELECT sum(n) FROM t")))
                .containsExactly("2", "0");
    }

    @Test
    void aLateCommitterIsFenced() {
        Endpoint database = FourKeys.tables(CLUSTER);
        prepare(database, "late");
        awaitRecovery();
        try (WireClient committer = WireClient.connect(shard(1, database))) {
            assertThat(Sql.state(committer, "SELECT pg_neki.decide('late')")).isEqualTo("40001");
        }
    }

    @Test
    void aDecisionThatIsNotYetCommittedIsWaitedFor() {
        Endpoint database = FourKeys.tables(CLUSTER);
        try (WireClient committer = WireClient.connect(shard(1, database))) {
            value(
                    committer,
                    "BEGIN; SELECT pg_neki.decide('slow'); SET LOCAL idle_in_transaction_session_timeout = 0; UPDATE t SET n = 1");
            prepare(database, "slow");
            Sql.awaitLockWaits(CLUSTER, 1);
            value(committer, "COMMIT");
        }
        awaitRecovery();
        assertThat(value(database, "SELECT sum(n) FROM t")).isEqualTo("2");
    }

    @Test
    void aStalledCommitterIsRolledBack() {
        Endpoint database = FourKeys.tables(CLUSTER);
        try (WireClient committer = WireClient.connect(shard(1, database))) {
            value(committer, "BEGIN; SELECT pg_neki.decide('stalled'); UPDATE t SET n = 1");
            prepare(database, "stalled");
            awaitRecovery();
        }
        assertThat(value(database, "SELECT sum(n) FROM t")).isEqualTo("0");
    }

    /** The check on the last shard waits for longer than recovery, or the decider's Postgres, would. */
    @Test
    void aSlowCommitIsLeftToItsRouter() {
        Endpoint database = FourKeys.tables(SharedCluster.BY_ID_TCP);
        value(SharedCluster.secondRouter(), "SELECT 1");
        SharedPostgres.execute(
                database,
                "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(5); RETURN NULL; END'",
                "CREATE CONSTRAINT TRIGGER dawdle AFTER UPDATE ON t INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.id = 1)"
                        + " EXECUTE FUNCTION dawdle()");
        assertThat(value(database, "UPDATE t SET n = 1")).isEqualTo("UPDATE 4");
    }

    @Test
    void anotherProgramsTransactionIsLeftAloneAndOldDecisionsGo() {
        Endpoint database = FourKeys.tables(CLUSTER);
        SharedPostgres.execute(shard(4, database), "BEGIN; PREPARE TRANSACTION 'theirs'");
        try (WireClient keepsItInUse = WireClient.connect(database)) {
            value(keepsItInUse, "UPDATE t SET n = 1");
            String age = "UPDATE __neki.decisions SET decided_at = now() - interval '1 hour' WHERE committed";
            assertThat(value(shard(1, database), age)).isNotEqualTo("UPDATE 0");
            Eventually.until(
                    () -> value(shard(1, database), "SELECT count(*) FROM __neki.decisions")
                            .equals("0"),
                    () -> "the decisions to be removed");
        } finally {
            assertThat(value(shard(4, database), "ROLLBACK PREPARED 'theirs'")).isEqualTo("ROLLBACK PREPARED");
        }
    }

    /** Prepares the last shard's part of a commit that the first decides. */
    private static void prepare(Endpoint database, String token) {
        String key = value(database, "SELECT encode(sha256('%s'), 'hex')".formatted(token));
        SharedPostgres.execute(
                shard(4, database),
                "BEGIN; UPDATE t SET n = 1; PREPARE TRANSACTION 'neki:1:%016x:%s:shard1'".formatted(1, key));
    }

    private static void awaitRecovery() {
        Endpoint last = shard(4, CLUSTER.router());
        Eventually.until(
                () -> value(last, "SELECT count(*) FROM pg_prepared_xacts").equals("0"), () -> "recovery");
    }

    private static Endpoint shard(int number, Endpoint database) {
        return CLUSTER.cluster()
                .shards()
                .get(new ShardId("shard" + number))
                .endpoint()
                .withDatabase(database.database());
    }
}
