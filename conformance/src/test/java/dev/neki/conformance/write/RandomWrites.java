package dev.neki.conformance.write;

import dev.neki.conformance.runner.Request;
import java.util.Random;

/** Writes to the tables of a {@link RandomSchema}, whose outcome does not depend on the order in which rows are read. */
final class RandomWrites {
    private final Random random;
    private int generation;

    RandomWrites(Random random) {
        this.random = random;
    }

    /** Has later writes use other new keys, since the last one's have been committed. */
    void committed() {
        generation++;
    }

    Request next() {
        String table = table();
        if (random.nextInt(14) == 0) {
            return new Request.Simple(
                    "COPY " + table + " (id, v, up, code) FROM STDIN",
                    "%d\t4\t2\t\\N\n%d\t\\N\t\\N\t%s\n%d\t3\t3\tm%1$d\n"
                            .formatted(fresh() + 1, fresh() + 2, pick("\\N", "\\N", "c3"), fresh() + 3));
        }
        String target = random.nextInt(6) == 0 ? table + "_view" : table;
        String sql = switch (random.nextInt(12)) {
            case 0, 1 -> insert(target) + returning(table);
            case 2, 3 -> upsert(table) + pick("", " RETURNING *", " RETURNING old.v, new.v");
            case 4, 5, 6 -> update(target) + returning(table);
            case 7 -> delete(target) + returning(table);
            case 8 -> merge(table);
            default -> with(table);
        };
        return new Request.Simple(sql, "");
    }

    private String insert(String target) {
        String value = pick("3", "4", "rows_now()", "rows_then()", "(SELECT max(v) FROM other)");
        String up = pick("NULL", "DEFAULT", "2", "77", Integer.toString(fresh() + 2));
        return "INSERT INTO " + target + " (id, g, v, up, code) "
                + pick(
                        "VALUES (%d, 2, %s, %s, %s)".formatted(fresh(), value, up, pick("NULL", "'c2'")),
                        "VALUES (%d, DEFAULT, %s, %s, 'n%1$d'), (%d, 3, 5, NULL, NULL), (%d, 0, %2$s, 3, NULL)"
                                .formatted(fresh(), value, up, fresh() + 1, fresh() + 2),
                        "SELECT %d + id, g, %s, id, NULL FROM parent WHERE id < 5 ORDER BY id"
                                .formatted(fresh(), value));
    }

    private String upsert(String table) {
        int old = someId();
        boolean byCode = random.nextInt(3) == 0;
        String rows = byCode
                ? "(%d, 2, 'c%d'), (%d, 5, 'n%1$d'), (%d, 6, '%s')"
                        .formatted(
                                fresh(),
                                old,
                                fresh() + 1,
                                fresh() + 2,
                                pick("c" + someId(), "n" + fresh(), "k" + fresh()))
                : "(%d, 2, NULL), (%d, 5, NULL), (%d, 6, NULL)"
                        .formatted(old, fresh(), pick(someId(), fresh() + 1, fresh() + 2));
        String update = "DO UPDATE SET "
                + pick(
                        "v = t.v + excluded.v",
                        "v = excluded.v, g = excluded.g",
                        "g = t.g + 1",
                        "id = t.id + " + 2 * fresh(),
                        "up = 3",
                        "code = t.code || 'x'",
                        "no = nextval('numbers')",
                        "v = rows_now()",
                        "v = (SELECT count(*) FROM other WHERE other.up = t.id)",
                        "v = (SELECT count(*) FROM parent)")
                + pick("", "", " WHERE t.v <> 3", " WHERE EXISTS (SELECT FROM tally WHERE tally.id = t.g)");
        String arbiter = byCode ? "(code) " : "(id) ";
        return "INSERT INTO %s AS t (id, v, code) VALUES %s ON CONFLICT %s"
                .formatted(
                        table,
                        rows,
                        pick(
                                "DO NOTHING",
                                arbiter + "DO NOTHING",
                                arbiter + update,
                                arbiter + update,
                                arbiter + update));
    }

