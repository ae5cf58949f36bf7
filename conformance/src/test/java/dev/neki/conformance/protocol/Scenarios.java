package dev.neki.conformance.protocol;

import dev.neki.pgwire.BackendMessage.CommandComplete;
import dev.neki.pgwire.BackendMessage.CopyInResponse;
import dev.neki.pgwire.BackendMessage.ErrorResponse;
import dev.neki.pgwire.BackendMessage.PortalSuspended;
import dev.neki.pgwire.BackendMessage.ReadyForQuery;
import dev.neki.pgwire.BackendMessage.RowDescription;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.FrontendMessage.Bind;
import dev.neki.pgwire.FrontendMessage.Close;
import dev.neki.pgwire.FrontendMessage.CopyDone;
import dev.neki.pgwire.FrontendMessage.CopyFail;
import dev.neki.pgwire.FrontendMessage.FunctionCall;
import dev.neki.pgwire.FrontendMessage.Query;
import dev.neki.pgwire.FrontendMessage.Sync;
import dev.neki.pgwire.FrontendMessage.Target;
import dev.neki.pgwire.Values;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Sequences of messages that poolers and routers tend to get wrong. */
final class Scenarios {
    private static final String POINT = "SELECT name, created_at FROM customers WHERE id = $1";
    private static final String SCAN = "SELECT id, name FROM customers ORDER BY id";
    private static final String JOIN =
            "SELECT o.id, c.name, o.total FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.id < $1 ORDER BY 1";
    private static final String ADD = "INSERT INTO customers VALUES ($1, 'n', 'e', 'SE', '2026-01-01')";
    private static final String COUNT = "SELECT count(*) FROM customers";
    private static final String COPY = "COPY order_items (order_id, line) FROM STDIN";
    private static final String LINES =
            IntStream.range(1, 5000).mapToObj(order -> order + "\t50\n").collect(Collectors.joining());

    private Scenarios() {}

