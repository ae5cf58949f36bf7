package dev.neki.conformance.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Reply;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each excuse takes an answer that Postgres could give, and turns down a near miss. A second plain database with the same
 * rows in another order plays the router, and runs whatever statement gives the answer to be judged.
 */
class UnpromisedTest {
    private static final String TABLE = "CREATE TABLE marks (n int, parity int GENERATED ALWAYS AS (n % 2) STORED)";
    private static final String SEQUENCE = "CREATE SEQUENCE ids";
    private static final Endpoint POSTGRES =
            SharedPostgres.freshDatabase(TABLE, SEQUENCE, "INSERT INTO marks VALUES (1), (2), (3), (4), (5)");
    private static final Endpoint ROUTER =
            SharedPostgres.freshDatabase(TABLE, SEQUENCE, "INSERT INTO marks VALUES (4), (1), (5), (2), (3)");

    private final Line postgres = new Line(POSTGRES);
    private final Line router = new Line(ROUTER);
    private final Unpromised unpromised = new Unpromised(postgres, router, List.of(new ShardId("shard1")));

    @AfterEach
    void disconnect() {
        postgres.close();
        router.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT n FROM marks LIMIT 2                          | SELECT unnest('{5,3}'::int[]) n                | row order
            SELECT n FROM marks LIMIT 2                          | SELECT unnest('{5,6}'::int[]) n                |
            SELECT n FROM marks LIMIT 2                          | SELECT unnest('{5,5}'::int[]) n                |
            SELECT n FROM marks LIMIT 2                          | SELECT unnest('{5}'::int[]) n                  |
            SELECT n FROM marks ORDER BY parity                  | SELECT unnest('{4,2,5,1,3}'::int[]) n          | row order
            SELECT n FROM marks ORDER BY parity                  | SELECT unnest('{4,5,2,1,3}'::int[]) n          |
            SELECT n FROM marks ORDER BY parity LIMIT 2 OFFSET 1 | SELECT unnest('{2,5}'::int[]) n                | row order
            SELECT n FROM marks ORDER BY parity LIMIT 2 OFFSET 1 | SELECT unnest('{2,4}'::int[]) n                |
            SELECT array_agg(n) a FROM marks                     | SELECT array_agg(n) a FROM marks               | row order
            SELECT array_agg(n) a FROM marks                     | SELECT '{4,1,5,2}'::int[] a                    |
            SELECT array_agg(n) a, sum(n) FROM marks             | SELECT array_agg(n) a, sum(1) FROM marks       |
            SELECT array_agg(n ORDER BY n) a FROM marks          | SELECT array_agg(n) a FROM marks               |
            SELECT ctid, n FROM marks                            | SELECT ctid, n FROM marks                      | storage and statistics
            SELECT ctid, n FROM marks                            | SELECT ctid, n + 1 AS n FROM marks             |
            EXPLAIN TABLE marks                                  | EXPLAIN SELECT                                 | a plan
            SELECT 1 AS estimated, 1 AS actual                   | SELECT 2 AS estimated, 1 AS actual             | a plan
            SELECT 1 AS estimated, 1 AS actual                   | SELECT 2 AS estimated, 2 AS actual             |
            """)
    void judgesRows(String sql, String onRouter, String cause) {
        assertThat(judge(sql, onRouter)).isEqualTo(cause);
    }

    @ParameterizedTest
    @CsvSource({"__neki, the router's own objects in the catalog", "other,"})
    void aCopyOfTheCatalogMayHaveOnlyTheRoutersOwnTablesToo(String schema, String cause) {
        String copy = "CREATE TABLE copied AS SELECT relname FROM pg_class WHERE relkind = 'r'";
        postgres.query("BEGIN");
        router.query("BEGIN; CREATE SCHEMA " + schema + " CREATE TABLE more ()").orThrow();

        assertThat(judge(copy, copy)).isEqualTo(cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            array_agg(n)             | array_agg(n)                       | {4,1,5,2,3}
            array_agg(n)             | array_agg(n) FILTER (WHERE n > 1)  | {1,2,3,4,5}
            array_agg(n ORDER BY n)  | array_agg(n)                       | {1,2,3,4,5}
            """)
    void aTableMadeFromAnAggregateTakesTheRoutersRowsOnlyIfPostgresCanGiveThem(
            String aggregate, String onRouter, String stored) {
        String create = "CREATE TEMP TABLE made AS SELECT %s a FROM marks";
        judge(create.formatted(aggregate), create.formatted(onRouter));

        assertThat(postgres.column("TABLE made")).containsExactly(stored);
    }