    private String update(String target) {
        return "UPDATE " + target + " SET "
                + pick(
                        "v = v + 1",
                        "v = v * 8",
                        "g = g + 1",
                        "id = id + " + fresh() + ", v = 1",
                        "id = id + " + fresh(),
                        "v = rows_then()",
                        "up = NULL",
                        "up = " + someId(),
                        "up = DEFAULT, g = DEFAULT",
                        "code = code || 'y'",
                        "code = 'same'",
                        "v = (SELECT count(*) FROM child)")
                + where();
    }

    private String delete(String target) {
        return "DELETE FROM " + target
                + pick(
                        " WHERE id = " + someId(),
                        " WHERE v = " + random.nextInt(7),
                        " USING tally WHERE tally.id = g AND tally.id = 2",
                        " WHERE id IN (SELECT up FROM other WHERE g = 2)");
    }

    private String merge(String table) {
        return ("MERGE INTO %s t USING (SELECT i FROM generate_series(%d, 11, 3) i) s ON t.id = i WHEN MATCHED AND v = %d THEN DELETE"
                                + " WHEN MATCHED THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT (id, v, up, no) VALUES (i + %d, i, %s, 0)%s")
                        .formatted(
                                table,
                                1 + random.nextInt(3),
                                random.nextInt(7),
                                pick("v = i", "g = i", "up = 1", "id = i + " + 2 * fresh()),
                                fresh(),
                                pick("NULL", "3"),
                                pick("", "", " WHEN NOT MATCHED BY SOURCE AND g = 1 THEN UPDATE SET v = 0"))
                + pick("", " RETURNING merge_action(), t.*");
    }

    private String with(String table) {
        String insert = "INSERT INTO %s (id, v, no) VALUES (%d, 1, 0), (%d, 2, 0)"
                .formatted(table, 3 * fresh(), 3 * fresh() + 1);
        String first = "WITH first AS (" + pick(delete(table), update(table), update(table), insert) + " RETURNING "
                + table + ".id, v) ";
        String second = table();
        if (random.nextInt(4) == 0) {
            // Only new rows come in a defined order, so only they can be read while their part still runs.
            return "WITH first AS (" + insert + " RETURNING id, v) "
                    + pick(
                            "SELECT id, rows_now(), rows_then() FROM first",
                            "INSERT INTO %s (id, v) SELECT id + 2, %s FROM first RETURNING id, v"
                                    .formatted(second, pick("v", "rows_now()", "rows_then()")));
        }
        return first
                + pick(
                        "SELECT count(*), (SELECT count(*) FROM journal), (SELECT sum(v) FROM " + table
                                + ") FROM first",
                        "INSERT INTO %s (id, v, up) SELECT %d + row_number() OVER (ORDER BY id), v, %s FROM first ORDER BY id"
                                .formatted(second, 2 * fresh(), pick("NULL", "id")),
                        "INSERT INTO %s (id, v) SELECT id, v FROM first ORDER BY id %s"
                                .formatted(
                                        second,
                                        pick("", "ON CONFLICT DO NOTHING", "ON CONFLICT (id) DO UPDATE SET v = 9")),
                        "UPDATE " + second + " SET v = 0, up = NULL WHERE up = ANY (ARRAY(SELECT id FROM first))"
                                + afterAll(),
                        "UPDATE " + second + " SET v = 8 WHERE g = 2",
                        "DELETE FROM " + second + " WHERE up = ANY (ARRAY(SELECT id FROM first))" + afterAll()
                                + " RETURNING id");
    }

    /** Makes the first part run to its end before the second changes a row, whatever the plan. */
    private static String afterAll() {
        return " AND (SELECT count(*) FROM first) >= 0";
    }

    private String where() {
        return pick(
                "",
                " WHERE id = " + someId(),
                " WHERE id = " + someId(),
                " WHERE g = " + random.nextInt(5),
                " WHERE id IN (SELECT up FROM child WHERE v > 2)");
    }

    private String returning(String table) {
        return pick("", " RETURNING *", " RETURNING v, (SELECT count(*) FROM " + table + "), rows_then()");
    }

    private String table() {
        return pick("parent", "child", "other");
    }

    private int someId() {
        return 1 + random.nextInt(9);
    }

    /** Returns a number to which no key of an earlier generation comes near. */
    private int fresh() {
        return 1000 << (3 * generation);
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
