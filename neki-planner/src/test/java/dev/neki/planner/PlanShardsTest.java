package dev.neki.planner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.UtilityPlan;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlanShardsTest {
    private static final Planner PLANNER = Shop.PLANNER;
    private static final List<ShardId> ALL = Shop.TOPOLOGY.shards();
    private static final List<ShardId> FIRST = List.of(Shop.TOPOLOGY.authoritativeShard());

    @Test
    void findsTheShardsOfAQuery() {
        assertThat(PLANNER.shards("SELECT * FROM customers WHERE id = $1", 32)).isEqualTo(shardsOf(32));
        assertThat(PLANNER.shards("SELECT count(*) FROM customers WHERE id = ANY ($1)", List.of(1, 32)))
                .isEqualTo(shardsOf(1, 32));
        assertThat(PLANNER.shards("SELECT * FROM customers WHERE name = $1", "Ada"))
                .isEqualTo(ALL);
        assertThat(PLANNER.shards("SELECT * FROM settings WHERE key = $1", "a")).isEqualTo(FIRST);
        assertThat(PLANNER.shards("SELECT * FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = $1", 1))
                .isEqualTo(ALL);
    }

    @Test
    void findsTheShardsOfAWrite() {
        assertThat(shardsOf(1, 32)).hasSize(2);
        assertThat(PLANNER.shards("INSERT INTO customers VALUES ($1, $2, 'NL')", 32L, "Ada"))
                .isEqualTo(shardsOf(32));
        assertThat(PLANNER.shards("INSERT INTO customers VALUES ($1, 'a', 'NL'), ($2, 'b', 'NL')", 1, 32))
                .isEqualTo(shardsOf(1, 32));
        assertThat(PLANNER.shards("INSERT INTO customers VALUES (1, 'a', 'NL'), (32, 'b', 'NL')"))
                .isEqualTo(shardsOf(1, 32));
        assertThat(PLANNER.shards("DELETE FROM customers WHERE id IN ($1, $2)", 1, 32))
                .isEqualTo(shardsOf(1, 32));
        assertThat(PLANNER.shards("UPDATE customers SET id = $1 WHERE id = $2", 1, 32))
                .containsAll(shardsOf(1, 32));
        assertThat(PLANNER.shards("INSERT INTO customers VALUES (nextval('tag_seq'), 'a', 'NL')"))
                .isEqualTo(ALL);
        assertThat(PLANNER.shards("UPDATE countries SET name = $1", "Holland")).isEqualTo(ALL);
    }

    @Test
    void rejectsWhatPostgresWould() {
        assertThatThrownBy(() -> PLANNER.plan("SELECT nope FROM settings"))
                .hasMessage("column \"nope\" does not exist");
        assertThatThrownBy(() -> PLANNER.plan("DELETE FROM nope")).hasMessage("relation \"nope\" does not exist");
        assertThatThrownBy(() -> PLANNER.shards("SELECT * FROM customers WHERE id = $1"))
                .hasMessageContaining("takes 1 parameters");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT * FROM customers WHERE id = 'abc'                                             | 22P02
            SELECT * FROM items WHERE line = '3000000000'                                        | 22003
            SELECT coalesce(generate_series(1, 2), 0)                                            | 0A000
            SELECT * FROM customers c FULL JOIN LATERAL generate_series(1, c.id) ON true         | 42P10
            WITH gone AS (DELETE FROM orders) SELECT * FROM gone                                 | 0A000
            WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n FROM r WHERE n IN (TABLE r)) TABLE r | 42P19
            EXPLAIN SELECT nope FROM orders                                                      | 42703
            CREATE VIEW v AS SELECT nope FROM orders                                             | 42703
            SELECT nope INTO copy FROM orders                                                    | 42703
            PREPARE p (date) AS SELECT * FROM orders WHERE id = $1                               | 42883
            COPY orders (nope) FROM STDIN                                                        | 42703
            ALTER TABLE nope ADD a int                                                           | 42P01
            CALL nope()                                                                          | 42883
            """)
    void rejectsWithTheStateOfPostgres(String sql, String sqlState) {
        assertThatThrownBy(() -> PLANNER.plan(sql))
                .isInstanceOfSatisfying(
                        BindException.class,
                        error -> assertThat(error.sqlState()).isEqualTo(sqlState));
    }

    @Test
    void plansEveryKindOfStatement() {
        for (String sql : List.of(
                "BEGIN",
                "SET work_mem = '1MB'",
                "ALTER TABLE orders ADD note text",
                "COPY orders FROM STDIN",
                "VACUUM")) {
            assertThat(PLANNER.plan(sql)).isInstanceOf(UtilityPlan.class);
            assertThat(PLANNER.shards(sql)).isEqualTo(ALL);
        }
        assertThat(PLANNER.plan("TRUNCATE orders").effects().writes()).isTrue();
        assertThat(PLANNER.plan("SELECT count(*) INTO total FROM orders").explain())
                .contains("Utility Statement", "Aggregate");
        assertThat(PLANNER.shards("DO 'BEGIN DELETE FROM visits; END'")).isEqualTo(ALL);
    }

    @Test
    void findsTheShardOfACall() {
        Planner planner = Planner.of(Catalog.fromDdl("""
                CREATE TABLE customers (id bigint PRIMARY KEY, name text);
                CREATE PROCEDURE forget(who bigint) LANGUAGE plpgsql AS 'BEGIN DELETE FROM customers WHERE id = who; END'"""), Shop.TOPOLOGY);

        assertThat(planner.shards("CALL forget($1)", 32)).isEqualTo(shardsOf(32));
        assertThat(planner.shards("DO 'BEGIN CALL forget(1); END'")).isEqualTo(shardsOf(1));
    }

    private static List<ShardId> shardsOf(long... ids) {
        Placement.Sharded customers = (Placement.Sharded) Shop.TOPOLOGY.placement("postgres", "public", "customers");
        return Arrays.stream(ids)
                .mapToObj(customers::shardOf)
                .distinct()
                .sorted()
                .toList();
    }
}
