package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.OTHER_ROUTER;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.BackendMessage.NotificationResponse;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Listeners share one connection, and hear what they would hear from Postgres. */
class ListenTest {
    private static final String SETUP = """
            CREATE SCHEMA queue; CREATE TABLE queue.jobs (id int);
            CREATE FUNCTION queue.wake() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_notify(''a'', NEW.id::text); RETURN NULL; END';
            CREATE TRIGGER wake AFTER INSERT ON queue.jobs FOR EACH ROW EXECUTE FUNCTION queue.wake();
            CREATE FUNCTION queue.swap() RETURNS void LANGUAGE plpgsql AS 'BEGIN UNLISTEN a; LISTEN b; NOTIFY b, ''swapped''; END'""";

    /** Another client sends the lines that start with a dash. */
    private static final String SCRIPT = """
            -NOTIFY a, 'early'
            LISTEN a; NOTIFY a, 'own'
            -BEGIN; NOTIFY a, 'undone'; ROLLBACK
            -BEGIN; NOTIFY a, 'one'; SELECT pg_notify('a', 'two'); NOTIFY a, 'one'; NOTIFY b, 'unheard'; COMMIT
            SELECT 1
            -INSERT INTO queue.jobs VALUES (1), (2)
            -INSERT INTO queue.jobs VALUES (1), (2)
            -DO 'BEGIN NOTIFY a, ''block''; END'
            INSERT INTO queue.jobs VALUES (3)
            BEGIN
            -NOTIFY a, 'held'
            SELECT 1 / 0
            ROLLBACK
            BEGIN; SAVEPOINT s; LISTEN b; NOTIFY a, 'lost'; ROLLBACK TO s; LISTEN "C c"; NOTIFY a, 'kept'; COMMIT
            SELECT pg_listening_channels()
            BEGIN; UNLISTEN "C c"
            -NOTIFY "C c", 'late'
            SELECT * FROM pg_listening_channels()
            COMMIT
            BEGIN; SELECT queue.swap(); ROLLBACK
            -NOTIFY a, 'still'; NOTIFY b, 'not yet'
            SELECT queue.swap()
            -NOTIFY a, 'no longer'; NOTIFY b, 'now'
            SELECT pg_listening_channels()
            BEGIN; DO 'BEGIN LISTEN a; LISTEN d; END'; UNLISTEN d; COMMIT
            -NOTIFY a, 'again'; NOTIFY d, 'never'
            SELECT pg_listening_channels() ORDER BY 1
            DO 'BEGIN UNLISTEN *; END'
            -NOTIFY a, 'gone'
            LISTEN a
            DISCARD ALL
            -NOTIFY a, 'discarded'
            SELECT pg_listening_channels()""";

    @BeforeEach
    void startAlone() {
        SmallCluster.awaitNoClients();
    }

    @Test
    void notificationsComeWhenPostgresSendsThemAndNameTheirSender() {
        Endpoint postgres = SharedPostgres.freshDatabase();
        assertThat(trace(ROUTER, OTHER_ROUTER)).containsExactlyElementsOf(trace(postgres, postgres));
    }

    @Test
    void moreClientsListenThanThereAreConnections() {
        List<Talk> listeners = Stream.generate(() -> new Talk(ANN).run("LISTEN jobs"))
                .limit(30)
                .toList();
        try (Talk sender = new Talk(ROUTER)) {
            listeners.getFirst().close();
            sender.run(
                    "BEGIN",
                    "UPDATE notes SET hits = hits",
                    "SELECT pg_notify('jobs', body) FROM notes WHERE id = 2",
                    "COMMIT");
            assertThat(listeners.stream().skip(1).map(listener -> listener.wire.read()))
                    .containsOnly(new NotificationResponse(sender.key.processId(), "jobs", "note 2"));
        } finally {
            listeners.forEach(Talk::close);
        }
    }

    @Test
    void listenersEndWithTheirConnectionAndTheNextStartsAnew() {
        try (Talk listener = new Talk(ANN).run("LISTEN jobs")) {
            Talk.once(
                    SmallCluster.shard(1),
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'neki' AND query ~ '^LISTEN|^$'"
                            + " AND pid NOT IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory')");
            assertThat(listener.answer()).isEqualTo("FATAL 57P01");
        }
        try (Talk next = new Talk(ANN).run("LISTEN jobs")) {
            Talk.once(ANN, "NOTIFY jobs");
            assertThat(next.wire.read()).isInstanceOf(NotificationResponse.class);
        }
    }

    @Test
    void aNotificationThatTheEncodingCannotSpellEndsTheSession() {
        try (Talk listener = new Talk(ANN, Map.of("client_encoding", "LATIN1")).run("LISTEN jobs")) {
            assertThat(listener.ask("SELECT pg_notify('jobs', chr(8364))")).isEqualTo("FATAL 22P05");
        }
    }

    /** Returns, for each of the listener's queries, what it has been sent by the time that it is answered. */
    private static List<String> trace(Endpoint near, Endpoint far) {
        List<String> trace = new ArrayList<>();
        try (Talk listener = new Talk(near).run(SETUP);
                Talk other = new Talk(far)) {
            Map<Integer, String> names = Map.of(listener.key.processId(), "itself", other.key.processId(), "the other");
            for (String line : SCRIPT.lines().toList()) {
                if (line.startsWith("-")) {
                    other.run(line.substring(1));
                    continue;
                }
                List<String> rows = new ArrayList<>();
                List<String> heard = new ArrayList<>();
                Stream.generate(listener.send(line).wire::read)
                        .takeWhile(message -> !(message instanceof BackendMessage.ReadyForQuery))
                        .forEach(message -> {
                            if (message instanceof NotificationResponse(int pid, String channel, String payload)) {
                                heard.add(channel + " " + payload + " from " + names.get(pid));
                            } else if (message instanceof BackendMessage.DataRow row) {
                                rows.add(row.values().text(0));
                            } else if (message instanceof BackendMessage.ErrorResponse error) {
                                rows.add(error.diagnostic().sqlState());
                            }
                        });
                trace.add(line + " gives " + rows + " and hears " + heard);
            }
            other.run("DROP SCHEMA queue CASCADE");
        }
        return trace;
    }
}
