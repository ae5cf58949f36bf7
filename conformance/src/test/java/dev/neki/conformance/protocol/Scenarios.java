package dev.neki.conformance.protocol;

import dev.neki.pgwire.BackendMessage.CopyInResponse;
import dev.neki.pgwire.BackendMessage.ReadyForQuery;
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
    static final String POINT = "SELECT name, created_at FROM customers WHERE id = $1";
    static final String SCAN = "SELECT id, name FROM customers ORDER BY id";
    static final String JOIN =
            "SELECT o.id, c.name, o.total FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.id < $1 ORDER BY 1";
    static final String ADD = "INSERT INTO customers VALUES ($1, 'n', 'e', 'SE', '2026-01-01')";
    static final String COUNT = "SELECT count(*) FROM customers";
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
