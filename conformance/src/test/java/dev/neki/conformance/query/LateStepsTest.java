package dev.neki.conformance.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The steps that wait for other rows do as much as they must, and no more. */
class LateStepsTest {
    private static Endpoint shop;

    @BeforeAll
    static void load() {
        shop = SharedCluster.BY_ID.freshShop();
    }

    /** The join gives about 25 MB, and under spill the budget is the least: 8 MB. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT count(*) FROM (%s) j WHERE repeat(name, n) <> status",
                "SELECT count(repeat(name || status, n)) FROM (%s) j",
                "SELECT count(*) FROM (SELECT repeat(name || status, n) AS long FROM (%s) j ORDER BY 1 OFFSET 0) s WHERE long <> ''"
            })
    void aRowWiseFunctionTakesAnyNumberOfRows(String query) {
        String join =
                "SELECT c.name, o.status, (o.id % 2)::int + 1 AS n FROM (SELECT id, rpad(name, 50000) AS name FROM customers OFFSET 0) c"
                        + " JOIN orders o ON o.customer_id = c.id";
        try (WireClient client = WireClient.connect(shop)) {
            String rows = Sql.value(client, "SELECT count(*) FROM (%s) j".formatted(join));
            assertThat(Long.parseLong(rows) * 50_000).isGreaterThan(8 << 20);
            Sql.value(client, "SET __neki.force_plan = spill");
            assertThat(Sql.value(client, query.formatted(join))).isEqualTo(rows);
        }
    }

    @Test
    void aJoinInATransactionReadsTheWholeTableIfItsKeysAreTooMany() {
        String join = "SELECT count(c.name) FROM generate_series(1, 110000) AS n LEFT JOIN customers c ON c.id = n";
        try (WireClient client = WireClient.connect(shop)) {
            String expected = Sql.value(client, "SELECT count(*) FROM customers WHERE id BETWEEN 1 AND 110000");
            Sql.value(client, "BEGIN; SET LOCAL __neki.force_plan = batched");
            assertThat(Sql.value(client, join)).isEqualTo(expected);
            assertThat(String.join("\n", Sql.column(client, "EXPLAIN ANALYZE " + join)))
                    .containsPattern("(?s)If the keys are many.*rows=[1-9]\\d* loops");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            customer_id = c.id AND o.id > c.id + 100 | ''                    | 1000000
            customer_id >= c.id                      | ORDER BY o.id LIMIT 1 | 4
            """)
    void aCorrelatedLockTakesOnlyRowsThatItCouldReturn(String condition, String limit, int most) {
        String lateral =
                "SELECT count(*) FROM customers c, LATERAL (SELECT o.id FROM orders o WHERE %s %s) l WHERE c.id = 2";
        try (WireClient client = WireClient.connect(shop);
                WireClient other = WireClient.connect(shop)) {
            int matching = Integer.parseInt(Sql.value(client, lateral.formatted(condition, "")));
            String returned = Sql.value(client, lateral.formatted(condition, limit));
            Sql.value(client, "BEGIN");
            assertThat(Sql.value(client, lateral.formatted(condition, limit + " FOR UPDATE")))
                    .isEqualTo(returned);
            String locked =
                    "SELECT (SELECT count(*) FROM orders) - count(*) FROM (SELECT FROM orders FOR UPDATE SKIP LOCKED) free";
            assertThat(Integer.parseInt(Sql.value(other, locked))).isPositive().isEqualTo(Math.min(matching, most));
        }
    }
}