    static List<Scenario> statements() {
        return List.of(
                new Scenario(
                        "empty statements",
                        client -> client.query("")
                                .query(" ; -- nothing")
                                .parse("", "-- x")
                                .describeStatement("")
                                .run("")
                                .sync()),
                new Scenario(
                        "several statements",
                        client -> client.query("SELECT 1; " + COUNT + "; " + SCAN)
                                .parse("", "SELECT 1; SELECT 2")
                                .sync()),
                new Scenario(
                        "inferred types",
                        client -> client.parse("", JOIN)
                                .describeStatement("")
                                .parse("", ADD)
                                .describeStatement("")
                                .sync()),
                new Scenario(
                        "a described BEGIN",
                        client -> client.parse("", "BEGIN")
                                .describeStatement("")
                                .bind("", "", Formats.TEXT)
                                .describePortal("")
                                .execute("", 0)
                                .sync()
                                .once("ROLLBACK")
                                .sync()),
                new Scenario(
                        "error positions",
                        client -> client.parse("s", "SELECT nope FROM orders")
                                .sync()
                                .describeStatement("s")
                                .sync()
                                .query("SELECT c.name FROM customers c JOIN orders o ON o.nope = c.id")),
                new Scenario(
                        "duplicate and missing names",
                        client -> client.parse("s", POINT)
                                .parse("s", JOIN)
                                .sync()
                                .run("t", 1)
                                .sync()
                                .add(new Close(Target.STATEMENT, "t"))
                                .add(new Close(Target.PORTAL, "p"))
                                .execute("p", 0)
                                .sync()),
                new Scenario(
                        "a name used again",
                        client -> client.parse("s", POINT)
                                .run("s", 1)
                                .add(new Close(Target.STATEMENT, "s"))
                                .parse("s", JOIN)
                                .run("s", 4)
                                .sync()
                                .query("DEALLOCATE s")
                                .run("s", 1)
                                .sync()),
                new Scenario(
                        "a portal named like its statement",
                        client -> client.parse("x", POINT)
                                .bind("x", "x", Formats.TEXT, 1)
                                .add(new Close(Target.PORTAL, "x"))
                                .run("x", 2)
                                .sync()),
                new Scenario(
                        "the unnamed statement's life",
                        client -> client.parse("", POINT)
                                .sync()
                                .run("", 1)
                                .sync()
                                .run("", 2)
                                .sync()
                                .query(COUNT)
                                .run("", 6)
                                .sync()),
                new Scenario(
                        "wrong parameters",
                        client -> client.parse("", POINT)
                                .run("", 1, 2)
                                .sync()
                                .run("", "x")
                                .sync()
                                .run("", (Object) null)
                                .sync()
                                .add(binary("0001"))
                                .execute("", 0)
                                .sync()
                                .query(COUNT)),
                new Scenario(
                        "wrong parameters of writes",
                        client -> client.once(
                                        "INSERT INTO customers (id, name, email, country, created_at) VALUES (101, 'a', 'a', 'SE', now()), ($1, 'b', 'b', 'SE', now())",
                                        "x")
                                .sync()
                                .once(
                                        "UPDATE customers SET id = id + 100 WHERE id = $1 AND name = $2::int::text",
                                        99,
                                        "x")
                                .sync()
                                .parse("", "UPDATE customers SET name = $1::jsonb WHERE id = 1")
                                .bind("", "", Formats.TEXT, "{")
                                .sync()),
                new Scenario(
                        "an update of the settings",
                        client -> client.query(
                                        "UPDATE pg_settings s SET setting = 999 WHERE s.name = 'work_mem'; UPDATE pg_settings SET setting = '' WHERE false")
                                .once("UPDATE pg_settings SET setting = '998' WHERE name = 'work_mem'")
                                .sync()
                                .query("SHOW work_mem")),
                new Scenario(
                        "binary keys",
                        client -> client.parse("", POINT, 21)
                                .add(binary("0020"))
                                .execute("", 0)
                                .parse("", POINT, 701)
                                .add(binary("4040000000000000"))
                                .execute("", 0)
                                .parse("", POINT, 1700)
                                .add(binary("00010000000000020020"))
                                .execute("", 0)
                                .sync()),
                new Scenario(
                        "a failed Parse is forgotten",
                        client -> client.once("TABLE latecomer")
                                .sync()
                                .query("CREATE TABLE latecomer ()")
                                .once("TABLE latecomer")
                                .sync()
                                .query("DROP TABLE latecomer")),
                new Scenario(
                        "a table dropped under a statement",
                        client -> client.query("CREATE TABLE brief ()")
                                .parse("s", "TABLE brief")
                                .run("s")
                                .sync()
                                .query("DROP TABLE brief")
                                .run("s")
                                .sync()
                                .asAnother(other -> other.query("SELECT 1"))),
                new Scenario("a result type that changes", client -> {
                    String all = "SELECT * FROM customers WHERE id = 1";
                    client.parse("s", all).run("s").sync().query("ALTER TABLE customers ADD extra int");
                    client.asAnother(other -> other.parse("s", all).run("s").sync())
                            .run("s")
                            .sync();
                    client.query("ALTER TABLE customers DROP extra");
                }));
    }

