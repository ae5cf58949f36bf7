package dev.neki.conformance.sidecar;

import static dev.neki.conformance.sidecar.Borrower.bind;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Sidecar;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A request planned in an older epoch has no effect. */
class EpochTest extends TransportContract {
    private static final String DATABASE = Rig.DATABASE.database();
    private static final String ADVANCE = "UPDATE __neki.state SET epoch = epoch + 1";

    @Test
    void theEpochIsReadOnlyWhenARequestNamesALaterOne() {
        Sidecar sidecar = rig.start(1);
        Borrower client = inEpoch(1);
        assertThat(client.run("SELECT 1").value()).isEqualTo("1");
        long reads = Waiting.result(sidecar.statistics()).getLast().loans();
        rig.execute(ADVANCE);
        assertThat(client.run("SELECT 1").value()).isEqualTo("1");
        assertThat(Waiting.result(sidecar.statistics()).getLast().loans()).isEqualTo(reads);
        assertThat(inEpoch(2).query("SELECT 2").value()).isEqualTo("2");
        Transcript stale = client.after(List.of("BEGIN"), "INSERT INTO items VALUES (1)");
        assertThat(stale.ending()).isEqualTo("turned back 2 T");
        assertThat(stale.types).isEmpty();
        client.epoch = 2;
        assertThat(client.run("SELECT count(*) FROM items").value()).isEqualTo("0");
    }

    @Test
    void aDatabaseWithoutTheFunctionIsAtZero() {
        rig.start(1);
        Borrower client = rig.borrower(new Login.Internal("template1"), 0);
        client.epoch = 0;
        assertThat(client.run("SELECT 1").value()).isEqualTo("1");
    }

    @Test
    void aRequestThatWaitsBehindTheChangeIsTurnedBack() {
        Sidecar sidecar = rig.start(4);
        inEpoch(1).run("SELECT 1").await();
        Lease change = Waiting.result(sidecar.announceEpochChange(DATABASE));
        rig.execute("BEGIN; ALTER TABLE items RENAME id TO code; " + ADVANCE);
        Borrower inBlock = inEpoch(1);
        List<Transcript> stale = List.of(
                inEpoch(1).run("INSERT INTO items VALUES (1)"),
                inEpoch(1).run("SELECT id FROM items"),
                inEpoch(1).after(List.of("BEGIN"), "INSERT INTO items VALUES (2)"),
                inBlock.after(List.of("BEGIN", "SET LOCAL work_mem = '7MB'"), "SELECT id FROM items"));
        Eventually.until(() -> rig.count("pg_locks WHERE relation = 'items'::regclass AND NOT granted") == 4);
        rig.execute("COMMIT");
        assertThat(stale)
                .extracting(reply -> reply.ending() + reply.types)
                .containsExactly("turned back 2 I", "turned back 2 I", "turned back 2 T", "turned back 2 T");
        Waiting.result(change.release());
        inBlock.epoch = 2;
        assertThat(inBlock.run("SELECT current_setting('work_mem') || count(code) FROM items")
                        .value())
                .isEqualTo("7MB0");
        assertThat(inEpoch(1).query("SELECT 1").ending()).isEqualTo("turned back 2 I");
    }

    @Test
    void aRequestThatStandsBehavesAsAlways() {
        Sidecar sidecar = rig.start(1);
        Waiting.result(sidecar.announceEpochChange(DATABASE));
        Borrower client = inEpoch(1);
        assertThat(client.run("INSERT INTO items VALUES (1)").await().types).hasToString("2C");
        assertThat(client.run("SELECT nothing").state()).isEqualTo("42703");
        assertThat(client.after(List.of("SELECT 1/0"), "SELECT 1").state()).isEqualTo("22012");
        Transcript bound =
                client.send(List.of("BEGIN", "SAVEPOINT s"), bind("a", "TABLE items"), bind("b", "SELECT 2"));
        assertThat(bound.await().types).hasToString("22");
        assertThat(client.send(List.of(), new Command.Execute("a", 0), new Command.Execute("b", 0))
                        .await()
                        .values)
                .containsExactly("1", "2");
        Transcript wrong = client.run("SELECT nothing");
        assertThat(wrong.ending() + wrong.types).isEqualTo("ready EE");
        assertThat(client.after(List.of("ROLLBACK TO s"), "INSERT INTO items VALUES (2)")
                        .state())
                .isEqualTo("ok");
        assertThat(client.run("COMMIT").ending()).isEqualTo("ready I");
        assertThat(rig.count("items")).isEqualTo(2);
    }

    @Test
    void aChangeWhoseRouterDiesIsStillNoticed() {
        Sidecar sidecar = rig.start(Limits.builder().lease(Duration.ofMinutes(1)));
        Borrower client = inEpoch(1);
        Waiting.result(sidecar.announceEpochChange(DATABASE)).abandon();
        assertThat(client.run("SELECT 1").value()).isEqualTo("1");
        rig.execute(ADVANCE);
        assertThat(client.run("SELECT 1").ending()).isEqualTo("turned back 2 I");
    }

    @Test
    void aLongRequestDoesNotHoldUpAnAnnouncement() {
        Sidecar sidecar = rig.start(Limits.builder().lease(Duration.ofMinutes(5)));
        Borrower client = inEpoch(1);
        client.run("SELECT 1").await();
        Transcript sleep = client.run("SELECT pg_sleep(100)");
        rig.awaitWait("PgSleep");
        assertThat(Waiting.state(sidecar.announceEpochChange(DATABASE))).isEqualTo("ok");
        client.use(Conversation::cancel);
        assertThat(sleep.state()).isEqualTo("57014");
    }

    @Test
    void aRequestIsListedFromItsCheckToItsEndWithAllItsStatements() {
        Sidecar sidecar = rig.start(2);
        Waiting.result(sidecar.announceEpochChange(DATABASE));
        Borrower client = inEpoch(1);
        client.send(List.of("BEGIN"), bind("early", "SELECT pg_advisory_xact_lock(16)"))
                .await();
        rig.execute("SELECT pg_advisory_lock(16); BEGIN; LOCK __neki.state");
        Transcript request = client.send(
                List.of(), bind("late", "SELECT 2"), new Command.Execute("early", 0), new Command.Execute("late", 0));
        rig.awaitWait("relation");
        assertThat(running(sidecar)).isEmpty();
        rig.execute("ROLLBACK");
        rig.awaitWait("advisory");
        assertThat(running(sidecar))
                .containsExactly(new Sidecar.RunningSql("SELECT 2\n;SELECT pg_advisory_xact_lock(16)", true));
        rig.execute("SELECT pg_advisory_unlock_all()");
        assertThat(request.state()).isEqualTo("ok");
        assertThat(running(sidecar)).isEmpty();
    }

    private static List<Sidecar.RunningSql> running(Sidecar sidecar) {
        return Waiting.result(sidecar.backends()).stream()
                .map(Sidecar.Backend::running)
                .filter(sql -> !sql.equals(Sidecar.RunningSql.NONE))
                .toList();
    }

    private Borrower inEpoch(long epoch) {
        Borrower client = rig.borrower();
        client.epoch = epoch;
        return client;
    }
}
