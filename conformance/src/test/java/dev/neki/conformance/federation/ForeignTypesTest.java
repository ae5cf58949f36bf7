package dev.neki.conformance.federation;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/** Each source's values arrive unchanged or as an error, and its filters mean what Postgres's do. */
@EnabledIf(Sources.INSTALLED)
class ForeignTypesTest {
    private static final String WORDS = """
            VALUES (1, 'a', 1.50, '2024-01-01', 0.1), (2, 'A', -1.50, '2024-02-29', -0.5), (3, 'a ', 0, '1999-12-31', 1e300), (4, 'ä', 2, NULL, 0),
              (5, '', NULL, '2024-01-01', NULL), (6, NULL, 99.99, '2030-06-01', 2.5), (7, 'ß', 1.5, '0001-01-01', 0.1), (8, 'ss', 10, '9999-12-31', 3),
              (9, 'it''s', 2.01, NULL, -1e-300), (10, 'B', -0.01, '2024-01-02', 1), (11, 'b', 1, '2024-01-01', 2)""";
    private static final Map<String, List<String>> OPERANDS = new TreeMap<>(Map.of(
            "id", List.of("3", "3.5", "-1", "9999999999", "NULL"),
            "word", List.of("'a'", "'A'", "'a '", "'ss'", "'ä'", "''", "'it''s'", "'😀'", "'\\'"),
            "amount", List.of("1.5", "0", "1.505", "1e30", "'NaN'", "-0.01"),
            "day", List.of("'2024-01-01'", "'infinity'", "'0001-01-01'", "'0001-01-01 BC'"),
            "ratio", List.of("0.1", "0", "1e300", "'NaN'")));

    private static Federated db;

    @BeforeAll
    static void start() {
        db = new Federated(SharedCluster.BY_ID);
        db.mariaDbServer("maria", Sources.mariaDb("types"));
    }

    @AfterAll
    static void stop() {
        db.close();
    }

    @Test
    void randomFiltersKeepPostgresMeaning() {
        String columns = "(id integer, word text, amount numeric(6,2), day date, ratio double precision)";
        Sources.mariaDb(
                "types",
                "CREATE TABLE unicode (id int PRIMARY KEY, word varchar(9), amount decimal(6,2), day date, ratio double, KEY (word))",
                "CREATE TABLE latin LIKE unicode",
                "ALTER TABLE latin CONVERT TO CHARACTER SET latin1",
                "INSERT INTO unicode " + WORDS,
                "INSERT INTO latin " + WORDS);
        Endpoint copy = SharedPostgres.freshDatabase(
                "CREATE TABLE words " + columns,
                "INSERT INTO words " + WORDS,
                "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
                "CREATE TABLE loose AS SELECT id, word COLLATE loose AS word, amount, day, ratio FROM words");
        Sources.parquet(
                db.files.resolve("words.parquet"),
                "SELECT id, word, amount::DECIMAL(6,2) amount, day::DATE AS day, ratio::DOUBLE ratio FROM (" + WORDS
                        + ") t(id, word, amount, day, ratio)");
        db.execute(
                "CREATE SERVER other FOREIGN DATA WRAPPER neki_jdbc OPTIONS (url 'jdbc:postgresql://127.0.0.1:%d/%s')"
                        .formatted(copy.port(), copy.database()),
                "CREATE USER MAPPING FOR PUBLIC SERVER other OPTIONS (user 'postgres', password '" + copy.password()
                        + "')",
                "CREATE FOREIGN TABLE unicode " + columns + " SERVER maria",
                "CREATE FOREIGN TABLE latin " + columns + " SERVER maria",
                "CREATE FOREIGN TABLE loose " + columns + " SERVER other",
                "CREATE FOREIGN TABLE parquet " + columns + " SERVER files OPTIONS (path 'words.parquet')");
        List<String> conditions = new ArrayList<>(
                List.of("word = 'a'", "word <> 'a'", "word IN ('ss', '😀')", "word > 'B'", "NOT word = ANY ('{}')"));
        Random random = new Random(10);
        Stream.generate(() -> condition(random, 2))
                .limit(Boolean.getBoolean("neki.long") ? 300 : 20)
                .forEach(conditions::add);
        try (WireClient postgres = WireClient.connect(copy)) {
            for (String condition : conditions) {
                Reply expected = postgres.query("SELECT * FROM words WHERE " + condition + " ORDER BY id")
                        .orThrow();
                for (String table : List.of("unicode", "latin", "loose", "parquet")) {
                    String sql = "SELECT * FROM " + table + " WHERE " + condition + " ORDER BY id";
                    assertThat(Comparison.of(sql, db.client.query(sql), expected))
                            .as(sql)
                            .isEqualTo(Outcome.SAME);
                }
            }
        }
    }

