package dev.neki.conformance.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Reply;
import dev.neki.eval.BigEndian;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.Values;
import java.util.HashSet;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OperatorTreesTest {
    /** Each both uses and returns values whose text depends on a setting. */
    private static final List<String> SENSITIVE = List.of(
            "SELECT created_at, created_at, id FROM orders ORDER BY created_at, id LIMIT 40",
            "SELECT at, day, took, id FROM events ORDER BY took, at, day, id",
            "SELECT min(created_at), max(created_at), max(created_at) - min(created_at) FROM orders",
            "SELECT kind, sum(took), avg(took), max(day), max(day) + 1, min(at) + interval '1 mon' FROM events GROUP BY kind",
            "SELECT day, took, count(*) FROM events GROUP BY 1, 2",
            "SELECT DISTINCT discount / 3 FROM order_items ORDER BY 1",
            "SELECT max(discount / 3), sum(discount) / 7, avg(discount) FROM order_items",
            "SELECT greatest(c.created_at, o.created_at), coalesce(o.created_at, c.created_at) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id",
            "SELECT created_at FROM orders UNION SELECT max(created_at) FROM customers UNION ALL SELECT timestamptz '1880-01-01 00:00+00'",
            "SELECT created_at FROM orders EXCEPT SELECT created_at FROM customers ORDER BY 1",
            "SELECT ARRAY[created_at], id FROM orders ORDER BY 1, 2 LIMIT 9",
            "SELECT convert_to(name, 'UTF8') AS bytes, count(*) FROM customers GROUP BY 1 ORDER BY 1",
            "SELECT id, lead(created_at) OVER (ORDER BY id), lead(ARRAY[total::float8 / 3]) OVER (ORDER BY id) FROM orders",
            "SELECT id, lead(ARRAY[took]) OVER (ORDER BY id), lead(ARRAY[at]) OVER (ORDER BY id) FROM events",
            // With an offset that is no literal, Postgres computes these.
            "SELECT id, lead(created_at, id::int % 2) OVER w, lead(ARRAY[total::float8 / 3]) OVER w FROM orders WINDOW w AS (ORDER BY id)",
            "SELECT id, lead(ARRAY[took], id::int % 2) OVER w, lead(ARRAY[at]) OVER w FROM events WINDOW w AS (ORDER BY id)",
            "SELECT size, size, tags, tags, attrs, attrs, o.id FROM products p JOIN orders o ON o.customer_id = p.id",
            "SELECT o.id, c.id FROM orders o JOIN customers c ON o.created_at = c.created_at + interval '1 day'",
            "SELECT max(at) > '2026-09-09', max(took) < '-1 day 2 hours', max(day) > '02/10/2026' FROM events",
            "SELECT id FROM orders WHERE created_at = (SELECT max(created_at) FROM orders)");

    private static Twins twins;

    @BeforeAll
    static void load() {
        twins = new Twins();
    }

    @AfterAll
    static void disconnect() {
        twins.close();
    }

    @AfterEach
    void reset() {
        twins.execute(
                "ROLLBACK",
                "RESET TimeZone",
                "RESET DateStyle",
                "RESET IntervalStyle",
                "RESET extra_float_digits",
                "RESET bytea_output");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET TimeZone = 'UTC'",
                "SET TimeZone = 'America/St_Johns'; SET bytea_output = escape",
                "SET TIME ZONE -3.5; SET extra_float_digits = -2; SET IntervalStyle = sql_standard",
                "SET TimeZone = 'Asia/Kolkata'; SET DateStyle = 'SQL, DMY'; SET IntervalStyle = iso_8601",
                "BEGIN; SET TimeZone = 'CET-1CEST,M3.5.0,M10.5.0/3'; SET DateStyle = German; SET IntervalStyle = postgres_verbose"
            })
    void everyFormatMatchesUnder(String settings) {
        twins.execute(settings);
        assertThat(SENSITIVE.stream().flatMap(sql -> twins.differences(sql).stream()))
                .isEmpty();
    }

    @Test
    void parametersThatOnlyPostgresCanReadAreSentToIt() {
        twins.execute("SET TimeZone = 'Europe/Stockholm'");
        String sql =
                "SELECT status, max(created_at) > $1, $2::interval + (max(created_at) - min(created_at)) FROM orders GROUP BY 1";
        assertThat(twins.differences(sql, "October 28, 2026 9:00 pm", "P1DT2.5H"))
                .isEmpty();
        assertThat(twins.differences(sql, "no such day", null)).isEmpty();
        assertThat(twins.differences("SELECT id FROM orders ORDER BY id LIMIT $1", "many"))
                .isEmpty();
    }

    @Test
    void binaryValuesNameUserTypesByTheOidsThatClientsKnow() {
        String oid = twins.router
                .query("SELECT 'size'::regtype::oid")
                .rows()
                .getFirst()
                .text(0);
        String sql =
                "SELECT ARRAY[p.size], ROW(p.id, ARRAY[p.size]) FROM products p JOIN orders o ON o.customer_id = p.id WHERE size IS NOT NULL";
        List<Values> rows = Twins.run(twins.router, sql, new String[0], Formats.BINARY)
                .orThrow()
                .rows();
        assertThat(rows).hasSizeGreaterThan(50).allSatisfy(row -> {
            assertThat(BigEndian.getInt(row.array(), row.offset(0) + 8)).hasToString(oid);
            assertThat(BigEndian.getInt(row.array(), row.offset(1) + 32)).hasToString(oid);
        });
    }

    @Test
    void binaryNamesOfObjectsAreTheOidsThatClientsKnow() {
        String oid = twins.router
                .query("SELECT 'orders'::regclass::oid")
                .rows()
                .getFirst()
                .text(0);
        List<Values> rows = Twins.run(
                        twins.router,
                        "SELECT tableoid::regclass, ARRAY[tableoid::regclass] FROM orders",
                        new String[0],
                        Formats.BINARY)
                .orThrow()
                .rows();
        assertThat(rows).hasSizeGreaterThan(50).allSatisfy(row -> {
            assertThat(BigEndian.getInt(row.array(), row.offset(0))).hasToString(oid);
            assertThat(BigEndian.getInt(row.array(), row.offset(1) + 24)).hasToString(oid);
        });
    }

    @Test
    void textThatWouldLoseDigitsIsRefused() {
        String sql = "SELECT id, lead(p, id::int % 2) OVER (ORDER BY id) FROM products p";
        assertThat(twins.router.query(sql).error()).isNull();
        twins.execute("SET extra_float_digits = 0");
        assertThat(twins.router.query(sql).error())
                .extracting(Diagnostic::sqlState)
                .isEqualTo("0A000");
    }

    @Test
    void otherStatementsRunWhileAJoinIsSuspended() {
        String wide =
                "SELECT o.id, repeat(o.status, 10000), c.name FROM orders o JOIN customers c ON c.id = o.customer_id";
        twins.execute("BEGIN", "DECLARE wide CURSOR FOR " + wide + " ORDER BY o.id");
        for (String sql : List.of(
                "FETCH 3 wide",
                "SELECT count(*) FROM orders",
                "FETCH 100 wide",
                wide,
                "MOVE 150 wide",
                "FETCH ALL wide")) {
            Reply ours = twins.router.query(sql).orThrow();
            Reply theirs = twins.postgres.query(sql).orThrow();
            assertThat(ours.tags()).isEqualTo(theirs.tags());
            assertThat(new HashSet<>(ours.rows())).isEqualTo(new HashSet<>(theirs.rows()));
        }
    }

    @Test
    void aLateLookupSharesTheSnapshotOfItsStatement() {
        String sql = "SELECT c.name FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = 17";
        Reply before = twins.postgres.query(sql).orThrow();
        twins.router
                .query("BEGIN; SET LOCAL __neki.force_plan = batched; DECLARE names CURSOR FOR " + sql)
                .orThrow();
        SharedPostgres.execute(SharedCluster.BY_ID.router(), "UPDATE customers SET name = name || '!'");
        Reply fetched = twins.router.query("FETCH ALL FROM names");
        twins.router.query("COMMIT; UPDATE customers SET name = left(name, -1)").orThrow();
        assertThat(fetched.orThrow().rows().getFirst().text(0))
                .isEqualTo(before.rows().getFirst().text(0));
    }

    @Test
    void anErrorInTheRouterLeavesTheSessionUsable() {
        String failing = "SELECT c.id / (o.id - c.id - 100) FROM orders o JOIN customers c ON o.id > c.id";
        assertThat(twins.differences(failing)).isEmpty();
        twins.execute("BEGIN", "SAVEPOINT before");
        assertThat(twins.differences(failing)).isEmpty();
        twins.execute("ROLLBACK TO before");
        assertThat(twins.differences("SELECT count(*) FROM orders o JOIN customers c ON o.id > c.id"))
                .isEmpty();
    }
}
