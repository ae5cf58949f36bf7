package dev.neki.conformance.protocol;

import static dev.neki.conformance.protocol.Scenarios.ADD;
import static dev.neki.conformance.protocol.Scenarios.COUNT;
import static dev.neki.conformance.protocol.Scenarios.JOIN;
import static dev.neki.conformance.protocol.Scenarios.POINT;
import static dev.neki.conformance.protocol.Scenarios.SCAN;

import dev.neki.pgwire.BackendMessage.CommandComplete;
import dev.neki.pgwire.BackendMessage.ErrorResponse;
import dev.neki.pgwire.BackendMessage.PortalSuspended;
import dev.neki.pgwire.BackendMessage.RowDescription;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.FrontendMessage.Sync;
import java.util.List;
import java.util.stream.IntStream;

/** Exchanges in which a client sends several statements before it waits for an answer. */
final class PipelineScenarios {
    private PipelineScenarios() {}

    static List<Scenario> all() {
        return List.of(
                new Scenario(
                        "a statement that commits without a Sync",
                        client -> client.once("VACUUM countries")
                                .once(COUNT)
                                .sync()
                                .once("CREATE INDEX CONCURRENTLY soon_gone ON customers (name)")
                                .flush()
                                .sync()
                                .once("DROP INDEX CONCURRENTLY soon_gone")
                                .once(COUNT)
                                .sync()
                                .query("SELECT to_regclass('soon_gone')")),
                new Scenario(
                        "an error that fills the socket's buffer still undoes the batch",
                        client -> client.query(
                                        ADD.replace("$1", "100") + "; SELECT repeat('x', 65400); EXECUTE nothing")
                                .query(COUNT)),
                new Scenario(
                        "a simple query in a pipeline",
                        client -> client.once(ADD, 100)
                                .query(COUNT)
                                .query("ROLLBACK")
                                .query(COUNT)
                                .once(ADD, 101)
                                .query("")
                                .query("SELECT 1 / 0")
                                .query(COUNT)
                                .once(ADD, 102)
                                .query(COUNT + "; " + COUNT)
                                .query("ROLLBACK")
                                .once(ADD, 103)
                                .query(COUNT)
                                .once(COUNT)
                                .sync()
                                .once(ADD, 104)
                                .query("BEGIN")
                                .sync()
                                .query("ROLLBACK")
                                .query(COUNT)),
                new Scenario(
                        "a pipeline is a block after its first statement",
                        client -> client.once(COUNT)
                                .once("LOCK customers")
                                .once("SET LOCAL work_mem = 999")
                                .once("DECLARE c CURSOR FOR SELECT 1")
                                .sync()
                                .once("SET work_mem = 999")
                                .once("DISCARD ALL")
                                .sync()),
                new Scenario(
                        "a write whose rows are fetched in parts",
                        client -> client.parse("", "UPDATE customers SET name = name WHERE id IN (1, 2, 6) RETURNING 1")
                                .bind("", "", Formats.TEXT)
                                .execute("", 2)
                                .execute("", 2)
                                .execute("", 2)
                                .sync()),
                new Scenario(
                        "portals after a simple query and after an error",
                        client -> client.query("BEGIN")
                                .parse("s", SCAN)
                                .bind("p", "s", Formats.TEXT)
                                .bind("", "s", Formats.TEXT)
                                .query("SAVEPOINT a")
                                .execute("", 0)
                                .sync()
                                .describePortal("p")
                                .sync()
                                .query("ROLLBACK")),
                new Scenario(
                        "modes that end with a savepoint or an error",
                        client -> client.query("BEGIN ISOLATION LEVEL READ UNCOMMITTED")
                                .query("SAVEPOINT a; SET TRANSACTION READ ONLY; RELEASE a")
                                .query("UPDATE customers SET name = name WHERE id IN (1, 2)")
                                .query("COMMIT AND CHAIN; SET TRANSACTION READ ONLY; SELECT 1 / 0")
                                .query("ROLLBACK AND CHAIN; SHOW transaction_isolation; SHOW transaction_read_only")
                                .query("ROLLBACK; BEGIN READ ONLY; SELECT 1 / 0")
                                .query("COMMIT AND CHAIN; SHOW transaction_read_only; ROLLBACK")),
                new Scenario(
                        "what a commit says comes before the tag",
                        client -> client.query("CREATE TABLE heard (n int);"
                                        + " CREATE FUNCTION hear() RETURNS trigger LANGUAGE plpgsql"
                                        + " AS 'BEGIN RAISE NOTICE ''heard''; PERFORM 1 / NEW.n; RETURN NULL; END';"
                                        + " CREATE CONSTRAINT TRIGGER hear AFTER INSERT ON heard"
                                        + " INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hear()")
                                .query("INSERT INTO heard VALUES (1)")
                                .query("INSERT INTO heard VALUES (1)")
                                .query("INSERT INTO heard VALUES (0)")
                                .query("INSERT INTO heard VALUES (0)")
                                .query("DROP TABLE heard; DROP FUNCTION hear")),
                new Scenario(
                        "Flush without Sync",
                        client -> client.parse("", JOIN)
                                .describeStatement("")
                                .flush()
                                .await(RowDescription.class)
                                .run("", 5)
                                .flush()
                                .await(CommandComplete.class)
                                .sync()),
                new Scenario(
                        "an error comes without Flush",
                        client -> client.once("SELECT 1 / (id - 2) FROM customers WHERE id = 2")
                                .await(ErrorResponse.class)
                                .once(COUNT)
                                .sync()),
                new Scenario(
                        "an error skips to Sync and undoes the batch",
                        client -> client.once(ADD, 101)
                                .once(ADD, 102)
                                .once("SELECT 1 / (id - 2) FROM customers WHERE id = 2")
                                .once(ADD, 103)
                                .sync()),
                new Scenario("a batch commits at Sync", client -> {
                    client.parse("", ADD);
                    IntStream.range(100, 120).forEach(id -> client.run("", id));
                    client.sync();
                }),
                new Scenario("many Syncs in flight", client -> {
                    client.parse("s", POINT);
                    IntStream.range(1, 30)
                            .forEach(id -> client.run("s", id).run("s", 30 - id).add(Sync.INSTANCE));
                    client.query(COUNT);
                }),
                new Scenario(
                        "formats stay with their statements",
                        client -> client.parse("", SCAN)
                                .bind("", "", Formats.BINARY)
                                .describePortal("")
                                .execute("", 0)
                                .parse("", JOIN)
                                .bind("", "", Formats.of(true, false, true), 9)
                                .describePortal("")
                                .execute("", 0)
                                .parse("", POINT)
                                .bind("", "", Formats.TEXT, 3)
                                .describePortal("")
                                .execute("", 0)
                                .sync()),
                new Scenario(
                        "a suspended portal keeps its connection",
                        client -> client.parse("", SCAN)
                                .bind("", "", Formats.TEXT)
                                .execute("", 2)
                                .flush()
                                .await(PortalSuspended.class)
                                .asAnother(other -> other.query(COUNT))
                                .execute("", 2)
                                .execute("", 0)
                                .execute("", 0)
                                .sync()),
                new Scenario(
                        "a suspended point query",
                        client -> client.parse("", POINT)
                                .bind("", "", Formats.TEXT, 1)
                                .execute("", 1)
                                .execute("", 1)
                                .sync()
                                .execute("", 1)
                                .sync()),
                new Scenario(
                        "two open portals",
                        client -> client.query("BEGIN")
                                .parse("s", JOIN)
                                .bind("a", "s", Formats.TEXT, 30)
                                .bind("b", "s", Formats.TEXT, 9)
                                .sync()
                                .execute("a", 2)
                                .execute("b", 2)
                                .sync()
                                .query(COUNT)
                                .execute("a", 2)
                                .execute("b", 0)
                                .sync()
                                .query("COMMIT")
                                .execute("a", 0)
                                .sync()),
                new Scenario(
                        "a savepoint survives an error",
                        client -> client.once("BEGIN")
                                .once(ADD, 100)
                                .once("SAVEPOINT s")
                                .once(ADD, 1)
                                .sync()
                                .once(COUNT)
                                .sync()
                                .once("ROLLBACK TO s")
                                .once(ADD, 101)
                                .once("COMMIT")
                                .sync()),
                new Scenario(
                        "transaction warnings",
                        client -> client.query("COMMIT")
                                .query("BEGIN")
                                .query("BEGIN")
                                .query("END")
                                .query("SAVEPOINT s")
                                .query("DROP TABLE IF EXISTS nowhere")),
                new Scenario(
                        "reported settings",
                        client -> client.query("SET TIME ZONE 'Asia/Tokyo'")
                                .query("BEGIN; SET DateStyle = German")
                                .once(POINT, 1)
                                .sync()
                                .query("ROLLBACK")
                                .once(POINT, 2)
                                .sync()));
    }
}
