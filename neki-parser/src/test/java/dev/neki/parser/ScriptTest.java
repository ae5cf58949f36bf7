package dev.neki.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.script.Script;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ScriptTest {
    private static final String DUMP = """
            --
            -- PostgreSQL database dump
            --
            \\restrict abc123
            SET client_encoding = 'UTF8';
            CREATE FUNCTION f() RETURNS text AS $$
              SELECT 'a;\\b';
            $$ LANGUAGE sql;
            COPY public.t (id, name) FROM stdin;
            1\tO'Brien; /* \\N
            \\\\.
            \\.

            COPY public.empty FROM stdin;
            \\.
            \\unrestrict abc123
            """;

    private static List<String> items(String text) {
        return Script.parse(text).items().stream()
                .map(item -> item.location().line() + " " + item.getClass().getSimpleName() + " " + item.text())
                .toList();
    }

    @Test
    void readsADump() {
        assertThat(items(DUMP))
                .containsExactly(
                        "4 MetaCommand \\restrict abc123",
                        "5 Sql SET client_encoding = 'UTF8'",
                        "6 Sql CREATE FUNCTION f() RETURNS text AS $$\n  SELECT 'a;\\b';\n$$ LANGUAGE sql",
                        "9 Sql COPY public.t (id, name) FROM stdin",
                        "10 CopyData 1\tO'Brien; /* \\N\n\\\\.\n",
                        "14 Sql COPY public.empty FROM stdin",
                        "15 CopyData ",
                        "16 MetaCommand \\unrestrict abc123");
    }

    @Test
    void readsAFileSavedOnWindowsLikeAClean() {
        assertThat(Script.parse("\uFEFF" + DUMP.replace("\n", "\r\n"))).isEqualTo(Script.parse(DUMP));
    }

    @Test
    void findsTheEndOfDataDespiteBlanksOrOtherLineBreaks() {
        for (String lineEnd : List.of("  \n", "\r")) {
            assertThat(Script.parse(DUMP.replace("\n", lineEnd)).items())
                    .extracting(item -> item.location().line())
                    .containsExactly(4, 5, 6, 9, 10, 14, 15, 16);
        }
    }

    @Test
    void keepsACarriageReturnThatIsData() {
        assertThat(items("SELECT 'a\r\nb';\n")).containsExactly("1 Sql SELECT 'a\r\nb'");
    }

    @Test
    void readsTheRestOfTheLineOfACopyAfterItsData() {
        assertThat(items(
                        "copy a from stdin; copy b from stdin; select\n'\n\\.\n2\n\\.\n3;\n\\copy c from stdin csv\n4"))
                .containsExactly(
                        "1 Sql copy a from stdin",
                        "2 CopyData '\n",
                        "1 Sql copy b from stdin",
                        "4 CopyData 2\n",
                        "1 Sql select\n" + " ".repeat(10) + "3",
                        "7 MetaCommand \\copy c from stdin csv",
                        "8 CopyData 4");
    }

    @Test
    void commandsSendResetOrInterruptAStatement() {
        assertThat(items("""
                select 1 as a \\gset p_
                select oops \\r
                \\echo 'a \\' \\x' \\x \\\\ select 2 \\; select 3;
                select 4 \\if :x
                + 1"""))
                .containsExactly(
                        "1 Sql select 1 as a",
                        "1 MetaCommand \\gset p_",
                        "2 MetaCommand \\r",
                        "3 MetaCommand \\echo 'a \\' \\x'",
                        "3 MetaCommand \\x",
                        "3 Sql select 2",
                        "3 Sql select 3",
                        "4 MetaCommand \\if :x",
                        "4 Sql select 4       \n+ 1");
    }

    @Test
    void keepsSemicolonsInRulesAndAtomicBodies() {
        assertThat(Script.parse("""
                create or replace rule r as on insert to t do (select 1; select 2);
                create function f() returns int begin atomic select case when a then 1 end; select 1 as end; end;
                create procedure p() begin atomic end;
                begin; end""").statements()).hasSize(5);
    }

    @Test
    void goesOnPastMistakes() {
        Script script = Script.parse("""
                select (1;
                select 1abc, ';';
                select E'\\u12;', "";
                \tselect '😀' frm t;
                copy t (,) from stdin;
                it's data
                \\.
                select :'name';
                select a
                  from good;
                select 'never ends; select 1;""");

        assertThat(script.errors()).extracting(error -> error.location().line()).containsExactly(1, 2, 3, 4, 5, 8, 11);
        assertThat(script.errors().get(3).report()).isEqualTo("""
                line 4, column 17: syntax error at or near "t"
                \tselect '😀' frm t;
                \t               ^""");
        assertThat(script.errors().get(5).hint()).contains("variables");
        Script.Sql good = script.items(Script.Sql.class).getFirst();
        assertThat(good.locate(Trees.findAll(good.statement(), TableRef.class)
                        .getFirst()
                        .position()))
                .hasToString("line 10, column 8");
        assertThatThrownBy(script::statements).hasMessage("syntax error at or near \";\"");
    }

    @Test
    void followsStandardConformingStrings() {
        assertThat(Script.parse("set standard_conforming_strings = off; select 'a\\';'; reset all; select 'a\\';")
                        .statements())
                .hasSize(4);
    }

    @Test
    void shortensALongLine() {
        String line = "a".repeat(100) + "!" + "b".repeat(100);

        assertThat(Location.of(line, 100).excerpt())
                .isEqualTo("..." + line.substring(40, 160) + "...\n" + " ".repeat(63) + "^");
    }

    @Test
    @Timeout(30)
    void costsNoMoreForManyMistakes() {
        List<SqlSyntaxException> errors =
                Script.parse("select 'é😀', 1x;\n".repeat(20_000)).errors();

        assertThat(errors.stream().map(SqlSyntaxException::report).toList().getLast())
                .startsWith("line 20000, column 14: trailing junk");
    }

    @Test
    void anyTextIsTokensAndItems() {
        List<String> pieces = List.of(
                "'",
                "\"",
                "$$",
                "$a$",
                "$1",
                "\\",
                "\\.",
                "\\g",
                ";",
                "\n",
                "\r",
                " ",
                "/*",
                "*/",
                "--",
                "e",
                "u&",
                "n",
                "x",
                "1",
                ".",
                "0x",
                "(",
                ")",
                "\0",
                "é",
                "+",
                "copy t from stdin",
                "\\copy ",
                "select ",
                "\\u");
        Random random = new Random(1);
        for (int round = 0; round < 4000; round++) {
            StringBuilder text = new StringBuilder();
            random.ints(10, 0, pieces.size()).forEach(index -> text.append(pieces.get(index)));
            int end = 0;
            for (SqlToken token : Tokenizer.tokens(text.toString())) {
                assertThat(text.substring(end, token.start())).isBlank();
                assertThat(token.text()).isNotEmpty();
                end = token.end();
            }
            assertThat(text.substring(end)).isBlank();
            Script.parse(text.toString()).errors().forEach(SqlSyntaxException::report);
        }
    }
}
