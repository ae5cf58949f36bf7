package dev.neki.conformance.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A router with a heap of 256 MB, over a million customers and ten million orders. */
@Tag("long")
class SmallHeapTest {
    private static final String FROM = " FROM customers c JOIN orders o ON o.customer_id = c.id";
    private static final String RECENT = FROM + " WHERE o.created_at >= '2026-09-01'";

    /** With a modulo index each shard can make its own rows. */
    private static final String TOPOLOGY = """
    {"authoritative_shard_group": "first",
     "shard_indexes": {"by_id": {"type": "modulo", "columns": ["id"], "index_params": {"modulus": 4}}},
     "shard_groups": [
       {"uid": "first", "key_ranges": [{"shard_uid": "shard1"}]},
       {"uid": "all", "default_shard_index": "by_id", "key_ranges": [
         {"shard_uid": "shard1", "end": "01"}, {"shard_uid": "shard2", "start": "01", "end": "02"},
         {"shard_uid": "shard3", "start": "02", "end": "03"}, {"shard_uid": "shard4", "start": "03"}]}],
     "databases": {"postgres": {"schemas": {"public": {"default_shard_group": "all"}, "tenth": {"default_shard_group": "all"}}}}}
    """;

    @TempDir
    static Path temporary;

    private static Neki neki;
    private static WireClient client;

    @BeforeAll
    static void start() throws IOException {
        Path topology = Files.writeString(temporary.resolve("topology.json"), TOPOLOGY);
        neki = Neki.up(
                List.of("-Xmx256m", "-XX:TieredStopAtLevel=4"),
                temporary.resolve("data"),
                "secret",
                "--topology",
                topology.toString(),
                "--set",
                "fsync=off");
        client = WireClient.connect(neki.router());
        client.query("CREATE SCHEMA tenth").orThrow();
        load("public", 1_000_000);
        load("tenth", 100_000);
        client.query("ANALYZE").orThrow();
    }

    /** A test that gives up on a reply must not leave it for the next. */
    @BeforeEach
    void reconnect() {
        client.close();
        client = WireClient.connect(neki.router());
    }

    private static void load(String schema, int customers) {
        client.query("CREATE UNLOGGED TABLE " + schema + ".customers (id bigint, name text)")
                .orThrow();
        client.query("CREATE UNLOGGED TABLE " + schema
                        + ".orders (id bigint, customer_id bigint, total numeric(12, 2), created_at timestamptz)")
                .orThrow();
        for (int shard = 0; shard < 4; shard++) {
            SharedPostgres.execute(neki.printed().get("shard" + (shard + 1)), """
        INSERT INTO %1$s.customers SELECT n, 'Name ' || n FROM (SELECT generate_series(%2$d::bigint, %3$d - 1, 4) n) s;
        INSERT INTO %1$s.orders SELECT n, n * 7919 %% %3$d, n %% 200, make_date(2026, (n %% 12)::int + 1, 9)
        FROM (SELECT generate_series(%2$d::bigint, 10 * %3$d - 1, 4) n) s""".formatted(schema, shard, customers));
        }
    }

    @AfterAll
    static void stop() {
        client.close();
        neki.close();
    }

    @Test
    void theExampleJoinSpillsAndCompletes() {
        assertThat(analyze("SELECT c.name, o.total, o.created_at" + RECENT))
                .contains("rows=3333332 loops", "Spilled Bytes");
        assertThat(analyze("SELECT c.name, avg(o.total)" + RECENT + " GROUP BY c.id, c.name"))
                .contains("rows=1000000 loops", "Spilled Bytes");
    }

    /** Prints the processor time of the router and the shards, for a tenth of the rows and for all. */
    @Test
    void theExampleJoinScales() {
        String join = "SELECT c.name, o.total, o.created_at" + RECENT;
        for (int round = 0; round < 3; round++) {
            client.query("SET search_path = tenth").orThrow();
            Duration start = processorTime();
            for (int run = 0; run < 5; run++) {
                client.send(new FrontendMessage.Query(join));
                assertThat(countRows()).isEqualTo(333_332);
            }
            Duration tenth = processorTime().minus(start).dividedBy(5);
            client.query("RESET search_path").orThrow();
            start = processorTime();
            client.send(new FrontendMessage.Query(join));
            assertThat(countRows()).isEqualTo(3_333_332);
            System.out.printf(
                    "a tenth: %d ms, all: %d ms%n",
                    tenth.toMillis(), processorTime().minus(start).toMillis());
        }
    }

