package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.BOB;
import static dev.neki.conformance.session.SmallCluster.OTHER_ROUTER;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.idOn;
import static dev.neki.conformance.session.SmallCluster.shard;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.largeobject.LargeObject;
import org.postgresql.largeobject.LargeObjectManager;

/** A process id means a client, in every function, view and message that has one. */
class ProcessesTest {
    private static final String SLEEP = "SELECT pg_sleep(600) FROM notes";
    private static final String SLEEPERS = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";

    @BeforeEach
    void startAlone() {
        SmallCluster.awaitNoClients();
    }

    @Test
    void theProcessIdIsTheOneFromTheLogin() {
        try (Talk client = new Talk(ANN)) {
            assertThat(client.ask("SELECT DISTINCT pg_backend_pid() FROM notes"))
                    .isEqualTo(pid(client));
            assertThat(client.ask("SELECT pid, state FROM __neki.clients WHERE pid = pg_backend_pid()"))
                    .isEqualTo(pid(client) + ",active");
        }
    }

    @Test
    void theConnectionIsTheOneToTheRouter() throws SQLException {
        String port = Integer.toString(ANN.port());
        try (Talk client = new Talk(ANN).run("SET idle_session_timeout = '1h'")) {
            assertThat(List.of(
                            "SHOW port",
                            "SELECT DISTINCT inet_server_port() FROM notes",
                            "SELECT current_setting(lower('PORT')) FROM notes WHERE id = 2",
                            "SELECT setting FROM pg_settings WHERE name = 'port'"))
                    .allSatisfy(sql -> assertThat(client.ask(sql)).isEqualTo(port));
            assertThat(
                            client.ask(
                                    "SELECT host(inet_server_addr()), system_user, ssl, current_setting(lower('idle_session_timeout')) FROM pg_stat_ssl WHERE pid = pg_backend_pid()"))
                    .isEqualTo("127.0.0.1,scram-sha-256:ann,f,1h");
            String query =
                    "SELECT FROM notes LIMIT 0; select current_query() /* as sent */ FROM notes HAVING count(*) > 0";
            assertThat(client.ask(query)).isEqualTo(query);
        }
        try (Connection encrypted = DriverManager.getConnection(
                        "jdbc:postgresql://127.0.0.1:" + port + "/postgres?sslmode=require", "ann", "ann");
                ResultSet row = encrypted
                        .createStatement()
                        .executeQuery("SELECT version FROM pg_stat_ssl WHERE ssl AND pid = pg_backend_pid()")) {
            assertThat(row.next()).isTrue();
            assertThat(row.getString(1)).startsWith("TLSv1.");
        }
    }

    @Test
    void aSettingThatAQueryComputesFromAnyShardBecomesTheSessions() {
        try (Talk client = new Talk(ANN)) {
            for (String id : List.of(idOn(1), idOn(2), idOn(3))) {
                for (String form : List.of(
                        "SELECT set_config('app.org', (SELECT id::text FROM notes WHERE body = 'note %s'), %s)",
                        "SELECT set_config('app.org', id::text, %2$s) FROM notes WHERE body = 'note %1$s'",
                        "SELECT set_config('app.org', id::text, %2$s) FROM notes WHERE id = %1$s")) {
                    String shown = "SELECT DISTINCT current_setting('app.org') FROM notes";
                    assertThat(client.run("SET app.org = none", "BEGIN", form.formatted(id, true))
                                    .ask(shown))
                            .as(form)
                            .isEqualTo(id);
                    assertThat(client.run("COMMIT").ask(shown)).as(form).isEqualTo("none");
                    assertThat(client.run(form.formatted(id, false)).ask(shown))
                            .as(form)
                            .isEqualTo(id);
                }
            }
        }
    }

