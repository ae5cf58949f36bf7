package dev.neki.conformance.write;

import dev.neki.conformance.runner.Request;
import java.util.Random;

/** Writes to the tables of a {@link RandomSchema}, whose outcome does not depend on the order in which rows are read. */
final class RandomWrites {
    private final Random random;
    private int count;

    RandomWrites(Random random) {
        this.random = random;
    }

    Request next() {
        count++;
        String table = pick("parent", "child", "other");
        if (random.nextInt(12) == 0) {
            return new Request.Simple(
                    "COPY " + table + " (id, v) FROM STDIN",
                    (fresh() + 1) + "\t4\n" + (fresh() + 2) + "\t\\N\n" + (fresh() + 3) + "\t3\n");
        }
        String sql = switch (random.nextInt(9)) {
            case 0, 1 -> insert(table) + returning(table);
            case 2 ->
                "INSERT INTO %s AS t (id, v) VALUES (%d, 2), (%d, 5) ON CONFLICT (id) %s"
                                .formatted(
                                        table,
                                        1 + random.nextInt(9),
                                        fresh(),
                                        pick("DO NOTHING", "DO UPDATE SET v = t.v + excluded.v WHERE t.v <> 3"))
                        + pick("", " RETURNING *");
            case 3, 4 -> update(table) + returning(table);
            case 5 -> delete(table) + returning(table);
            case 6 -> merge(table);
            default -> with(table);
        };
        return new Request.Simple(sql, "");
    }

    private String insert(String table) {
        String value = pick("3", "4", "rows_now()", "rows_then()", "(SELECT max(v) FROM other)");
        return "INSERT INTO " + table + " (id, g, v, up) "
                + pick(
                        "VALUES (%d, 2, %s, NULL)".formatted(fresh(), value),
                        "VALUES (%d, DEFAULT, %s, NULL), (%d, 3, 5, NULL), (%d, 0, %2$s, NULL)"
                                .formatted(fresh(), value, fresh() + 1, fresh() + 2),
                        "SELECT %d + id, g, %s, id FROM parent WHERE id < 5 ORDER BY id".formatted(fresh(), value));
    }

    private String update(String table) {
        return "UPDATE " + table + " SET "
                + pick(
                        "v = v + 1",
                        "g = g + 1",
                        "id = id + " + fresh() + ", v = 1",
                        "v = rows_then()",
                        "up = NULL",
                        "v = (SELECT count(*) FROM child)")
                + where();
    }

    private String delete(String table) {
        return "DELETE FROM " + table
                + pick(
                        " WHERE id = " + (1 + random.nextInt(9)),
                        " WHERE v = " + random.nextInt(7),
                        " WHERE id IN (SELECT up FROM other WHERE g = 2)");
    }

    private String merge(String table) {
        return ("MERGE INTO %s t USING (SELECT i FROM generate_series(%d, 11, 3) i) s ON t.id = i WHEN MATCHED AND v = 1 THEN DELETE"
                                + " WHEN MATCHED THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT (id, v) VALUES (i + %d, i)")
                        .formatted(table, 1 + random.nextInt(3), pick("v = i", "g = i"), fresh())
                + pick("", " RETURNING merge_action(), t.*");
    }

    private String with(String table) {
        String first =
                "WITH first AS (" + (random.nextBoolean() ? delete(table) : update(table)) + " RETURNING id, v) ";
        String second = table.equals("child") ? "other" : "child";
        return first
                + pick(
                        "SELECT count(*), (SELECT count(*) FROM journal), (SELECT sum(v) FROM " + table
                                + ") FROM first",
                        "INSERT INTO %s (id, v) SELECT %d + row_number() OVER (ORDER BY id), v FROM first ORDER BY id"
                                .formatted(second, fresh()),
                        "UPDATE " + second + " SET v = 0, up = NULL WHERE up IN (SELECT id FROM first)",
                        "DELETE FROM " + second + " WHERE up IN (SELECT id FROM first) RETURNING id");
    }

    private String where() {
        return pick(
                "",
                " WHERE id = " + (1 + random.nextInt(9)),
                " WHERE g = " + random.nextInt(5),
                " WHERE id IN (SELECT up FROM child WHERE v > 2)");
    }

    private String returning(String table) {
        return pick("", " RETURNING *", " RETURNING id, (SELECT count(*) FROM " + table + "), rows_then()");
    }

    /** Returns a number that no sum of those of earlier statements comes near. */
    private int fresh() {
        return 1000 << count;
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
