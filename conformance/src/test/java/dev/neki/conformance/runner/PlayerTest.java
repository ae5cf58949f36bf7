package dev.neki.conformance.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Outcome.Verdict;
import dev.neki.server.embedded.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The runner notices each kind of difference, shown on two databases that differ on purpose. */
class PlayerTest {
    private static final String SAY = """
            CREATE FUNCTION say(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', n; RETURN 0; END $$;
            CREATE FUNCTION echo(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', n; RETURN 0; END $$;
            CREATE FUNCTION divisor() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT divisor FROM shapes); END $$;
            CREATE TABLE negatives (n int CHECK (n < 0), m int CHECK (m < 0))""";
    private static final Endpoint EXPECTED = SharedPostgres.freshDatabase(
            SAY,
            "CREATE VIEW numbers AS VALUES (1), (2)",
            "CREATE VIEW shapes AS SELECT 1.0 AS scale, ''::text AS empty, 'a'::varchar(3) AS short, 1 AS divisor");
    private static final Endpoint ACTUAL = SharedPostgres.freshDatabase(
            SAY,
            "CREATE VIEW numbers AS VALUES (2), (1)",
            "CREATE VIEW shapes AS SELECT 1.00 AS scale, NULL::text AS empty, 'a'::varchar(4) AS short, 0 AS divisor");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT * FROM numbers;                                                         | SAME
            SELECT * FROM (SELECT * FROM numbers ORDER BY 1 > 0) n;                        | SAME
            SELECT * FROM numbers ORDER BY 1 > 0;                                          | WRONG
            SELECT $1::int, $2::text; -- [1, null]                                         | SAME
            SELECT scale FROM shapes;                                                      | WRONG
            SELECT empty FROM shapes;                                                      | WRONG
            SELECT short FROM shapes;                                                      | WRONG
            SELECT 1 / divisor FROM shapes;                                                | FAILED
            SELECT 1 / (divisor - 1) FROM shapes;                                          | WRONG
            SELECT 1 / 0;                                                                  | SAME
            SELECT date_trunc((ARRAY['timezone', 'day'])[divisor + 1], date '2000-01-01') FROM shapes; | REFUSED
            DO $$ BEGIN RAISE '%', divisor(); END $$;                                      | FAILED
            DO $$ BEGIN RAISE 'same' USING HINT = divisor(); END $$;                       | FAILED
            DO $$ BEGIN RAISE 'OID %', 'shapes'::regclass::oid; END $$;                    | SAME
            DO $$ BEGIN RAISE 'row %', 'shapes'::regclass::oid; END $$;                    | FAILED
            INSERT INTO negatives SELECT * FROM numbers;                                   | SAME
            INSERT INTO negatives VALUES (divisor());                                      | FAILED
            INSERT INTO negatives SELECT -divisor, divisor - 1 + divisor FROM shapes;      | FAILED
            SELECT (concat('x', column1))::int FROM numbers;                                     | SAME
            SELECT (concat('x', divisor()))::int;                                                | FAILED
            SELECT say(1);                                                                 | SAME
            SELECT say(divisor());                                                         | WRONG
            SELECT say(column1) FROM numbers;                                              | SAME
            SELECT say(column1 + divisor()) FROM numbers;                                  | WRONG
            SELECT CASE column1 WHEN 1 THEN say(1) ELSE echo(2) END FROM numbers;          | WRONG
            SELECT say(divisor()) + say(1 - divisor());                                    | WRONG
            SELECT 'SELECT scale FROM shapes'; -- generate                                 | WRONG
            """)
    void judges(String statement, Verdict verdict, @TempDir Path directory) throws IOException {
        Script script = Script.read(Files.writeString(directory.resolve("case.sql"), "-- read-only\n" + statement));

        Player.Recording recording =
                new Player(script, EXPECTED).record(script.cases().getFirst());

        assertThat(new Player(script, ACTUAL).check(recording).verdict()).isEqualTo(verdict);
    }
}
