package dev.neki.conformance.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.LONG;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** If one Postgres answers a query from a few index probes, few rows move between the router and its shards. */
class RowsMovedTest {
    /** Each shard may give as many rows as Postgres reads in all, and batches overshoot. */
    private static final int MOVED_FOR_EACH_READ = 12;

    private static final int ALWAYS_ALLOWED = 300;

    private static final Pattern SCAN =
            Pattern.compile("Scan .*on (?:authors|posts|replies).*actual rows=([\\d.]+) loops=(\\d+)");
    private static final Pattern ACTUAL = Pattern.compile("rows=(\\d+) loops=");
    private static final Pattern REMOVED = Pattern.compile("Rows Removed by Filter: (\\d+)");

    private static Endpoint postgres;
    private static Endpoint router;

    @BeforeAll
    static void load() {
        postgres = SharedPostgres.freshDatabase(RandomPage.SCHEMA.stream()
                .filter(sql -> !sql.contains("__neki"))
                .toArray(String[]::new));
        router = SharedCluster.BY_ID.freshDatabase(RandomPage.SCHEMA.toArray(String[]::new));
    }

    @Test
    void generatedPagesAreRightAndMoveFewRows() {
        Dice dice = new Dice(Long.getLong("neki.seed", 1));
        List<String> problems = new ArrayList<>();
        try (WireClient expected = WireClient.connect(postgres);
                WireClient actual = WireClient.connect(router)) {
            expected.query("SET jit = off; SET max_parallel_workers_per_gather = 0")
                    .orThrow();
            for (int count = Integer.getInteger("neki.queries", 60); count > 0; count--) {
                String sql = new RandomPage(dice).statement();
                List<WireClient> enclosed = dice.oneIn(2) ? List.of(expected, actual) : List.of();
                enclosed.forEach(client -> client.query("BEGIN; SELECT 1").orThrow());
                Outcome outcome = Comparison.of(
                        sql, actual.query(sql), expected.query(sql).orThrow());
                if (outcome.equals(Outcome.SAME)) {
                    long read = rowsRead(expected, sql);
                    long moved = rowsMoved(actual, sql);
                    if (moved > ALWAYS_ALLOWED + MOVED_FOR_EACH_READ * read) {
                        problems.add("%d rows moved where Postgres reads %d: %s".formatted(moved, read, sql));
                    }
                } else {
                    problems.add(outcome.toString());
                }
                enclosed.forEach(client -> client.query("ROLLBACK").orThrow());
            }
        }
        assertThat(problems).isEmpty();
    }

