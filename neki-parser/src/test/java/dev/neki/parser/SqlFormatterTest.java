package dev.neki.parser;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.parser.format.SqlFormatter;
import dev.neki.parser.format.SqlFormatter.KeywordCase;
import java.io.IOException;
import java.io.InputStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How formatted SQL looks. That it means the same is tested on the corpus, in the conformance module. */
class SqlFormatterTest {
    private static final SqlFormatter FORMATTER = SqlFormatter.DEFAULT;

    private static String resource(String name) throws IOException {
        try (InputStream input = SqlFormatterTest.class.getResourceAsStream(name)) {
            return new String(input.readAllBytes(), UTF_8);
        }
    }

    @Test
    void laysOutAScript() throws IOException {
        String expected = resource("formatted.sql");

        assertThat(FORMATTER.format(resource("unformatted.sql"))).isEqualTo(expected);
        assertThat(FORMATTER.format(expected)).isEqualTo(expected);
        assertThat(FORMATTER.format("\uFEFF" + resource("unformatted.sql").replace("\n", "\r\n")))
                .isEqualTo(expected.replace("\n", "\r\n"));
    }

    @ParameterizedTest
    @ValueSource(ints = {60, 80, 120})
    void onlyAStringPassesTheWidth(int width) throws IOException {
        assertThat(FORMATTER
                        .withWidth(width)
                        .format(resource("unformatted.sql"))
                        .lines())
                .filteredOn(line -> line.length() > width)
                .allMatch(line -> line.matches(".*('[^']{40,}'|--).*"));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '`', textBlock = """
            select name, Value as from, t.order, left(a,1) from "T" t -> SELECT name, Value AS from, t.order, left(a, 1) FROM "T" t
            select - -1, a-1, a- -b, +a, - (1), 2*-3, @ a -> SELECT - -1, a - 1, a - -b, +a, -(1), 2 * -3, @ a
            select 0xFF, 1_000, E'\\n', U&"d\\0061", N'a', $q$ a $q$, a!=b -> SELECT 0xFF, 1_000, E'\\n', U&"d\\0061", N'a', $q$ a $q$, a != b
            select a::DOUBLE PRECISION, cast(b as MyType), c::TIME(3) WITH TIME ZONE -> SELECT a::double precision, CAST(b AS MyType), c::time(3) with time zone
            select a operator(pg_catalog.+) b, (c).d, count( * ) -> SELECT a OPERATOR(pg_catalog.+) b, (c).d, count(*)
            select a[1: :hi], a[: n], :x::int from t where b=:b -> SELECT a[1: :hi], a[: n], :x::int FROM t WHERE b = :b
            select ?||?, d??'a' limit? -> SELECT ? || ?, d ?? 'a' LIMIT ?
            select /*+ SeqScan(t) */ * from t -> SELECT /*+ SeqScan(t) */ * FROM t
            drop function f (int), s.g (text) -> DROP FUNCTION f(int), s.g(text)
            set search_path to public -> SET search_path TO public
            do 'begin  null; end' -> DO 'begin  null; end'
            do $$ not  code $$ -> DO $$ not  code $$
            do language plperl $$ begin  end $$ -> DO LANGUAGE plperl $$ begin  end $$
            """)
    void spells(String written, String expected) {
        assertThat(FORMATTER.format(written)).isEqualTo(expected + "\n");
    }

    @Test
    void hasOptions() {
        assertThat(FORMATTER.withKeywordCase(KeywordCase.LOWER).format("SELECT A::INT"))
                .isEqualTo("select A::int\n");
        assertThat(FORMATTER.withKeywordCase(KeywordCase.KEEP).format("Select  A::INT"))
                .isEqualTo("Select A::INT\n");
        assertThat(FORMATTER.withFormatsBodies(false).format("do $$begin end$$"))
                .isEqualTo("DO $$begin end$$\n");
        assertThat(FORMATTER.withKeepsInvalid(true).format("select  :'a';select  1"))
                .isEqualTo("select  :'a';\nSELECT 1\n");
        assertThat(FORMATTER.format(" \n")).isEmpty();
    }

    @Test
    void refusesAMistake() {
        assertThatThrownBy(() -> FORMATTER.format("select 1;\nselect from from"))
                .isInstanceOfSatisfying(
                        SqlSyntaxException.class,
                        error -> assertThat(error.location()).hasToString("line 2, column 13"));
    }

    @Test
    void doesNotTakeAPlaceholderForTheMistake() {
        assertThatThrownBy(() -> FORMATTER.format("select ?, b from t wher a = 1"))
                .hasMessage("syntax error at or near \"a\"");
    }

    static Stream<String> largeTexts() {
        return Stream.of(
                "select " + "(select ".repeat(1000) + "1" + ")".repeat(1000),
                "select " + "case when a then ".repeat(1000) + "1" + " end".repeat(1000),
                "select 1 where a in (0" + ", 1".repeat(50_000) + ")",
                "select 1" + " union select 1".repeat(10_000),
                "select a" + " or a = 1".repeat(10_000),
                "do $$" + "begin ".repeat(1000) + "end; ".repeat(1000) + "$$");
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("largeTexts")
    @Timeout(60)
    void takesWhatTheParserDoes(String sql) {
        assertThat(FORMATTER.format(sql).length()).isBetween(sql.length() / 2, sql.length() * 30);
    }
}