    private static Duration processorTime() {
        return Stream.concat(
                        Stream.of(neki.process().toHandle()), neki.process().descendants())
                .flatMap(process -> process.info().totalCpuDuration().stream())
                .reduce(Duration.ZERO, Duration::plus);
    }

    private static long countRows() {
        long rows = 0;
        for (BackendMessage message = client.read();
                !(message instanceof BackendMessage.ReadyForQuery);
                message = client.read()) {
            rows += message instanceof BackendMessage.DataRow ? 1 : 0;
        }
        return rows;
    }

    @Test
    void aRowThatTheHeapCannotHoldFailsItsStatementAlone() {
        assertThat(client.query("SELECT repeat('x', 200000000) FROM customers WHERE name = 'Name 1'")
                        .error()
                        .sqlState())
                .isEqualTo("53200");
        assertThat(first("SELECT count(*) FROM customers")).isEqualTo("1000000");
    }

    @Test
    void aSortAndADistinctCountSpill() {
        assertThat(first("SELECT o.id" + FROM + " ORDER BY o.id + c.id - c.id DESC OFFSET 9999998"))
                .isEqualTo("1");
        assertThat(first("SELECT count(DISTINCT o.id + c.id - c.id)" + FROM)).isEqualTo("10000000");
    }

    @Test
    void rowsWaitOnTheShardsWhileTheClientDoesNotRead() throws InterruptedException {
        client.send(new FrontendMessage.Query(
                "SELECT o.id, c.name || '" + "x".repeat(400) + "'" + FROM + " WHERE c.id % 10 = 0"));
        Thread.sleep(Duration.ofSeconds(15));
        assertThat(countRows()).isEqualTo(1_000_000);
    }

    @Test
    void aTimeoutStopsAJoinThatWaitsForNoShard() {
        client.query("SET statement_timeout = '3s'").orThrow();
        Reply endless = client.query("SELECT count(*) FROM customers a, customers b WHERE a.id + b.id < 0");
        client.query("RESET statement_timeout").orThrow();
        assertThat(endless.error()).extracting(Diagnostic::sqlState).isEqualTo("57014");
    }

    @Test
    void aWindowHasNoLimitOnItsRows() {
        assertThat(first("SELECT max(place) FROM (SELECT rank() OVER (ORDER BY id) AS place FROM orders) ranked"))
                .isEqualTo("10000000");
        assertThat(
                        first(
                                "SELECT count(*) FROM (SELECT lead(id) OVER (PARTITION BY id % 1000 ORDER BY id) - id AS gap FROM orders) gaps WHERE gap = 1000"))
                .isEqualTo("9999000");
        assertThat(first("SELECT max(part) FROM (SELECT ntile(7) OVER (ORDER BY id) AS part FROM orders) parts"))
                .isEqualTo("7");
    }

    @Test
    void whatPostgresFinishesByKeyHasNoLimitOnItsRows() {
        assertThat(
                        first(
                                "SELECT sum(json_array_length(ids)) FROM (SELECT json_agg(id) AS ids FROM orders GROUP BY customer_id) lists"))
                .isEqualTo("10000000");
    }

    @Test
    void whatPostgresFinishesAtOnceMayBeMoreThanTheRouterHolds() {
        assertThat(
                        first(
                                "SELECT max(near) FROM (SELECT count(*) OVER (ORDER BY id RANGE 6 PRECEDING) AS near FROM orders) counts"))
                .isEqualTo("7");
        assertThat(first("SELECT json_array_length(json_agg(o)) FROM orders o WHERE id < 2000000"))
                .isEqualTo("2000000");
        assertThat(first("SELECT json_agg(id ORDER BY id) FROM orders WHERE id < 2000000"))
                .startsWith("[0, 1, ")
                .endsWith(", 1999999]");
    }

    @Test
    void aJoinThatPostgresFinishesStopsAtItsBudget() {
        assertThat(client.query(
                                "SELECT count(*) FROM orders o FULL JOIN customers c ON to_jsonb(c.id) = to_jsonb(o.id)")
                        .error())
                .extracting(Diagnostic::sqlState)
                .isEqualTo("53400");
    }

    private static String analyze(String sql) {
        return client.query("EXPLAIN ANALYZE " + sql).orThrow().rows().stream()
                .map(row -> row.text(0))
                .collect(Collectors.joining("\n"));
    }

    private static String first(String sql) {
        return Sql.value(client, sql);
    }
}
