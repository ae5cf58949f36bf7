package dev.neki.conformance.reads;

import java.util.ArrayList;
import java.util.List;

/**
 * Makes tables and places each: sharded by one or two columns or at random, copied to every shard, or on one.
 * All have the same columns, whose values repeat so that joins match. Small ones leave shards empty.
 */
final class RandomTables {
    static final List<String> NAMES = List.of("customers", "orders", "order_items", "events", "countries", "settings");
    static final List<String> NUMBERS = List.of("id", "customer_id", "order_id");
    static final List<String> WORDS = List.of("'a'", "'b'", "'B'", "'é'", "''", "'ab'");

    private static final List<String> PLACEMENTS = List.of(
            "shard_table('%s', 'id')",
            "shard_table('%s', 'id')",
            "shard_table('%s', 'id')",
            "shard_table('%s', 'customer_id')",
            "shard_table('%s', 'order_id')",
            "shard_table('%s', 'tenant')",
            "shard_table('%s', 'id', 'customer_id')",
            "shard_table('%s')",
            "reference_table('%s')",
            "");

    private RandomTables() {}

    static List<String> statements(Dice dice) {
        List<String> statements = new ArrayList<>();
        statements.add("CREATE AGGREGATE total(bigint) (sfunc = int8pl, stype = bigint, combinefunc = int8pl)");
        statements.add(
                "CREATE AGGREGATE negated(bigint) (sfunc = int8pl, stype = bigint, combinefunc = int8pl, finalfunc = int8um)");
        for (String table : NAMES) {
            String placement = dice.among(PLACEMENTS);
            boolean keyed = !placement.contains("_id") && !placement.contains("tenant") && dice.oneIn(2);
            boolean required = dice.oneIn(3);
            String constraint = required ? " NOT NULL" : "";
            statements.add("CREATE TABLE %s (id %s, customer_id %s, order_id %s, tenant %s, amount numeric(8,2))"
                    .formatted(
                            table,
                            dice.of("int", "bigint") + (keyed ? " PRIMARY KEY" : constraint),
                            dice.of("int", "bigint", "smallint") + constraint,
                            dice.of("int", "bigint") + constraint,
                            dice.of("text", "varchar", table.equals("orders") ? "text COLLATE \"en-x-icu\"" : "text")));
            if (!placement.isEmpty()) {
                statements.add("SELECT __neki." + placement.formatted(table));
            }
            for (String column : NUMBERS) {
                if (dice.oneIn(2)) {
                    statements.add("CREATE INDEX ON %s (%s)".formatted(table, column));
                }
            }
            List<String> rows = new ArrayList<>();
            for (int row = dice.among(List.of(0, 1, 3, 8, 12, 12)); row > 0; row--) {
                rows.add("(%s, %s, %s, %s, %s)"
                        .formatted(
                                keyed ? row : number(dice, required),
                                number(dice, required),
                                number(dice, required),
                                dice.oneIn(6) ? "NULL" : dice.among(WORDS),
                                dice.oneIn(6) ? "NULL" : dice.below(12) / 4.0));
            }
            if (!rows.isEmpty()) {
                statements.add("INSERT INTO " + table + " VALUES " + String.join(", ", rows));
            }
        }
        return statements;
    }

    private static String number(Dice dice, boolean required) {
        return !required && dice.oneIn(6) ? "NULL" : String.valueOf(dice.below(8));
    }
}
