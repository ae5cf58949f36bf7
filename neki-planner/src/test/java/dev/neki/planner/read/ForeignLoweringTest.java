package dev.neki.planner.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.planner.Planner;
import dev.neki.planner.Shop;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.QualifiedName;
import dev.neki.planner.catalog.TableStatistics;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ForeignLoweringTest {
    private static final Catalog CATALOG = Catalog.fromDdl("""
                    CREATE TABLE orders (id bigint PRIMARY KEY, product_id bigint);
                    CREATE SERVER shop FOREIGN DATA WRAPPER neki_jdbc;
                    CREATE FOREIGN TABLE products (id bigint, maker bigint, name text) SERVER shop""")
            .withStatistics(Map.of(
                    new QualifiedName("public", "orders"),
                    TableStatistics.ofRows(100),
                    new QualifiedName("public", "products"),
                    new TableStatistics(1e6, Map.of("id", new TableStatistics.ColumnStatistics(1e6, 0, 8)))));

    @Test
    void keysAreLookedUpOnlyWhereTheSourceCan() {
        assertThat(plan("SELECT name FROM orders o JOIN products p ON p.id = o.product_id"))
                .contains("Batched Nested Loop Join", "Keys: (id = ANY");
        assertThat(plan("SELECT name FROM orders o JOIN products p ON p.maker = o.product_id"))
                .contains("Hash Join");
    }

    @Test
    void aLimitIsOfferedOnlyWithNothingInBetween() {
        assertThat(scanOf("SELECT id + 1 FROM products WHERE maker = 1 LIMIT 5"))
                .contains("Filter: (maker = 1)", "Count: 5");
        assertThat(scanOf("SELECT id FROM products ORDER BY id LIMIT 5")).doesNotContain("Count");
        assertThat(scanOf("SELECT id FROM products WHERE maker = 1 AND name ~ 'x' LIMIT 5"))
                .contains("Filter: (maker = 1)")
                .doesNotContain("Count");
    }

    @Test
    void onlyRowWiseWorkGoesToAShardInPieces() {
        assertThat(plan("SELECT md5(name), count(*) FROM products GROUP BY 1"))
                .contains("Hash Aggregate", "Compute on Postgres")
                .doesNotContain("Finish");
        assertThat(plan("SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY id) FROM products"))
                .contains("Finish on Postgres")
                .doesNotContain("Compute");
    }

    private static String scanOf(String sql) {
        String plan = plan(sql);
        return plan.substring(plan.indexOf("Foreign Scan"));
    }

    private static String plan(String sql) {
        return Planner.of(CATALOG, Shop.TOPOLOGY).plan(sql).explain();
    }
}
