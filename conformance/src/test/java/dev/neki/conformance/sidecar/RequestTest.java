package dev.neki.conformance.sidecar;

import static dev.neki.conformance.sidecar.Borrower.bind;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Limits;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a request sends and what its reply holds. */
class RequestTest extends TransportContract {
    @Test
    void relaysRepliesWithoutTheSidecarsOwn() {
        rig.start(1);
        Borrower client = rig.borrower();
        Command.Bind bind = bind("", "SELECT $1::text", "héllo");
        Transcript reply = client.send(
                List.of("BEGIN", "SELECT 'dropped'", "SET LOCAL TimeZone = 'Asia/Tokyo'"),
                new Command.DescribeStatement(bind.statement()),
                bind,
                new Command.DescribePortal(""),
                new Command.Execute("", 0),
                new Command.ClosePortal(""));
        assertThat(reply.value()).isEqualTo("héllo");
        assertThat(reply.types).hasToString("tT2TC");
        assertThat(reply.ending()).isEqualTo("ready T");
        assertThat(client.run("-- only a comment").await().types).hasToString("2I");
        assertThat(client.send(List.of("SAVEPOINT s"), new Command.Query("SELECT 1; COMMIT"))
                        .await()
                        .types)
                .hasToString("TCC");
    }

    @Test
    void passesRowsInRunsAndLargeValuesWhole() {
        rig.start(1);
        Borrower client = rig.borrower();
        Transcript many = client.run("SELECT generate_series(1, 20000)").await();
        assertThat(many.values)
                .isEqualTo(IntStream.rangeClosed(1, 20000)
                        .mapToObj(String::valueOf)
                        .toList());
        assertThat(many.runs).isLessThan(500);
        String large = "x".repeat(5_000_000);
        assertThat(client.run("SELECT $1::text", large).value()).isEqualTo(large);
    }

    @Test
    void anErrorInThePreludeSkipsTheRest() {
        rig.start(1);
        Borrower client = rig.borrower();
        assertThat(client.after(List.of("SELECT 1/0"), "INSERT INTO items VALUES (1)")
                        .state())
                .isEqualTo("22012");
        Transcript simple = client.send(
                List.of("BEGIN", "SELECT 1/0"), new Command.Query("ROLLBACK; INSERT INTO items VALUES (1)"));
        assertThat(simple.ending()).isEqualTo("ready E");
        assertThat(simple.types).hasToString("E");
        assertThat(rig.count("items")).isZero();
    }

    @Test
    void aTransactionSurvivesAnErrorAndKeepsItsPortals() {
        rig.start(1);
        Borrower client = rig.borrower();
        Transcript first =
                client.send(List.of("BEGIN"), bind("", "SELECT generate_series(1, 3)"), new Command.Execute("", 2));
        assertThat(first.await().types).hasToString("2s");
        Transcript other = rig.borrower().run("SELECT count(*) FROM items");
        assertThat(client.send(List.of("SAVEPOINT s"), new Command.Execute("", 2))
                        .value())
                .isEqualTo("3");
        assertThat(client.run("SELECT 1/0").ending()).isEqualTo("ready E");
        assertThat(client.after(List.of("ROLLBACK TO s"), "INSERT INTO items VALUES (1)")
                        .ending())
                .isEqualTo("ready T");
        assertThat(other.end).isNotDone();
        assertThat(client.query("COMMIT").ending()).isEqualTo("ready I");
        assertThat(other.value()).isEqualTo("1");
    }

    @Test
    void keepsTheMostRecentStatementsPrepared() {
        rig.start(Limits.builder().clientConnections(1).preparedStatements(3));
        for (int round = 0; round < 10; round++) {
            assertThat(rig.borrower().run("SELECT 'often'").value()).isEqualTo("often");
            assertThat(rig.borrower().run("SELECT " + round).value()).isEqualTo("" + round);
        }
        Transcript prepared =
                rig.borrower().query("SELECT statement || ' ' || generic_plans FROM pg_prepared_statements ORDER BY 1");
        assertThat(prepared.await().values).containsExactly("SELECT 'often' 10", "SELECT 8 1", "SELECT 9 1");
    }

    @Test
    void aParseThatFailsOrIsSkippedIsNotRemembered() {
        rig.start(1);
        Borrower client = rig.borrower();
        Transcript failed = client.send(List.of(), bind("", "SELECT count(note) FROM items"), bind("", "SELECT 2"));
        assertThat(failed.await().types).hasToString("E");
        rig.execute("ALTER TABLE items ADD note text");
        assertThat(rig.borrower().run("SELECT count(note) FROM items").value()).isEqualTo("0");
        assertThat(client.run("SELECT 2").value()).isEqualTo("2");
    }