    @Test
    void cancellingReachesEveryShard() {
        try (Talk sleeper = new Talk(ANN);
                Talk near = new Talk(ANN);
                Talk far = new Talk(OTHER_ROUTER)) {
            String cancel = "SELECT pg_cancel_backend(" + pid(sleeper) + ")";
            for (Runnable way : List.<Runnable>of(sleeper::cancel, () -> near.run(cancel), () -> far.run(cancel))) {
                sleeper.send(SLEEP);
                awaitOnEveryShard("1");
                way.run();
                assertThat(sleeper.answer()).isEqualTo("57014");
                awaitOnEveryShard("0");
            }
            assertThat(sleeper.ask("SELECT count(*) FROM notes")).isEqualTo("30");
        }
    }

    @Test
    void aLateCancelSparesTheConnectionsNextUser() {
        try (Talk first = new Talk(ANN);
                Talk second = new Talk(ANN)) {
            for (int round = 0; round < 20; round++) {
                first.send("SELECT pg_sleep(0.002)");
                second.send("SELECT 1 FROM pg_sleep(0.01)");
                first.cancel();
                assertThat(first.answer()).isIn("", "57014");
                assertThat(second.answer()).isEqualTo("1");
            }
        }
    }

    /** The cursor reads ahead, so a shard is at work for it while the statement that is cancelled ends. */
    @Test
    void aLateCancelNeverFailsTheNextStatement() {
        try (Talk client = new Talk(ANN)) {
            for (int round = 0; round < 30; round++) {
                client.run(
                        "BEGIN",
                        "DECLARE ahead NO SCROLL CURSOR FOR SELECT pg_sleep((n / 257) * 0.05) FROM notes, generate_series(1, 257) n WHERE id = "
                                + idOn(2),
                        "FETCH ahead");
                client.send("SHOW client_encoding; ".repeat(1 + round)).cancel();
                assertThat(client.answer().equals("57014") ? "25P02" : "1")
                        .isEqualTo(client.ask("SELECT 1 FROM notes WHERE id = " + idOn(2)));
                client.run("ROLLBACK");
            }
        }
    }

    @Test
    void terminatingEndsTheClientAndFreesItsLocks() {
        try (Talk holder = new Talk(ANN).run("SELECT pg_advisory_lock(5)");
                Talk stranger = new Talk(BOB);
                Talk admin = new Talk(ROUTER)) {
            String end = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'";
            assertThat(stranger.ask(end)).isEqualTo("42501");
            assertThat(admin.ask(end)).isEqualTo("t");
            assertThat(holder.answer()).isEqualTo("FATAL 57P01");
            admin.await("SELECT pg_try_advisory_xact_lock(5)", "t");
            assertThat(admin.ask("SELECT pg_terminate_backend(pg_backend_pid())"))
                    .isEqualTo("FATAL 57P01");
        }
    }

    @Test
    void aWaitOnAnyShardShowsWhoBlocksWhom() {
        String update = "UPDATE notes SET hits = hits WHERE id = " + idOn(3);
        try (Talk holder = new Talk(ANN).run("BEGIN", update);
                Talk waiter = new Talk(ANN).send(update);
                Talk watcher = new Talk(ROUTER)) {
            watcher.await(
                    "SELECT pid, pg_blocking_pids(pid), query FROM pg_stat_activity WHERE wait_event_type = 'Lock'",
                    "%s,{%s},%s".formatted(pid(waiter), pid(holder), update));
            assertThat(watcher.ask(
                            "SELECT pg_catalog.pg_isolation_test_session_is_blocked(p, '{%s}') FROM unnest('{%s,%s}'::int[]) p"
                                    .formatted(pid(holder), pid(waiter), pid(holder))))
                    .matches("t.f");
            assertThat(watcher.ask("SELECT pid, shard, waits_for, blocked_by FROM __neki.waits"))
                    .isEqualTo("%s,shard3,lock,{%s}".formatted(pid(waiter), pid(holder)));
            assertThat(watcher.ask("SELECT state, shards FROM __neki.clients WHERE pid = " + pid(holder)))
                    .isEqualTo("idle in transaction,{shard3}");
            assertThat(
                            watcher.ask(
                                    "SELECT count(*) FROM pg_locks WHERE relation = 'notes'::regclass AND mode = 'RowExclusiveLock'"))
                    .isEqualTo("2");
            holder.run("COMMIT");
            assertThat(waiter.answer()).isEqualTo("UPDATE 1");
        }
    }

