package dev.neki.server.engine.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.engine.plancache.Prepared;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Queries and writes on their way through the executor: routing, the plan cache, retries and failures. */
class ExecutorTest extends OnScriptedShards {
    private static final String UPDATE_ALL = "UPDATE members SET name = 'x'";
    private static final String UPDATE_ONE = UPDATE_ALL + " WHERE id = 7";

    @Test
    void aQueryByKeyGoesToOneShard() {
        scriptNames();
        assertThat(client.column(POINT)).containsExactly(engine.shardOf(7).id().name());
        assertThat(shardsThatRan(POINT)).hasSize(1);
    }

    @Test
    void aScatterGivesTheRowsOfAllShardsUnderOneTag() {
        scriptNames();
        ShardResult result = client.run(SCATTER);
        assertThat(result.text()).containsExactlyInAnyOrder(List.of("shard1"), List.of("shard2"), List.of("shard3"));
        assertThat(result.tag()).isEqualTo("SELECT 3");
    }

    @Test
    void sessionsShareOnePlan() {
        client.run(POINT);
        Prepared first = client.session().preparer().cached(POINT, List.of());
        assertThat(first.relayPlan(true)).isNotNull();
        assertThat(engine.connect().session().preparer().cached(POINT, List.of()))
                .isSameAs(first);
    }

    @Test
    void aPlanWithEffectsIsNotLeftToTheEventLoop() {
        client.run("SELECT pg_notify('notes', 'x')");
        assertThat(client.session()
                        .preparer()
                        .cached("SELECT pg_notify('notes', 'x')", List.of())
                        .relayPlan(true))
                .isNull();
    }

    @Test
    void aStalePlanIsMadeAgainAndRunsOnce() {
        client.run(UPDATE_ONE);
        engine.startEpochElsewhere();
        assertThat(client.run(UPDATE_ONE).tag()).isEqualTo("UPDATE 1");
        assertThat(committed(UPDATE_ONE)).hasSize(2);
        assertThat(client.session().schema().get().epoch()).isEqualTo(2);
    }

    @Test
    void aStalePlanInABlockKeepsTheEarlierStatements() {
        client.run("BEGIN", UPDATE_ONE, "ROLLBACK", "BEGIN", "DELETE FROM members WHERE id = 7");
        engine.startEpochElsewhere();
        client.run(UPDATE_ONE, "COMMIT");
        assertThat(committed("members")).containsExactly("DELETE FROM members WHERE id = 7", UPDATE_ONE);
    }

    @Test
    void aFirstWriteStartsAgainAfterADeadlock() {
        engine.shardOf(7).on(UPDATE_ONE).fails(SqlState.DEADLOCK_DETECTED);
        assertThat(client.run(UPDATE_ONE).tag()).isEqualTo("UPDATE 1");
        assertThat(committed(UPDATE_ONE)).hasSize(1);
    }

    @Test
    void aLaterWriteGivesItsDeadlockToTheClient() {
        client.run("BEGIN", "DELETE FROM members WHERE id = 7");
        engine.shardOf(7).on(UPDATE_ONE).fails(SqlState.DEADLOCK_DETECTED);
        assertThat(client.failure(UPDATE_ONE).sqlState()).isEqualTo(SqlState.DEADLOCK_DETECTED);
        assertThat(client.run("COMMIT").tag()).isEqualTo("ROLLBACK");
        assertThat(committed("members")).isEmpty();
    }

    @Test
    void aWriteOfAReferenceTableCommitsOnEveryShard() {
        client.run("INSERT INTO genres VALUES ('sf', 'Science fiction')");
        assertThat(committed("genres")).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aWriteThatFailsOnOneShardCommitsOnNone(int shard) {
        engine.shard(shard).on("INSERT INTO").fails("23505");
        assertThat(client.failure("INSERT INTO genres VALUES ('sf', 'Science fiction')")
                        .sqlState())
                .isEqualTo("23505");
        assertThat(committed("genres")).isEmpty();
    }

    @Test
    void aShardsNoticeReachesTheClient() {
        engine.shardOf(7)
                .on(UPDATE_ONE)
                .returns(Response.ofTag("UPDATE 1").withNotice(Diagnostic.warning(SqlState.WARNING, "careful")));
        client.run(UPDATE_ONE);
        assertThat(client.notices()).containsExactly("careful");
    }

    @Test
    void aCancelFailsAStatementThatWaits() {
        Fault wait = engine.shardOf(7).on(UPDATE_ONE).hangs();
        CompletableFuture<Diagnostic> failure =
                CompletableFuture.supplyAsync(() -> client.failure(UPDATE_ONE), Thread::startVirtualThread);
        wait.awaitReached();
        client.cancel(Diagnostic.error(SqlState.QUERY_CANCELED, "canceling statement due to user request"));
        assertThat(failure.join().message()).isEqualTo("canceling statement due to user request");
        assertThat(committed(UPDATE_ONE)).isEmpty();
    }

    @Test
    void aNotificationIsSignedBeforeItIsSent() {
        client.run("NOTIFY notes, 'milk'");
        List<String> sent = engine.shard(1).statements();
        int notify = sent.indexOf("NOTIFY notes, 'milk'");
        assertThat(sent.subList(0, notify)).anyMatch(sql -> sql.contains("NOTIFY") || sql.contains("pg_notify"));
    }

    @Test
    void explainAnalyzeKeepsToTheFanOut() {
        engine.shards().forEach(shard -> shard.on("SHOW ").returns(Response.ofValue("single")));
        client.run("SET __neki.fanout = single", "EXPLAIN " + UPDATE_ALL);
        assertThat(client.failure("EXPLAIN ANALYZE " + UPDATE_ALL).message()).contains("fan-out");
        assertThat(committed(UPDATE_ALL)).isEmpty();
    }

    @Test
    void onlyAnOperatorMayAnalyzeAWriteOnAChosenShard() {
        engine.shards().forEach(shard -> shard.on("SHOW ").returns(Response.ofValue("shard2")));
        engine.shard(1).on("neki_operator").returns(Response.ofValue("f"));
        client.run("SET __neki.shard = shard2");
        assertThat(client.failure("EXPLAIN ANALYZE " + UPDATE_ALL).sqlState())
                .isEqualTo(SqlState.INSUFFICIENT_PRIVILEGE);
        assertThat(committed(UPDATE_ALL)).isEmpty();
    }
}