    @Test
    void aStatementThatTheServerHasDroppedOrOutgrownIsPreparedAgain() {
        rig.start(1);
        Borrower client = rig.borrower();
        assertThat(client.run("SELECT * FROM items").state()).isEqualTo("ok");
        assertThat(client.query("DEALLOCATE ALL").state()).isEqualTo("ok");
        assertThat(client.run("SELECT * FROM items").state()).isEqualTo("ok");
        rig.execute("ALTER TABLE items ADD note text");
        assertThat(client.run("SELECT * FROM items").state()).isEqualTo("0A000");
        assertThat(client.run("SELECT * FROM items").state()).isEqualTo("ok");
    }

    @Test
    void copiesInAndOut() {
        rig.start(1);
        Borrower client = rig.borrower();
        Transcript copy = startCopy(client);
        feed(client, "1\n2");
        feed(client, "3\n");
        client.use(conversation -> conversation.endCopy(true));
        assertThat(copy.await().types).hasToString("GC");
        assertThat(client.query("COPY items TO STDOUT").await().values).containsExactly("1\n", "23\n");
    }

    @Test
    void dataAfterAFailedCopyIsDropped() {
        rig.start(1);
        Borrower client = rig.borrower();
        Transcript copy = startCopy(client);
        for (int chunk = 0; chunk < 20; chunk++) {
            feed(client, "not a number\n".repeat(20_000));
        }
        client.use(conversation -> conversation.endCopy(true));
        assertThat(copy.state()).isEqualTo("22P02");
        assertThat(rig.borrower().run("SELECT 1").value()).isEqualTo("1");
    }

    @Test
    void aCopyThatIsCancelledOrClosedFreesItsConnection() {
        rig.start(1);
        Borrower client = rig.borrower();
        Transcript copy = startCopy(client);
        feed(client, "1\n");
        client.use(Conversation::cancel);
        assertThat(copy.state()).isEqualTo("57014");
        startCopy(client);
        feed(client, "2\n");
        client.use(Conversation::close);
        assertThat(rig.borrower().run("SELECT count(*) FROM items").value()).isEqualTo("0");
        assertThat(rig.borrower().run("COPY items FROM STDIN").state()).isEqualTo("08P01");
    }

    @Test
    void aBlockedServerHoldsCopyDataBack() {
        rig.start(1);
        rig.execute("BEGIN; INSERT INTO items VALUES (0)");
        Borrower client = rig.borrower();
        Transcript copy = startCopy(client);
        feed(client, IntStream.range(0, 2000).mapToObj(id -> id + "\n").reduce("", String::concat));
        rig.awaitWait("transactionid");
        byte[] chunk = "1\n".repeat(500_000).getBytes(UTF_8);
        CompletableFuture<Void> room = new CompletableFuture<>();
        client.use(conversation -> {
            for (int count = 0; count < 20; count++) {
                conversation.copyData(chunk, chunk.length, () -> {});
            }
            conversation.copyData(chunk, chunk.length, () -> room.complete(null));
        });
        Waiting.assertPending(room);
        client.use(Conversation::cancel);
        assertThat(copy.state()).isEqualTo("57014");
        Waiting.result(room);
    }

    @Test
    void aPausedReaderSlowsOnlyItsOwnServer() {
        rig.start(2);
        Borrower slow = rig.borrower();
        slow.pid();
        slow.use(Conversation::pause);
        Transcript rows = slow.run("SELECT 1, repeat('x', 10000) FROM generate_series(1, 4000)");
        rig.awaitWait("ClientWrite");
        assertThat(rig.borrower().run("SELECT 1").value()).isEqualTo("1");
        Waiting.assertPending(rows.end);
        assertThat(rows.rowBytes.get()).isLessThan(1_000_000);
        assertThat(rig.count("pg_stat_activity WHERE usename = 'pool_a' AND state = 'active'"))
                .isOne();
        slow.use(Conversation::resume);
        assertThat(rows.await().values).hasSize(4000);
    }

    @Test
    void aKeptConnectionHearsNotifications() {
        rig.start(1);
        Borrower client = rig.borrower();
        client.keep = true;
        client.dirties = true;
        client.query("LISTEN news").await();
        rig.execute("NOTIFY news, 'extra'");
        assertThat(Waiting.result(client.notification)).hasFieldOrPropertyWithValue("payload", "extra");
    }

    private static Transcript startCopy(Borrower client) {
        Transcript copy = client.query("COPY items FROM STDIN");
        Eventually.until(() -> copy.types.indexOf("G") >= 0);
        return copy;
    }

    private static void feed(Borrower client, String text) {
        byte[] data = text.getBytes(UTF_8);
        CompletableFuture<Void> room = new CompletableFuture<>();
        client.use(conversation -> conversation.copyData(data, data.length, () -> room.complete(null)));
        Waiting.result(room);
    }
}