    @Test
    void sizesAddUpTheShards() {
        for (String size : List.of(
                "pg_relation_size('notes')",
                "pg_total_relation_size('public.notes'::regclass)",
                "pg_indexes_size('notes')",
                "pg_relation_size('notes_pkey', 'main')",
                "sum(pg_table_size(oid)) FROM pg_class WHERE relname = 'notes'")) {
            long sum = IntStream.rangeClosed(1, 3)
                    .mapToLong(number -> Long.parseLong(Talk.once(shard(number), "SELECT " + size)))
                    .sum();
            assertThat(Talk.once(ANN, "SELECT " + size)).as(size).isEqualTo(Long.toString(sum));
        }
        long one = Long.parseLong(Talk.once(shard(1), "SELECT pg_database_size('postgres')"));
        for (String size : List.of(
                "pg_database_size(current_database())",
                "pg_database_size(oid) FROM pg_database WHERE datname = 'postgres'")) {
            assertThat(Long.parseLong(Talk.once(ANN, "SELECT " + size))).isBetween(one * 5 / 2, one * 7 / 2);
        }
    }

    @Test
    void statementsAreCountedWithTheirFanOutAndWithoutTheirValues() {
        try (Talk client = new Talk(BOB)) {
            IntStream.rangeClosed(1, 5).forEach(id -> client.run("SELECT body AS counted FROM notes WHERE id = " + id));
            client.run("SELECT id AS counted FROM notes WHERE body LIKE 'note 1%'");
            assertThat(client.ask("SELECT 1 / (id - id) AS counted FROM notes")).isEqualTo("22012");
            assertThat(client.ask(
                                    "SELECT query, calls, errors, rows, fanout FROM __neki.statements WHERE query LIKE '%AS counted%' ORDER BY calls")
                            .split(";"))
                    .containsExactly(
                            "SELECT $1 / (id - id) AS counted FROM notes,0,1,0,null",
                            "SELECT id AS counted FROM notes WHERE body LIKE $1,1,0,11,3",
                            "SELECT body AS counted FROM notes WHERE id = $1,5,0,5,1");
            assertThat(client.ask("SELECT __neki.reset_statements()")).isEqualTo("42501");
            Talk.once(ROUTER, "SELECT __neki.reset_statements()");
            client.run("SELECT body AS counted FROM notes WHERE id = 6");
            assertThat(client.ask("SELECT calls FROM __neki.statements WHERE query LIKE '%AS counted%'"))
                    .isEqualTo("1");
            assertThat(client.ask("SELECT count(*), min(capacity) FROM __neki.pools WHERE pool = 'client'"))
                    .isEqualTo("3,2");
        }
    }

    @Test
    void largeObjectsWorkThroughTheFastPath() throws SQLException {
        try (Connection connection = ANN.connect()) {
            connection.setAutoCommit(false);
            LargeObjectManager objects = connection.unwrap(PGConnection.class).getLargeObjectAPI();
            long oid = objects.createLO();
            try (LargeObject object = objects.open(oid)) {
                object.write("hello".getBytes(UTF_8));
            }
            connection.commit();
            assertThat(Talk.once(ANN, "SELECT encode(lo_get(" + oid + "), 'escape')"))
                    .isEqualTo("hello");
            try (LargeObject object = objects.open(oid)) {
                object.seek(1);
                assertThat(object.read(3)).asString(UTF_8).isEqualTo("ell");
            }
            objects.delete(oid);
            connection.commit();
            assertThatThrownBy(() -> objects.open(oid)).hasMessageContaining("does not exist");
        }
    }

    private static void awaitOnEveryShard(String sleepers) {
        for (int number = 1; number <= 3; number++) {
            try (Talk direct = new Talk(shard(number))) {
                direct.await(SLEEPERS, sleepers);
            }
        }
    }

    private static String pid(Talk client) {
        return Integer.toString(client.key.processId());
    }
}