    private static String condition(Random random, int depth) {
        String column = pick(random, List.copyOf(OPERANDS.keySet()));
        List<String> values = OPERANDS.get(column);
        return switch (random.nextInt(depth == 0 ? 4 : 7)) {
            case 0 -> column + " " + pick(random, List.of("=", "<>", "<", ">=")) + " " + pick(random, values);
            case 1 -> pick(random, values) + " " + pick(random, List.of("=", "<=", ">")) + " " + column;
            case 2 ->
                column + pick(random, List.of(" IN (", " NOT IN (")) + pick(random, values) + ", "
                        + pick(random, values) + ")";
            case 3 -> column + pick(random, List.of(" IS NULL", " IS NOT NULL"));
            case 4 -> "NOT (" + condition(random, depth - 1) + ")";
            default ->
                "(" + condition(random, depth - 1) + pick(random, List.of(" AND ", " OR "))
                        + condition(random, depth - 1) + ")";
        };
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @Test
    void mariaDbTypesAreMapped() {
        Sources.mariaDb("types", """
                CREATE TABLE kinds (id bigint unsigned PRIMARY KEY, flag tinyint(1), bits bit(9), one bit(1), wide decimal(65,30), single float, whole int unsigned,
                  naive datetime(6), zoned timestamp(3) NULL, clock time, born year, size enum('s', 'L'), code char(4), raw varbinary(4), uid uuid)""", """
                INSERT INTO kinds VALUES (18446744073709551615, 2, 300, 1, 1e-30, 1.2345678, 4294967295, '2024-03-31 02:30:00.000001', '2024-03-31 02:30:00.5',
                  '10:15', 2024, 'L', 'ab', 0x00ff, '123e4567-e89b-12d3-a456-426614174000')""", "INSERT INTO kinds (id) VALUES (1)");
        db.execute(
                "IMPORT FOREIGN SCHEMA types LIMIT TO (kinds) FROM SERVER maria INTO public",
                "ALTER FOREIGN TABLE kinds OPTIONS (ADD splits '4')");
        assertThat(types("kinds"))
                .isEqualTo(
                        "numeric(20,0), smallint, numeric(20,0), boolean, numeric(65,30), real, bigint, timestamp without time zone,"
                                + " timestamp with time zone, time without time zone, smallint, text, character varying(4), bytea, uuid");
        assertThat(db.rows("SELECT * FROM kinds ORDER BY id"))
                .containsExactly(
                        "1" + "|null".repeat(14),
                        "18446744073709551615|2|300|t|0." + "0".repeat(29)
                                + "1|1.2345678|4294967295|2024-03-31 02:30:00.000001|2024-03-31 02:30:00.5+00|10:15:00|2024|L|ab|\\x00ff|123e4567-e89b-12d3-a456-426614174000");
        assertThat(db.rows(
                        "SELECT flag FROM kinds WHERE id = 18446744073709551615 AND zoned = '2024-03-31 04:30:00.5+02' AND size = 'L'"
                                + " AND naive > '2024-03-31 02:30' AND uid = '123e4567-e89b-12d3-a456-426614174000'"))
                .containsExactly("2");
        assertThat(db.rows("SELECT 1 FROM kinds WHERE born = 24 OR size = 'l' OR code = 'ab '"))
                .isEmpty();
    }

    @Test
    void parquetTypesAreMapped() {
        Sources.parquet(db.files.resolve("kinds [1].parquet"), """
                SELECT 18446744073709551615::UBIGINT AS big, 255::UTINYINT AS small, 1.1::FLOAT AS single, 'nan'::DOUBLE AS nan,
                  'infinity'::DATE AS never, '-infinity'::TIMESTAMPTZ AS ever, '1969-12-31 23:59:59.999999'::TIMESTAMP AS naive,
                  '2024-01-01 00:00:00.000001'::TIMESTAMP_NS AS nanos, '10:15:00'::TIME AS clock, INTERVAL '1 month 2 days' AS span,
                  [1, 2] AS pair, {'a': 'b'} AS nested, '\\x00'::BLOB AS raw, true AS truth, NULL::DATE AS absent""");
        db.execute("CREATE FOREIGN TABLE stored () SERVER files OPTIONS (path 'kinds [1].parquet')");
        assertThat(types("stored"))
                .isEqualTo(
                        "numeric(20,0), smallint, real, double precision, date, timestamp with time zone, timestamp without time zone,"
                                + " timestamp without time zone, time without time zone, interval, jsonb, jsonb, bytea, boolean, date");
        assertThat(db.rows("SELECT * FROM stored WHERE truth AND never > '2024-01-01'"))
                .containsExactly(
                        "18446744073709551615|255|1.1|NaN|infinity|-infinity|1969-12-31 23:59:59.999999|2024-01-01 00:00:00.000001|10:15:00|1 mon 2 days|[1, 2]|{\"a\": \"b\"}|\\x00|t|null");
    }

    @Test
    void jsonLinesKeepTheirDigits() {
        db.write("log.jsonl", """
                {"userId": 12345678901234567890, "price": 1.10, "at": "2024-01-01T10:00:00Z", "zip": "01", "more": {"a": [1]}}

                {"userId": 2, "price": null, "more": "x", "late": true}
                """);
        db.execute(
                "CREATE FOREIGN TABLE log () SERVER files OPTIONS (path 'log.jsonl')",
                "CREATE FOREIGN TABLE declared (user_id numeric, absent text) SERVER files OPTIONS (path 'log.jsonl')");
        assertThat(types("log")).isEqualTo("numeric, numeric, timestamp with time zone, text, jsonb, boolean");
        assertThat(db.rows("SELECT * FROM log"))
                .containsExactly(
                        "12345678901234567890|1.10|2024-01-01 10:00:00+00|01|{\"a\": [1]}|null",
                        "2|null|null|null|\"x\"|t");
        assertThat(db.rows("SELECT * FROM declared")).containsExactly("12345678901234567890|null", "2|null");
        db.write("log.jsonl", "{\"userId\": 1}\n{\"userId\": 2");
        assertThat(db.error("SELECT * FROM log")).contains("log.jsonl", "line 2 is not valid JSON");
    }

    @Test
    void aValueThatDoesNotFitNamesItsColumn() {
        Sources.mariaDb(
                "types",
                "CREATE TABLE odd (big bigint unsigned, price decimal(6,3), word text, zero date, naive datetime(3), zoned timestamp NULL, long_time time,"
                        + " flag tinyint(1), nul text, exact bigint, document text, list text, missing int)",
                "INSERT INTO odd VALUES (9223372036854775808, 1.005, 'abc  ', '0000-00-00', '2024-01-01 10:00:00.5', '2024-01-01', '25:00', 2,"
                        + " concat('a', char(0)), 9007199254740993, '{', '{1.005}', NULL)");
        List<String> declarations = List.of(
                "big bigint",
                "price numeric(6,2)",
                "price integer",
                "price numeric(3,3)",
                "word varchar(3)",
                "word integer",
                "zero date",
                "naive timestamptz",
                "naive date",
                "naive timestamp(0)",
                "zoned timestamp",
                "long_time time",
                "flag boolean",
                "flag date",
                "nul text",
                "exact float8",
                "document jsonb",
                "list numeric(4,2)[]",
                "missing integer NOT NULL");
        db.execute(IntStream.range(0, declarations.size())
                .mapToObj(index -> "ADD c%d %s OPTIONS (column_name '%s') %s"
                        .formatted(
                                index,
                                declarations.get(index).split(" ", -1)[1],
                                declarations.get(index).split(" ", -1)[0],
                                declarations.get(index).endsWith("NULL") ? "NOT NULL" : ""))
                .collect(joining(
                        ", ", "CREATE FOREIGN TABLE odd (zero date) SERVER maria; ALTER FOREIGN TABLE odd ", "")));
        for (int index = 0; index < declarations.size(); index++) {
            assertThat(db.error("SELECT c" + index + " FROM odd"))
                    .as(declarations.get(index))
                    .contains("column \"c" + index + "\" of foreign table \"odd\"");
        }
        assertThat(db.rows("SELECT count(*) FROM odd WHERE zero IS NULL")).containsExactly("0");
    }

    private static String types(String table) {
        return String.join(
                ", ",
                db.rows("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '" + table
                        + "'::regclass AND attnum > 0 ORDER BY attnum"));
    }
}
