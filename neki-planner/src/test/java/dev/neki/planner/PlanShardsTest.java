package dev.neki.planner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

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

    private static List<ShardId> shardsOf(long... ids) {
        Placement.Sharded customers = (Placement.Sharded) Shop.TOPOLOGY.placement("postgres", "public", "customers");
        return Arrays.stream(ids)
                .mapToObj(customers::shardOf)
                .distinct()
                .sorted()
                .toList();
    }
}
