package dev.neki.conformance.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Login;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Nothing of one borrower reaches the next: settings, roles, state, transactions and cancels. */
class IsolationTest extends TransportContract {
    private static final String WHO =
            "SELECT concat_ws(' ', session_user, current_user, current_setting('search_path'))";

    @Test
    void settingsAndRolesFollowTheirSession() {
        rig.start(1);
        Borrower first = rig.borrower();
        Borrower second = rig.borrower();
        first.settings = Map.of("role", "pool_b", "search_path", "it's, \"a;b\"");
        second.settings = Map.of("search_path", "tenant_b");
        for (int round = 0; round < 2; round++) {
            assertThat(first.run("SELECT current_user").value()).isEqualTo("pool_b");
            assertThat(second.run(WHO).value()).isEqualTo("pool_a pool_a tenant_b");
            assertThat(first.run("SHOW search_path").value()).isEqualTo("it's, \"a;b\"");
            assertThat(rig.borrower().run(WHO).value()).isEqualTo("pool_a pool_a \"$user\", public");
        }
    }

    @Test
    void theRoleIsSetAfterSettingsThatItCouldNotSet() {
        rig.start(1);
        Borrower admin = rig.borrower(Rig.INTERNAL, 0);
        admin.settings = Map.of("role", "pool_b", "session_authorization", "pool_a", "log_statement", "ddl");
        assertThat(admin.run(WHO).value()).isEqualTo("pool_a pool_b pg_catalog, pg_temp");
        assertThat(rig.borrower(Rig.INTERNAL, 0).run(WHO).value()).isEqualTo("postgres postgres pg_catalog, pg_temp");
    }

    @Test
    void settingsOutliveARollbackAndABadOneStopsTheRequest() {
        rig.start(1);
        Borrower client = rig.borrower();
        client.settings = Map.of("work_mem", "7MB");
        assertThat(client.run("SELECT 1/0").state()).isEqualTo("22012");
        assertThat(client.run("SHOW work_mem").value()).isEqualTo("7MB");
        client.settings = Map.of("role", "postgres");
        assertThat(client.run("INSERT INTO items VALUES (1)").ending()).isEqualTo("failed 42501 unsent");
        assertThat(rig.borrower().run("SELECT count(*) FROM items").value()).isEqualTo("0");
    }

    @Test
    void aClientLogsInAsItsOwnRole() {
        rig.start(1);
        assertThat(rig.borrower().query("SET SESSION AUTHORIZATION postgres").state())
                .isEqualTo("42501");
        Login wrongKey = new Login.Client(Rig.DATABASE.database(), "pool_a", "A".repeat(43) + "=");
        assertThat(rig.borrower(wrongKey, 0).run("SELECT 1").ending()).isEqualTo("failed 28P01 unsent");
    }

    @Test
    void aDirtyConnectionIsWiped() {
        rig.start(1);
        Borrower client = rig.borrower();
        String pid = client.pid();
        client.keep = true;
        client.dirties = true;
        String mess =
                "SELECT pg_advisory_lock(1); CREATE TEMP TABLE notes (); LISTEN news; PREPARE mine AS SELECT; SET ROLE pool_b; BEGIN";
        assertThat(client.query(mess).state()).isEqualTo("ok");
        client.use(Conversation::close);
        Borrower next = rig.borrower();
        assertThat(next.pid()).isEqualTo(pid);
        assertThat(next.run("""
                SELECT concat_ws(' ', current_user, to_regclass('notes'),
                    (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
                    (SELECT count(*) FROM pg_listening_channels()),
                    (SELECT count(*) FROM pg_prepared_statements WHERE from_sql))""").value()).isEqualTo("pool_a 0 0 0");
    }

    @Test
    void aReportedSettingThatChangesUnannouncedIsNoticed() {
        rig.start(1);
        rig.borrower()
                .run("SELECT set_config('client_encoding', 'LATIN1', false)")
                .await();
        assertThat(rig.borrower().run("SELECT chr(233)").value()).isEqualTo("é");
    }

