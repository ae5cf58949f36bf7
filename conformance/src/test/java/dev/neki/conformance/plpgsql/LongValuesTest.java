package dev.neki.conformance.plpgsql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Request;
import dev.neki.pgwire.Values;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** An INSERT whose constants the router turns into arrays does what it does on Postgres, its triggers included. */
class LongValuesTest {
    private static final String SCHEMA = """
            CREATE TYPE mood AS ENUM ('sad', 'glad');
            CREATE DOMAIN code AS varchar(4) CHECK (VALUE <> 'bad');
            CREATE TABLE visits (
                id int PRIMARY KEY, price numeric(6, 2), note text, day date, paid bool, mood mood, code code, number serial);
            CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.note := upper(NEW.note); RETURN NEW; END';
            CREATE TRIGGER shout BEFORE INSERT ON visits FOR EACH ROW EXECUTE FUNCTION shout()""";
    private static final int ROWS = 150;
    private static final String PADDING = "/* " + "x".repeat(40_000) + " */";

    @Test
    void agreesWithPostgres() {
        try (Twins twins = new Twins()) {
            twins.compare(simple(SCHEMA, "SELECT FROM __neki.shard_table('visits')"), false);
            twins.compare(
                    List.of(
                            new Request.Simple(insert(LongValuesTest::row, " RETURNING *;"), ""),
                            new Request.Extended(
                                    insert(
                                            LongValuesTest::row,
                                            " ON CONFLICT (id) DO UPDATE SET price = excluded.price * 2 RETURNING id, price"),
                                    Values.NONE,
                                    true)),
                    false);
            assertThat(Sql.value(
                            twins.router,
                            "SELECT sum(calls) FROM __neki.statements WHERE query LIKE 'INSERT INTO visits%literals%'"))
                    .isEqualTo("2");
            for (String last : List.of(
                    "(1, 0, '', NULL, NULL, NULL, NULL)",
                    "(99999999999, 0, '', NULL, NULL, NULL, NULL)",
                    "(999, 1e5, '', NULL, NULL, NULL, NULL)",
                    "(999, 0, '', 'never', NULL, NULL, NULL)",
                    "(999, 0, '', NULL, NULL, 'cross', NULL)",
                    "(999, 0, '', NULL, NULL, NULL, 'too long')",
                    "(999, 0, '', NULL, NULL, NULL, 'bad')",
                    "(999, 0, '', ''::text, NULL, NULL, NULL)",
                    "(999, 0)",
                    "(998.5, '1', N'a ', 'today', 't', NULL, 'ab      ')")) {
                twins.compare(simple(insert(id -> row(id + ROWS), ", " + last)), false);
            }
            twins.compare(simple("SELECT id, price, note, paid, mood, code FROM visits ORDER BY id"), false);
        }
    }

    private static String row(int id) {
        String note = List.of("'it''s'", "E'\\\\\"{,}'", "$$NULL$$", "NULL", "'a'\n'b'", "''")
                .get(id % 6);
        return "(%d, -%d.555, %s, '2020-02-%d'::date, %b, '%s', 'ab')"
                .formatted(id, id, note, 1 + id % 29, id % 2 == 0, id % 3 == 0 ? "sad" : "glad");
    }

    private static String insert(IntFunction<String> row, String tail) {
        return IntStream.rangeClosed(1, ROWS)
                .mapToObj(row)
                .collect(Collectors.joining(", ", "INSERT INTO visits VALUES " + PADDING, tail));
    }

    private static List<Request> simple(String... statements) {
        return Stream.of(statements)
                .<Request>map(sql -> new Request.Simple(sql, ""))
                .toList();
    }
}