    /** These take many batches, or have far more rows than a guess about their filters. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id, (SELECT slug FROM posts WHERE author = r.author / 50 ORDER BY at LIMIT 1) FROM replies r ORDER BY id",
                "SELECT p.id, r.id FROM posts p, LATERAL (SELECT id FROM replies WHERE post = p.id % 999 ORDER BY id LIMIT 2) r ORDER BY 1, 2",
                "SELECT p.id FROM posts p JOIN authors a ON a.id = p.author WHERE a.name LIKE '%5999' ORDER BY p.at LIMIT 5",
                "SELECT a.name FROM authors a JOIN posts p ON p.author = a.id WHERE p.id % 2 = 0 ORDER BY a.name DESC LIMIT 3000",
                "SELECT id, sum(post) OVER (ORDER BY id / 20000), ntile(2) OVER (PARTITION BY post ORDER BY id) FROM replies ORDER BY id",
                "SELECT id, sum(post) OVER (ORDER BY id / 20000) FROM replies ORDER BY id",
                "SELECT id, lead(body, 9000) OVER w, avg(post) OVER (w ROWS 3 PRECEDING), first_value(body) OVER w, cume_dist() OVER w FROM replies WINDOW w AS (ORDER BY id)",
                "SELECT md5(json_agg(r ORDER BY id)::text), percentile_disc(0.9) WITHIN GROUP (ORDER BY author) FROM replies r",
                "SELECT id, count(*) OVER (ORDER BY post RANGE 6 PRECEDING), body FROM replies ORDER BY id",
                "SELECT post / 100, json_agg(body ORDER BY id) FROM replies GROUP BY 1",
                "SELECT p.id, r.id FROM posts p LEFT JOIN replies r ON r.post = p.id / 200 AND r.post < 80 AND r.body ~ right(p.slug, 1)",
                "SELECT count(a.name) FROM replies r JOIN authors a ON a.id = r.author WHERE r.body LIKE 'r%' AND r.id > 0 AND r.post >= 0",
                "SELECT count(*), sum(r.id) FROM posts p JOIN replies r ON r.post = p.id WHERE p.id > 0 AND p.at > '2000-01-01'"
            })
    void largeInputsGiveTheSameWithAndWithoutMemory(String sql) {
        try (WireClient expected = WireClient.connect(postgres);
                WireClient actual = WireClient.connect(router)) {
            assertThat(Comparison.of(sql, actual.query(sql), expected.query(sql)))
                    .isEqualTo(Outcome.SAME);
            List.of(expected, actual)
                    .forEach(client -> client.query("BEGIN; SET LOCAL __neki.force_plan = spill")
                            .orThrow());
            assertThat(Comparison.of(sql, actual.query(sql), expected.query(sql)))
                    .isEqualTo(Outcome.SAME);
        }
    }

    /** No estimate could tell that the first few of these match almost no row, and the others almost every one. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT p.id FROM posts p JOIN authors a ON a.id = p.author WHERE a.name LIKE '%5999' ORDER BY p.at LIMIT 5",
                "SELECT id FROM replies r WHERE EXISTS (SELECT FROM posts WHERE id = r.post AND slug ~ ' 777$') ORDER BY id LIMIT 5",
                "SELECT max(r.id) FROM replies r JOIN authors a ON a.id = r.author WHERE a.joined < '1990-01-02'",
                "SELECT r.id FROM replies r LEFT JOIN posts p ON p.id = r.post WHERE coalesce(p.id, r.id) * 0 = 0 ORDER BY r.id LIMIT 5"
            })
    void aWrongEstimateCostsAPartOfTheTable(String sql) {
        try (WireClient expected = WireClient.connect(postgres);
                WireClient actual = WireClient.connect(router)) {
            Set<Long> moved = new HashSet<>();
            for (String start : List.of("SELECT 1", "BEGIN; SELECT 1")) {
                List.of(expected, actual).forEach(client -> client.query(start).orThrow());
                assertThat(Comparison.of(sql, actual.query(sql), expected.query(sql)))
                        .isEqualTo(Outcome.SAME);
                moved.add(rowsMoved(actual, sql));
            }
            assertThat(moved).singleElement(LONG).isLessThan(6000);
        }
    }

    @Test
    void aStatementMayHaveManySubqueries() {
        String sql = IntStream.range(0, 50)
                .mapToObj(id -> "(SELECT count(*) FROM posts WHERE author = " + id + ")")
                .collect(Collectors.joining(", ", "SELECT ", ""));
        try (WireClient expected = WireClient.connect(postgres);
                WireClient actual = WireClient.connect(router)) {
            assertThat(Comparison.of(sql, actual.query(sql), expected.query(sql)))
                    .isEqualTo(Outcome.SAME);
        }
    }

    @Test
    void laterBatchesInATransactionReadTheStatementsSnapshot() {
        assertThat(readWhileOthersWrite(router)).isEqualTo(readWhileOthersWrite(postgres));
    }

    /** Neither another session's commit nor the transaction's own later write shows in a cursor that is already open. */
    private static List<String> readWhileOthersWrite(Endpoint server) {
        try (WireClient reader = WireClient.connect(server);
                WireClient writer = WireClient.connect(server)) {
            reader.query(
                            "BEGIN; DECLARE page CURSOR FOR SELECT (SELECT body FROM replies WHERE post = p.id ORDER BY id LIMIT 1)"
                                    + " FROM posts p WHERE id < 9000 ORDER BY id; FETCH 1 FROM page")
                    .orThrow();
            writer.query("UPDATE replies SET body = body || '!' WHERE post = 8990")
                    .orThrow();
            reader.query("UPDATE replies SET body = 'mine' WHERE post = 8991; MOVE 8980 FROM page")
                    .orThrow();
            return Sql.column(reader, "FETCH ALL FROM page");
        }
    }

    private static long rowsRead(WireClient postgres, String sql) {
        double rows = 0;
        long loops = 0;
        for (String line : Sql.column(postgres, "EXPLAIN (ANALYZE, TIMING OFF) " + sql)) {
            Matcher scan = SCAN.matcher(line);
            Matcher removed = REMOVED.matcher(line);
            if (scan.find()) {
                loops = Long.parseLong(scan.group(2));
                rows += Math.max(1, Double.parseDouble(scan.group(1))) * loops;
            } else if (removed.find()) {
                rows += Long.parseLong(removed.group(1)) * loops;
            }
        }
        return Math.round(rows);
    }

    /** Counts the rows of the operators that make requests. */
    private static long rowsMoved(WireClient router, String sql) {
        long moved = 0;
        long latest = 0;
        for (String line : Sql.column(router, "EXPLAIN (ANALYZE) " + sql)) {
            Matcher actual = ACTUAL.matcher(line);
            if (actual.find()) {
                latest = Long.parseLong(actual.group(1));
            } else if (line.strip().startsWith("Requests: ")) {
                moved += latest;
            }
        }
        return moved;
    }
}