    static List<Scenario> pipelines() {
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

    static List<Scenario> copies() {
        return List.of(
                new Scenario(
                        "Sync is ignored during COPY",
                        client -> client.once(COPY)
                                .add(Sync.INSTANCE)
                                .await(CopyInResponse.class)
                                .copyData("1\t50\n2\t")
                                .flush()
                                .copyData("50\n")
                                .add(CopyDone.INSTANCE)
                                .sync()
                                .query(COUNT)),
                new Scenario(
                        "COPY sent without waiting",
                        client -> client.add(new Query(COPY))
                                .copyData(LINES)
                                .add(CopyDone.INSTANCE)
                                .query(COUNT)),
                new Scenario(
                        "CopyFail",
                        client -> client.add(new Query(COPY))
                                .await(CopyInResponse.class)
                                .copyData(LINES)
                                .add(new CopyFail("stop"))
                                .await(ReadyForQuery.class)),
                new Scenario(
                        "data after a failed COPY",
                        client -> client.query("BEGIN")
                                .add(new Query(COPY))
                                .await(CopyInResponse.class)
                                .copyData("1\t50\n1\t50\n")
                                .copyData(LINES)
                                .copyData(LINES)
                                .add(CopyDone.INSTANCE)
                                .await(ReadyForQuery.class)
                                .query("ROLLBACK")),
                new Scenario(
                        "stray COPY messages",
                        client -> client.copyData("1\n")
                                .add(CopyDone.INSTANCE)
                                .add(new CopyFail("late"))
                                .query(COUNT)));
    }

    static List<Scenario> sessions() {
        return List.of(
                new Scenario(
                        "a role does not outlive its client",
                        client -> client.asAnother(
                                        other -> other.query("SELECT pg_advisory_lock(1); SET ROLE pg_monitor"))
                                .asAnother(other ->
                                        other.query("SELECT pg_advisory_lock(1); SET SESSION AUTHORIZATION pg_monitor"))
                                .query("SELECT DISTINCT current_user, session_user FROM customers")),
                new Scenario(
                        "RESET ROLE reaches the shards",
                        client -> client.query("BEGIN; SET LOCAL ROLE pg_read_all_data")
                                .query("SELECT DISTINCT current_user FROM customers")
                                .query("RESET ROLE")
                                .query("SELECT DISTINCT current_user FROM customers")
                                .query("COMMIT")),
                new Scenario(
                        "a search path stays with its client",
                        client -> client.query("SET search_path = nowhere")
                                .asAnother(other -> other.query(COUNT))
                                .query(COUNT)
                                .query("RESET search_path")
                                .query(COUNT)),
                new Scenario(
                        "a policy sees the tenant and the time zone on a shard that joins late",
                        client -> client.query(
                                        "ALTER TABLE customers ENABLE ROW LEVEL SECURITY; CREATE POLICY tenant ON customers USING (id % 7 = current_setting('app.tenant')::int)")
                                .query("BEGIN")
                                .once(POINT, 1)
                                .sync()
                                .query(
                                        "SET LOCAL app.tenant = 3; SET LOCAL TimeZone = 'Asia/Tokyo'; SET LOCAL ROLE pg_read_all_data")
                                .query("SELECT id, created_at FROM customers ORDER BY id")
                                .query("COMMIT")
                                .query(
                                        "DROP POLICY tenant ON customers; ALTER TABLE customers DISABLE ROW LEVEL SECURITY")),
                new Scenario(
                        "a local setting reaches a shard that joins late",
                        client -> client.query("BEGIN")
                                .once(POINT, 1)
                                .sync()
                                .query("SET LOCAL app.tenant = '7'")
                                .query("SELECT DISTINCT current_setting('app.tenant') FROM customers")
                                .query("COMMIT")
                                .query(
                                        "SELECT DISTINCT coalesce(current_setting('app.tenant', true), '') FROM customers")));
    }

    static List<Scenario> cursors() {
        return List.of(
                cursor("a cursor of the router's is a portal", SCAN),
                cursor("a cursor of a shard's is a portal", "SELECT n, n::text FROM generate_series(1, 30) n"),
                new Scenario("function calls", client -> {
                    int int4pl = 177;
                    int int4div = 154;
                    for (FunctionCall call : List.of(
                            new FunctionCall(int4pl, Formats.TEXT, Values.ofText("1", "2"), false),
                            new FunctionCall(int4pl, Formats.TEXT, Values.ofText("1", null), true),
                            new FunctionCall(int4pl, Formats.TEXT, Values.ofText("1"), false),
                            new FunctionCall(int4div, Formats.TEXT, Values.ofText("1", "0"), false),
                            new FunctionCall(1, Formats.TEXT, Values.NONE, false))) {
                        client.add(call).await(ReadyForQuery.class);
                    }
                }));
    }

    private static Scenario cursor(String name, String query) {
        return new Scenario(
                name,
                client -> client.query("BEGIN")
                        .once("DECLARE c CURSOR FOR " + query)
                        .describePortal("c")
                        .parse("", "FETCH 2 FROM c")
                        .bind("", "", Formats.BINARY)
                        .describePortal("")
                        .execute("", 0)
                        .sync()
                        .query("FETCH 2 FROM c")
                        .execute("c", 2)
                        .sync()
                        .query("FETCH 1 FROM c")
                        .execute("c", 0)
                        .add(new Close(Target.PORTAL, "c"))
                        .sync()
                        .query("FETCH 1 FROM c")
                        .query("ROLLBACK"));
    }

    private static Bind binary(String hex) {
        return new Bind("", "", Formats.BINARY, Values.of(List.of(HexFormat.of().parseHex(hex))), Formats.TEXT);
    }
}