    @Test
    void internalConnectionsIgnoreTheDatabasesDefaults() {
        String alter = "ALTER DATABASE " + Rig.DATABASE.database();
        rig.execute(alter + " SET search_path = evil; " + alter + " SET role = pool_b");
        try {
            rig.start(1);
            assertThat(rig.borrower(Rig.INTERNAL, 0).run(WHO).value())
                    .isEqualTo("postgres postgres pg_catalog, pg_temp");
        } finally {
            rig.execute(alter + " RESET ALL");
        }
    }

    @Test
    void noDefaultOfTheDatabaseChangesOrEndsTheRoutersOwnStatements() {
        String alter = "ALTER DATABASE " + Rig.DATABASE.database();
        for (String setting : List.of("array_nulls = off", "constraint_exclusion = on", "transaction_timeout = '1h'")) {
            rig.execute(alter + " SET " + setting);
        }
        try {
            String defaults = "SELECT count(*) FROM pg_settings WHERE source = 'database'";
            rig.start(1);
            assertThat(rig.borrower().run(defaults).value()).isEqualTo("3");
            assertThat(rig.borrower(Rig.INTERNAL, 0).run(defaults).value()).isEqualTo("0");
        } finally {
            rig.execute(alter + " RESET ALL");
        }
    }

    @Test
    void closingCancelsAndRollsBack() {
        rig.start(1);
        Borrower client = rig.borrower();
        String pid = client.pid();
        Transcript sleep = client.after(List.of("BEGIN", "INSERT INTO items VALUES (1)"), "SELECT pg_sleep(100)");
        rig.awaitWait("PgSleep");
        client.use(Conversation::close);
        assertThat(rig.borrower()
                        .run("SELECT pg_backend_pid() + count(*) FROM items")
                        .value())
                .isEqualTo(pid);
        assertThat(sleep.end).isNotDone();
    }

    @Test
    void cancelStopsARunningOrWaitingRequest() {
        rig.start(1);
        Borrower running = rig.borrower();
        Borrower waiting = rig.borrower();
        running.use(Conversation::cancel);
        Transcript sleep = running.run("SELECT pg_sleep(100)");
        rig.awaitWait("PgSleep");
        Transcript queued = waiting.run("INSERT INTO items VALUES (1)");
        waiting.use(Conversation::cancel);
        assertThat(queued.ending()).isEqualTo("failed 57014 unsent");
        running.use(Conversation::cancel);
        assertThat(sleep.state()).isEqualTo("57014");
        assertThat(waiting.run("SELECT count(*) FROM items").value()).isEqualTo("0");
    }

    @Test
    void aLateCancelNeverHitsTheNextRequest() {
        rig.start(1);
        Borrower hasty = rig.borrower();
        Borrower other = rig.borrower();
        for (int round = 0; round < 20; round++) {
            Transcript brief = hasty.run("SELECT pg_sleep(0.001)");
            hasty.use(Conversation::cancel);
            assertThat(brief.state()).isIn("ok", "57014");
            assertThat((round % 2 == 0 ? other : hasty)
                            .run("SELECT pg_sleep(0.01)")
                            .state())
                    .isEqualTo("ok");
        }
    }

    @Test
    void losingAHeldConnectionBreaksTheConversation() {
        rig.start(1);
        Borrower client = rig.borrower();
        String pid = client.after(List.of("BEGIN"), "SELECT pg_backend_pid()").value();
        rig.execute("SELECT pg_terminate_backend(" + pid + ")");
        assertThat(Waiting.result(client.lost).sqlState()).isEqualTo("57P01");
        assertThat(client.run("INSERT INTO items VALUES (1)").ending()).isEqualTo("failed 57P01 unsent");
        assertThat(rig.borrower().run("SELECT count(*) FROM items").value()).isEqualTo("0");
    }

    @Test
    void losingAConnectionThatHeldNothingFailsOneRequest() {
        rig.start(1);
        Borrower client = rig.borrower();
        assertThat(client.run("SELECT pg_terminate_backend(pg_backend_pid())").ending())
                .isEqualTo("failed 57P01 sent");
        assertThat(client.run("SELECT 1").value()).isEqualTo("1");
        assertThat(client.lost).isNotDone();
    }
}
