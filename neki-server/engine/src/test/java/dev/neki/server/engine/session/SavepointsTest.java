package dev.neki.server.engine.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.scripted.Response;
import java.util.List;
import org.junit.jupiter.api.Test;

/** One savepoint undoes the work on the shards and all that the router keeps for the session. */
class SavepointsTest extends OnScriptedShards {
    private static final String BEFORE = "DELETE FROM members WHERE id = 7";
    private static final String AFTER = "DELETE FROM notes";

    private void set(String name, String value) {
        engine.shards().forEach(shard -> shard.on("SHOW ").returns(Response.ofValue(value)));
        client.run("SET " + name + " = '" + value + "'");
    }

    private String setting(String name) {
        return client.session().settings().current().overrides().get(name);
    }

    @Test
    void itUndoesWritesSettingsCursorsAndChannelsTogether() {
        scriptNames();
        client.run("BEGIN", BEFORE, "DECLARE early CURSOR FOR " + SCATTER);
        set("work_mem", "1MB");
        client.run("SAVEPOINT one", AFTER, "DECLARE late CURSOR FOR " + SCATTER, "LISTEN notes");
        set("work_mem", "2MB");

        client.run("ROLLBACK TO one");
        assertThat(setting("work_mem")).isEqualTo("1MB");
        assertThat(client.session().portals().cursor("late")).isNull();
        assertThat(client.column("FETCH ALL FROM early")).hasSize(3);
        client.run("COMMIT");
        assertThat(committed("DELETE")).containsExactly(BEFORE);
        assertThat(engine.events("LISTEN")).isEmpty();
    }

    @Test
    void aFailedStatementGoesBackToTheLastSavepointAtOnce() {
        client.run("BEGIN", BEFORE, "SAVEPOINT one");
        set("work_mem", "2MB");
        engine.shard(1).on(AFTER).fails("23503");
        client.failure(AFTER);
        assertThat(setting("work_mem")).isNull();
        assertThat(client.failure(POINT).sqlState()).isEqualTo(SqlState.IN_FAILED_SQL_TRANSACTION);
        client.run("ROLLBACK TO one", "COMMIT");
        assertThat(committed("DELETE")).containsExactly(BEFORE);
    }

    @Test
    void aReleasedSavepointKeepsItsWork() {
        client.run("BEGIN", "SAVEPOINT one", AFTER);
        set("work_mem", "2MB");
        client.run("RELEASE one", "COMMIT");
        assertThat(setting("work_mem")).isEqualTo("2MB");
        assertThat(committed("DELETE")).containsExactly(AFTER);
    }

    @Test
    void anOuterSavepointUndoesTheInnerOnes() {
        client.run("BEGIN", "SAVEPOINT outer_one", BEFORE, "SAVEPOINT inner_one", AFTER, "ROLLBACK TO outer_one");
        assertThat(client.failure("RELEASE inner_one").sqlState()).isEqualTo("3B001");
        client.run("ROLLBACK TO outer_one", "COMMIT");
        assertThat(committed("DELETE")).isEmpty();
    }

    @Test
    void aSavepointCanBeGoneBackToTwice() {
        client.run("BEGIN", "SAVEPOINT one");
        for (String value : List.of("1MB", "2MB")) {
            set("work_mem", value);
            client.run(AFTER, "ROLLBACK TO one");
            assertThat(setting("work_mem")).isNull();
        }
        client.run("COMMIT");
        assertThat(committed("DELETE")).isEmpty();
    }

    @Test
    void aCommitThatFailsUndoesTheSettingsToo() {
        client.run("BEGIN", AFTER);
        set("work_mem", "2MB");
        engine.shard(1).onExactly("COMMIT").fails("23503");
        assertThat(client.failure("COMMIT").sqlState()).isEqualTo("23503");
        assertThat(setting("work_mem")).isNull();
    }

    @Test
    void aCursorWithHoldOutlivesOnlyACommit() {
        scriptNames();
        client.run("BEGIN", "DECLARE lost CURSOR WITH HOLD FOR " + SCATTER, "ROLLBACK");
        client.run("BEGIN", "DECLARE kept CURSOR WITH HOLD FOR " + SCATTER, "COMMIT");
        assertThat(client.session().portals().cursor("lost")).isNull();
        assertThat(client.column("FETCH ALL FROM kept")).hasSize(3);
    }

    @Test
    void transactionControlAloneNeedsNoShard() {
        client.run("BEGIN", "SAVEPOINT one", "ROLLBACK TO one", "COMMIT");
        assertThat(engine.events("BEGIN")).isEmpty();
    }
}
