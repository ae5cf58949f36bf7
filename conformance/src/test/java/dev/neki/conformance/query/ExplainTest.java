package dev.neki.conformance.query;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ExplainTest {
    private static final String JOIN = "SELECT c.name, o.total FROM customers c JOIN orders o ON o.customer_id = c.id";

    private static Twins twins;

    @BeforeAll
    static void load() {
        twins = new Twins();
        twins.execute("ANALYZE");
    }

    @AfterAll
    static void disconnect() {
        twins.close();
    }

    @AfterEach
    void reset() {
        twins.execute("ROLLBACK");
    }

    @Test
    void analyzeCountsRowsRequestsAndBytes() throws JsonProcessingException {
        JsonNode plan = new ObjectMapper()
                .readTree(explain("(ANALYZE, FORMAT JSON) " + JOIN))
                .get(0)
                .get("Plan");
        assertThat(plan.get("Actual Rows").asInt())
                .isEqualTo(twins.postgres.query(JOIN).rows().size());
        assertThat(plan.get("Total Requests").asInt()).isEqualTo(8);
        assertThat(plan.findValues("Requests")).extracting(JsonNode::asInt).containsExactly(4, 4);
        assertThat(plan.findValues("Bytes Received")).hasSize(2);
    }

    @Test
    void optionsLeaveOutWhatVaries() {
        assertThat(explain("(NEKI_PLAN) " + JOIN))
                .contains("Project  (cost=", "Hash Join  (estimated rows=", "SQL: SELECT")
                .doesNotContain("actual");
        assertThat(explain("(ANALYZE, COSTS off, TIMING off, SUMMARY off, BUFFERS) " + JOIN))
                .contains("(actual rows=")
                .doesNotContain("estimated", "cost", "Time", "time");
    }

    @Test
    void programsFindTheFiguresWherePostgresHasThem() {
        String code = """
                CREATE FUNCTION figures(query text) RETURNS text LANGUAGE plpgsql AS $$
                DECLARE line text; plan json;
                BEGIN
                    EXECUTE 'EXPLAIN ANALYZE ' || query INTO line;
                    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
                    RETURN concat_ws(' ', substring(line FROM ' rows=(\\d+) width'), plan -> 0 -> 'Plan' ->> 'Plan Rows',
                        substring(line FROM 'actual time=[\\d.]+ rows=(\\d+)'), plan -> 0 -> 'Plan' ->> 'Plan Width',
                        (plan -> 0 -> 'Plan' ->> 'Total Cost')::float > 0, (plan -> 0 ->> 'Execution Time')::float > 0,
                        (plan -> 0 ->> 'Planning Time')::float > 0);
                END $$""";
        twins.execute("BEGIN", code);
        for (String query : List.of(
                "SELECT id FROM orders",
                "SELECT id FROM orders WHERE id = 7",
                "SELECT id FROM orders WHERE id < 0",
                "SELECT id FROM orders ORDER BY total",
                "SELECT count(*) FROM orders",
                "DELETE FROM orders WHERE id < 0")) {
            assertThat(twins.differences("SELECT figures('" + query + "')")).isEmpty();
        }
    }

    @Test
    void onlyAnalyzeRunsAWrite() {
        twins.execute("BEGIN");
        String moving = "UPDATE customers SET id = id + 1000 WHERE id < 3";
        assertThat(explain("(NEKI_PG_PLAN) " + moving)).contains("Postgres Plan");
        assertThat(explain("ANALYZE " + moving)).contains("Tag: UPDATE 3");
        assertThat(explain("ANALYZE DELETE FROM orders WHERE id <= 10")).contains("Tag: DELETE 10");
        assertThat(twins.router
                        .query("SELECT count(*) FROM orders")
                        .rows()
                        .getFirst()
                        .text(0))
                .isEqualTo("290");
    }

    @Test
    void shardPlansComeFromTheShardsThatWouldRun() {
        twins.execute("PREPARE one (bigint) AS SELECT * FROM customers WHERE id = $1");
        assertThat(explain("(NEKI_PG_PLAN) EXECUTE one (32)"))
                .containsOnlyOnce("Postgres Plan")
                .contains("Shard: shard3", "Scan");
        assertThat(explain("(NEKI_PG_PLAN) " + JOIN)).contains("Shard: shard1", "Shard: shard4", "Seq Scan on orders");
        assertThat(explain("(NEKI_PG_PLAN) SELECT json_agg(id) OVER (ORDER BY total) FROM orders"))
                .contains("WindowAgg");
        assertThat(explain("(NEKI_PG_PLAN) " + JOIN + " WHERE o.id = 17")).contains("on customers");
        assertThat(explain("(NEKI_PG_PLAN, GENERIC_PLAN) SELECT * FROM customers WHERE id = $1"))
                .contains("(id = $1)");
    }

    @Test
    void hasEachOfPostgresFormats() {
        assertThat(explain("(FORMAT YAML) " + JOIN))
                .startsWith("- Plan:\n    Node Type: \"")
                .contains("  - Node Type: \"Route\"");
        String xml = explain("(FORMAT XML) " + JOIN + " WHERE o.total < 5");
        assertThat(Sql.value(twins.router, "SELECT xpath_exists('//*[local-name() = \"SQL\"]', $x$" + xml + "$x$)"))
                .isEqualTo("t");
    }

    @Test
    void analyzeRunsAStatementThatChangesTheSchemaOrTheSession() {
        twins.execute(
                "BEGIN",
                "EXPLAIN ANALYZE CREATE TABLE copied AS SELECT * FROM orders",
                "EXPLAIN ANALYZE SELECT set_config('work_mem', '7MB', false) FROM orders");

        assertThat(twins.differences("SELECT count(*), current_setting('work_mem') FROM copied"))
                .isEmpty();
        twins.execute("ROLLBACK");
    }

    @Test
    void badOptionsAndMissingRightsFailAsInPostgres() {
        for (String options :
                List.of("(nonsense)", "(FORMAT nonsense)", "(ANALYZE maybe)", "(TIMING)", "(ANALYZE, GENERIC_PLAN)")) {
            assertThat(twins.differences("EXPLAIN " + options + " " + JOIN)).isEmpty();
        }
        assertThat(error("(NEKI_PLAN maybe) " + JOIN)).isEqualTo("42601");
        twins.execute("GRANT USAGE ON SCHEMA public TO pg_monitor");
        twins.execute("BEGIN", "SET LOCAL ROLE pg_monitor");
        assertThat(error(JOIN)).isEqualTo("42501");
    }

    @Test
    void oneShardAnswersAsPostgresUnlessTheRoutersPlanIsAskedFor() {
        try (WireClient client = WireClient.connect(SharedCluster.ONE_SHARD.freshShop())) {
            assertThat(text(client.query("EXPLAIN (ANALYZE, FORMAT YAML) " + JOIN)))
                    .contains("Relation Name: \"orders\"");
            assertThat(text(client.query("EXPLAIN CREATE TABLE copied AS " + JOIN)))
                    .contains("Seq Scan on orders");
            assertThat(text(client.query("EXPLAIN (NEKI_PLAN) " + JOIN))).startsWith("Route");
        }
    }

    private static String explain(String rest) {
        return text(twins.router.query("EXPLAIN " + rest));
    }

    private static String error(String rest) {
        Diagnostic error = twins.router.query("EXPLAIN " + rest).error();
        return error == null ? "none" : error.sqlState();
    }

    private static String text(Reply reply) {
        return reply.orThrow().rows().stream().map(row -> row.text(0)).collect(Collectors.joining("\n"));
    }
}
