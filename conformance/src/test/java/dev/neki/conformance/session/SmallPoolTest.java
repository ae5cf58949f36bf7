package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.BOB;
import static dev.neki.conformance.session.SmallCluster.OTHER_ROUTER;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.idOn;
import static dev.neki.conformance.session.SmallCluster.shard;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Sql;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.Values;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Many clients on two connections for each shard. */
class SmallPoolTest {
    private static final String HELD = "SELECT shards FROM __neki.clients WHERE pid = ";

    @BeforeEach
    void startAlone() {
        SmallCluster.awaitNoClients();
    }

    @Test
    void statementsThatSpanShardsDoNotDeadlock() throws Exception {
        List<String> statements = List.of(
                "SELECT count(*) FROM notes",
                "SELECT count(*) FROM notes a JOIN notes b ON b.id = a.hits + 1 WHERE a.id = " + idOn(3),
                "SELECT count(*) FROM notes a JOIN notes b ON a.body = b.body",
                "SELECT body FROM notes WHERE id = (SELECT hits + %s FROM notes WHERE id = %s)"
                        .formatted(idOn(1), idOn(3)),
                "SELECT pg_total_relation_size('notes')",
                "UPDATE notes SET hits = 0 WHERE id > 100",
                "INSERT INTO notes SELECT id - 1, body FROM notes WHERE id = %s ON CONFLICT DO NOTHING"
                        .formatted(Talk.once(shard(3), "SELECT max(id) FROM notes")),
                "DELETE FROM notes WHERE id > 100 AND body = (SELECT body FROM notes WHERE id = %s)"
                        .formatted(idOn(3)));
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<?> done : IntStream.range(0, 8)
                    .mapToObj(number -> threads.submit(() -> {
                        try (Talk client = new Talk(ANN)) {
                            IntStream.range(0, 8)
                                    .forEach(round -> client.run(statements.get((number + round) % statements.size())));
                        }
                    }))
                    .toList()) {
                done.get();
            }
        }
    }

    @Test
    void preparedTransactionsGetTheirOwnRepliesHoweverLateTheyCome() {
        List<Integer> ids =
                Stream.of(1, 2, 3).map(number -> Integer.valueOf(idOn(number))).toList();
        Stream.generate(() -> Sql.meanwhile(() -> withDelays(ids)))
                .limit(4)
                .toList()
                .forEach(client -> assertThat(client.join()).containsOnly(1).hasSize(24));
    }

    private static List<Integer> withDelays(List<Integer> ids) {
        List<Integer> counts = new ArrayList<>();
        try (Connection connection = ANN.connect("prepareThreshold=1");
                PreparedStatement update = connection.prepareStatement(
                        "UPDATE notes SET hits = hits WHERE id = ? AND pg_sleep(random() / 200) IS NOT NULL")) {
            connection.setAutoCommit(false);
            for (int round = 0; round < 8; round++) {
                for (int id : ids) {
                    update.setInt(1, id);
                    update.addBatch();
                }
                IntStream.of(update.executeBatch()).forEach(counts::add);
                connection.commit();
            }
        } catch (SQLException failure) {
            throw new AssertionError(failure);
        }
        return counts;
    }

    @Test
    void aKeptConnectionDoesNotHideADeadlockOverTheOthers() {
        String first = "SELECT 1 FROM notes WHERE id = " + idOn(1);
        String second = "SELECT 1 FROM notes WHERE id = " + idOn(2);
        try (Talk listener = new Talk(ANN).run("LISTEN news");
                Talk one = new Talk(ANN).run(first, second);
                Talk two = new Talk(ANN);
                Talk three = new Talk(ANN)) {
            two.run("BEGIN", second);
            three.run("BEGIN", second);
            one.run("BEGIN", first).send(second + "; COMMIT");
            two.send(first + "; COMMIT");
            three.send(first + "; COMMIT");
            assertThat(List.of(one.answer(), two.answer(), three.answer())).containsOnly("1", "40P01");
            assertThat(listener.ask(first)).isEqualTo("1");
        }
    }

    @Test
    void transactionsThatWaitForEachOthersConnectionsAreBrokenUp() {
        List<String> reads = Stream.of(2, 3)
                .map(number -> "SELECT 1 FROM notes WHERE id = " + idOn(number))
                .toList();
        List<Talk> clients = IntStream.range(0, 2 * SmallCluster.POOL)
                .mapToObj(number -> new Talk(ANN))
                .toList();
        try {
            IntStream.range(0, clients.size())
                    .forEach(number -> clients.get(number).run("BEGIN", reads.get(number % 2)));
            IntStream.range(0, clients.size())
                    .forEach(number -> clients.get(number).send(reads.get(1 - number % 2) + "; COMMIT"));
            assertThat(clients.stream().map(Talk::answer).toList()).containsOnly("1", "40P01");
        } finally {
            clients.forEach(Talk::close);
        }
    }

    @Test
    void aConnectionIsKeptOnlyWhileItHoldsSomething() {
        try (Talk client = new Talk(ANN);
                Talk watcher = new Talk(ANN)) {
            for (String harmless : List.of(
                    "SELECT set_config('app.x', lower('Y'), false)",
                    "BEGIN; SELECT set_config('app.x', lower('Z'), true); ROLLBACK",
                    "SELECT pg_advisory_lock(1 / 0)",
                    "BEGIN; LISTEN nothing; ROLLBACK",
                    "LISTEN news",
                    "UNLISTEN *",
                    "DO 'BEGIN LISTEN news; END'",
                    "UNLISTEN news",
                    "BEGIN; CREATE TEMP TABLE brief (); ROLLBACK",
                    "DECLARE kept CURSOR WITH HOLD FOR TABLE notes",
                    "PREPARE kept AS TABLE notes")) {
                client.ask(harmless);
                assertThat(watcher.ask(HELD + client.key.processId()))
                        .as(harmless)
                        .isEqualTo("{}");
            }
            Map.of(
                            "SELECT pg_advisory_lock(1)",
                            "SELECT pg_advisory_unlock(1)",
                            "CREATE TEMP TABLE kept ()",
                            "DROP TABLE kept")
                    .forEach((take, release) -> {
                        client.run(take);
                        assertThat(watcher.ask(HELD + client.key.processId()))
                                .as(take)
                                .isEqualTo("{shard1}");
                        client.run(release);
                        assertThat(watcher.ask(HELD + client.key.processId()))
                                .as(release)
                                .isEqualTo("{}");
                    });
        }
    }

    @Test
    void sessionsThatKeepAConnectionLeaveSomeForOthers() {
        try (Talk holder = new Talk(ANN).run("SELECT pg_advisory_lock(1)");
                Talk other = new Talk(OTHER_ROUTER)) {
            for (String keeps : List.of(
                    "SELECT pg_advisory_lock(2)",
                    "CREATE TEMP TABLE kept ()",
                    "LISTEN news",
                    "SELECT setseed(0)",
                    "LOAD 'plpgsql'")) {
                assertThat(other.ask(keeps)).as(keeps).isEqualTo("53300");
            }
            assertThat(other.run("BEGIN", "SAVEPOINT a").ask("SELECT pg_advisory_lock(2)"))
                    .isEqualTo("53300");
            other.run(
                    "ROLLBACK TO a",
                    "SELECT pg_advisory_xact_lock(3), count(*) FROM notes",
                    "COMMIT",
                    "SELECT set_config('app.x', lower('Y'), false)");
            assertThat(Talk.once(BOB, "SELECT objid FROM pg_locks WHERE locktype = 'advisory'"))
                    .isEqualTo("1");

            holder.run("SELECT pg_advisory_lock(4)", "CREATE TEMP TABLE more ()", "DISCARD ALL");
            assertThat(other.ask("SELECT pg_try_advisory_lock(1)")).isEqualTo("t");
        }
    }

    @Test
    void timeoutsCoverTheWaitForAConnectionAndTheTimeBetweenShards() {
        String read = "SELECT 1 FROM notes WHERE id = " + idOn(2);
        try (Talk first = new Talk(ANN).run("BEGIN", read);
                Talk second = new Talk(ANN).run("BEGIN", read);
                Talk late = new Talk(ANN).run("SET statement_timeout = 300")) {
            assertThat(late.ask(read)).isEqualTo("57014");
            assertThat(first.run("SET idle_in_transaction_session_timeout = 100")
                            .answer())
                    .isEqualTo("FATAL 25P03");
            assertThat(second.run("COMMIT", "SET idle_session_timeout = 100").answer())
                    .isEqualTo("FATAL 57P05");
        }
        try (Talk slow = new Talk(ANN, Map.of("transaction_timeout", "300")).run("BEGIN")) {
            assertThat(slow.answer()).isEqualTo("FATAL 25P04");
        }
        try (Talk holder = new Talk(ANN).run("BEGIN", read + " FOR UPDATE");
                Talk waiter = new Talk(ANN).run("SET lock_timeout = 100")) {
            assertThat(waiter.ask("UPDATE notes SET hits = hits")).isEqualTo("55P03");
            holder.run("COMMIT");
        }
    }

    @Test
    void defaultsOfRolesAndStartupOptionsReachEveryShard() {
        String shown = "SELECT DISTINCT current_setting('work_mem'), current_setting('app.colour') FROM notes";
        try (Talk admin = new Talk(ROUTER)
                        .run(
                                "ALTER ROLE bob SET work_mem = '5MB'; ALTER ROLE bob IN DATABASE postgres SET app.colour = red");
                Talk plain = new Talk(BOB);
                Talk particular = new Talk(BOB, Map.of("options", "-c work_mem=6MB"))) {
            assertThat(plain.run("SET app.colour = blue", "RESET ALL").ask(shown))
                    .isEqualTo("5MB,red");
            assertThat(particular.run("SET work_mem = '7MB'", "DISCARD ALL").ask(shown))
                    .isEqualTo("6MB,red");
            admin.run("ALTER ROLE bob RESET ALL; ALTER ROLE bob IN DATABASE postgres RESET ALL");
        }
    }

    @Test
    void aSettingThatNoConnectionTakesFailsStatementsUntilItIsReset() {
        try (Talk owner = new Talk(ANN).run("CREATE TEXT SEARCH CONFIGURATION ann.brief (COPY = simple)");
                Talk client = new Talk(ROUTER).run("SET default_text_search_config = 'ann.brief'")) {
            owner.run("DROP TEXT SEARCH CONFIGURATION ann.brief");
            assertThat(client.ask("CREATE TEMP TABLE never ()")).isEqualTo("22023");
            assertThat(client.run("RESET default_text_search_config").ask("SELECT count(*) FROM notes"))
                    .isEqualTo("30");
            assertThat(Talk.once(ROUTER, HELD + client.key.processId())).isEqualTo("{}");
        }
    }

    @Test
    void aSettingUnderALibrarysPrefixIsDroppedOnceTheLibraryIsLoaded() {
        try (Talk client = new Talk(ROUTER).run("SET auto_explain.no_such = 1", "LOAD 'auto_explain'")) {
            assertThat(client.ask("SET work_mem = 999")).isEqualTo("42602");
            assertThat(client.ask("SELECT 1")).isEqualTo("1");
        }
    }

    @Test
    void aRolesConnectionLimitCountsClientsAndNotThePool() {
        try (Talk admin = new Talk(ROUTER).run("CREATE ROLE lone LOGIN PASSWORD 'lone' CONNECTION LIMIT 1")) {
            for (int round = 0; round < 4; round++) {
                assertThat(Talk.once(ROUTER.withLogin("lone", "lone"), "SELECT current_user"))
                        .isEqualTo("lone");
                admin.await("SELECT count(*) FROM __neki.clients WHERE role = 'lone'", "0");
            }
            admin.run("DROP ROLE lone");
        }
    }

    @Test
    void describeSeesAnotherRoutersChange() {
        FrontendMessage[] describe = {
            new FrontendMessage.Parse("", "TABLE ann.growing", List.of()),
            new FrontendMessage.Describe(FrontendMessage.Target.STATEMENT, ""),
            FrontendMessage.Sync.INSTANCE
        };
        try (Talk client = new Talk(ANN).run("CREATE TABLE ann.growing (a int)");
                Talk other = new Talk(OTHER_ROUTER)) {
            client.wire.send(describe);
            assertThat(client.wire.reply("").columns()).hasSize(1);
            other.run("ALTER TABLE ann.growing ADD b int");
            client.wire.send(describe);
            assertThat(client.wire.reply("").columns()).hasSize(2);
        }
    }

    @Test
    void aClientThatDoesNotReadHarmsNobodyAndCanBeEnded() {
        try (Talk deaf = new Talk(ANN).send("SELECT repeat(body, 1000), generate_series(1, 1000000) FROM notes");
                Talk other = new Talk(ANN)) {
            other.await(
                    "SELECT wait_event_type FROM pg_stat_activity WHERE state = 'active' AND pid = "
                            + deaf.key.processId(),
                    "null");
            assertThat(other.ask("SELECT count(*) FROM notes")).isEqualTo("30");
            other.run("SELECT pg_terminate_backend(" + deaf.key.processId() + ")");
            other.await("SELECT count(*) FROM __neki.clients WHERE pid = " + deaf.key.processId(), "0");
        }
    }

    @Test
    void aListenerThatDoesNotReadIsDropped() {
        try (Talk deaf = new Talk(ANN).run("LISTEN flood");
                Talk sender = new Talk(ANN)) {
            sender.run("SELECT count(pg_notify('flood', n || repeat('x', 7900))) FROM generate_series(1, 4000) n");
            sender.await("SELECT count(*) FROM __neki.clients WHERE pid = " + deaf.key.processId(), "0");
        }
    }

    @Test
    void aQueryTooLargeToPlanIsRefusedAtOnce() {
        String sum = "SELECT 1" + ",1".repeat((int) (Runtime.getRuntime().maxMemory() / 1024));
        assertThat(Talk.once(ANN, sum)).isEqualTo("54000");
    }

    @Test
    @Tag("long")
    void channelsHaveALimit() {
        try (Talk client = new Talk(ANN)) {
            assertThat(client.ask(IntStream.rangeClosed(0, 10_000)
                            .mapToObj(number -> "LISTEN c" + number)
                            .collect(Collectors.joining(";"))))
                    .isEqualTo("54000");
            assertThat(client.ask("SELECT count(*) FROM pg_listening_channels()"))
                    .isEqualTo("0");
        }
    }

    @Test
    void savepointsAndSettingsHaveLimits() {
        try (Talk client = new Talk(ANN).run("BEGIN", "SAVEPOINT a; ".repeat(250_000))) {
            assertThat(client.ask("SAVEPOINT b")).isEqualTo("54000");
            client.run("ROLLBACK");
            String settings = IntStream.range(0, 500)
                    .mapToObj(number -> "set_config('app.%1$s" + number + "', 'x', false)")
                    .collect(Collectors.joining(", ", "SELECT ", ""));
            Stream.of("a", "b", "c", "d").forEach(prefix -> client.run(settings.formatted(prefix)));
            assertThat(client.ask("SET app.more = x")).isEqualTo("54000");
            assertThat(client.run("DISCARD ALL").ask("SELECT count(*) FROM notes"))
                    .isEqualTo("30");
        }
    }

    @Test
    void preparedTextAndCollectedResultsHaveLimits() {
        int size = (int) (Runtime.getRuntime().maxMemory() / 64 / 3);
        try (Talk client = new Talk(ANN)) {
            List<String> states = IntStream.range(0, 3)
                    .mapToObj(number -> {
                        client.wire.send(
                                new FrontendMessage.Parse("s" + number, " ".repeat(size), List.of()),
                                FrontendMessage.Sync.INSTANCE);
                        Diagnostic error = client.wire.reply("").error();
                        return error == null ? "ok" : error.sqlState();
                    })
                    .toList();
            assertThat(states).containsExactly("ok", "ok", "54000");
            assertThat(client.ask("SELECT repeat('x', 1000000) FROM __neki.list_shards(), generate_series(1, 23)"))
                    .isEqualTo("54000");
        }
    }

    @Test
    void aFloodOfNoticesArrivesWhole() {
        try (Talk client =
                new Talk(ANN).send("DO 'BEGIN FOR n IN 1..5000 LOOP RAISE NOTICE ''%'', n; END LOOP; END'")) {
            assertThat(Stream.generate(client.wire::read)
                            .takeWhile(message -> !(message instanceof BackendMessage.ReadyForQuery))
                            .filter(BackendMessage.NoticeResponse.class::isInstance)
                            .map(notice -> Integer.valueOf(((BackendMessage.NoticeResponse) notice)
                                    .diagnostic()
                                    .message())))
                    .hasSize(5000)
                    .isSorted();
        }
    }

    @Test
    void statementsAndPortalsHaveLimits() {
        try (Talk client = new Talk(ANN).run("BEGIN")) {
            String state = "";
            for (int batch = 0; batch < 11 && !state.equals("54000"); batch++) {
                int first = batch * 1000;
                client.wire.send(new FrontendMessage.Parse("", "", List.of()));
                client.wire.send(IntStream.range(first, first + 1000)
                        .mapToObj(number ->
                                new FrontendMessage.Bind("p" + number, "", Formats.TEXT, Values.NONE, Formats.TEXT))
                        .toArray(FrontendMessage[]::new));
                client.wire.send(FrontendMessage.Sync.INSTANCE);
                Diagnostic error = client.wire.reply("").error();
                state = error == null ? "" : error.sqlState();
            }
            assertThat(state).isEqualTo("54000");
            client.run("ROLLBACK");
            client.wire.send(IntStream.rangeClosed(0, 100_000)
                    .mapToObj(number -> new FrontendMessage.Parse("s" + number, "", List.of()))
                    .toArray(FrontendMessage[]::new));
            client.wire.send(FrontendMessage.Sync.INSTANCE);
            assertThat(client.answer()).isEqualTo("54000");
            assertThat(client.run("DEALLOCATE ALL").ask("PREPARE again AS SELECT 1"))
                    .isEqualTo("PREPARE");
        }
    }
}
