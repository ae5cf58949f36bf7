package com.example.rewrite;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.neki.parser.Parser;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HideDeletedRowsTest {
    private static void assertRewrites(String sql, String expected) {
        assertEquals(Parser.parse(expected), Parser.parse(new HideDeletedRows(Set.of("orders")).rewrite(sql)));
    }

    @Test
    void rewritesJoinsAndSubqueries() {
        assertRewrites("""
                SELECT name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id
                WHERE total > (SELECT avg(total) FROM orders)""", """
                SELECT name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.deleted_at IS NULL
                WHERE total > (SELECT avg(total) FROM orders WHERE orders.deleted_at IS NULL)""");
    }

    @Test
    void tellsATableFromACommonTableAndALockedItem() {
        assertRewrites(
                "WITH orders AS (SELECT * FROM orders FOR UPDATE OF orders) SELECT * FROM orders",
                "WITH orders AS (SELECT * FROM orders WHERE orders.deleted_at IS NULL FOR UPDATE OF orders)"
                        + " SELECT * FROM orders");
    }

    @Test
    void rewritesWrites() {
        assertRewrites(
                "UPDATE orders SET total = 0 WHERE id = 1 OR id = 2",
                "UPDATE orders SET total = 0 WHERE (id = 1 OR id = 2) AND orders.deleted_at IS NULL");
    }
}