    @Test
    void anErrorMustBeThatOfSomeRow() {
        String sql = "SELECT nextval('ids'), ('x' || n)::int FROM marks";
        postgres.query("BEGIN");

        assertThat(isPossible(sql, "SELECT concat('x', 3)::int")).isTrue();
        assertThat(isPossible(sql, "SELECT concat('x', 6)::int")).isFalse();
        assertThat(postgres.column("SELECT is_called FROM ids")).containsExactly("f");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            FETCH BACKWARD 2 FROM c | {1,4} | row order
            FETCH BACKWARD 2 FROM c | {4,1} |
            FETCH ALL FROM c        | {3,2} | row order
            FETCH ALL FROM c        | {2,4} |
            FETCH ABSOLUTE -4 FROM c | {1}  | row order
            FETCH ABSOLUTE -4 FROM c | {3}  |
            """)
    void aCursorKeepsToOneOrder(String fetch, String rows, String cause) {
        String declare = "DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT n FROM marks";
        unpromised.saw(declare, router.query(declare), postgres.query(declare));
        assertThat(judge("FETCH 3 FROM c", "FETCH 3 FROM c")).isEqualTo(Unpromised.ROW_ORDER);

        String chosen = "DECLARE chosen CURSOR WITH HOLD FOR SELECT unnest('%s'::int[]) n".formatted(rows);
        router.query(chosen).orThrow();

        assertThat(judge(fetch, "FETCH ALL FROM chosen")).isEqualTo(cause);
    }

    @Test
    void aCursorsRowsCountWithoutTheirPlaces() {
        String declare = "DECLARE c CURSOR WITH HOLD FOR SELECT ctid, n FROM marks";
        unpromised.saw(declare, router.query(declare), postgres.query(declare));
        assertThat(judge("FETCH c", "FETCH c")).isEqualTo(Unpromised.ROW_ORDER);
        router.query("DECLARE other CURSOR WITH HOLD FOR SELECT ctid, 6 AS n FROM marks")
                .orThrow();
        assertThat(judge("FETCH c", "FETCH other")).isNull();
    }

    @Test
    void theNoticesOfAWriteMustBeThoseOfSomeOrder() {
        String trigger = """
                BEGIN; CREATE FUNCTION list() RETURNS trigger LANGUAGE plpgsql
                    AS 'BEGIN RAISE NOTICE ''%'', (SELECT array_agg(n) FROM changed); RETURN NULL; END';
                CREATE TRIGGER list AFTER UPDATE ON marks REFERENCING OLD TABLE changed EXECUTE FUNCTION list()""";
        postgres.query(trigger).orThrow();
        router.query(trigger).orThrow();

        assertThat(isPossible("UPDATE marks SET n = n", "UPDATE marks SET n = n"))
                .isTrue();
        assertThat(isPossible("UPDATE marks SET n = n WHERE n < 3", "UPDATE marks SET n = n WHERE n > 3"))
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource({"EXPLAIN, a plan", "'',"})
    void onlyAFunctionThatRunsExplainMayQuoteAnotherPlan(String command, String cause) {
        String function = """
                BEGIN; CREATE FUNCTION tell(query text) RETURNS void LANGUAGE plpgsql
                    AS $$ DECLARE line text; BEGIN EXECUTE '%s ' || query INTO line; RAISE NOTICE '%%', line; END $$""";
        postgres.query(function.formatted(command)).orThrow();
        router.query(function.formatted(command)).orThrow();

        assertThat(judge("SELECT tell('SELECT max(n) FROM marks')", "SELECT tell('SELECT 0')"))
                .isEqualTo(cause);
    }

    private boolean isPossible(String sql, String onRouter) {
        Reply withoutNotices = postgres.query("SELECT");
        return unpromised.isPossibleInAnotherOrder(sql, router.undoing(() -> router.query(onRouter)), withoutNotices);
    }

    private String judge(String sql, String onRouter) {
        Reply actual = router.query(onRouter).orThrow();
        Reply expected = postgres.query(sql).orThrow();
        unpromised.saw(sql, actual, expected);
        return unpromised.cause(sql, actual, expected, null).orElse(null);
    }
}
