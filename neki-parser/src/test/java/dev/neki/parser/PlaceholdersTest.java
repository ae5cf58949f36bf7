package dev.neki.parser;

import static dev.neki.parser.placeholder.Placeholders.NAMED;
import static dev.neki.parser.placeholder.Placeholders.QUESTION_MARKS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.placeholder.Placeholders;
import dev.neki.parser.placeholder.SqlTemplate;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlaceholdersTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '`', textBlock = """
            QUESTION_MARKS -> select * from t where a=? and b<>-? limit? -> select * from t where a=$1 and b<>-$2 limit $3
            QUESTION_MARKS -> select ?||'?', ?::int, ?*-1, "?" /* ? */ -- ? -> select $1||'?', $2::int, $3*-1, "?"
            QUESTION_MARKS -> select d ?? 'a', d ??| ?, d??&?, d @?? ?, d??? -> select d ? 'a', d ?| $1, d?&$2, d @? $3, d?$4
            QUESTION_MARKS -> select a[?:?], $$?$$, f(x=>?) -> select a[$1:$2], $$?$$, f(x=>$3)
            QUESTION_MARKS -> select 1 offset ? rows fetch first ? rows only -> select 1 offset $1 limit $2
            QUESTION_MARKS -> update t set a = ?; delete from t where b in (?,?) -> update t set a = $1; delete from t where b in ($2,$3)
            NAMED -> select :a::int, :B, b::text, ':c' from t where x=:a limit :limit -> select $1::int, $2, b::text, ':c' from t where x=$1 limit $3
            NAMED -> select a[1:n], a[lo:hi], a[f(x):n], a[: n], a[name:value], a[:i], a[:i:n], a[:i : :j], a[1:] -> select a[1:n], a[lo:hi], a[f(x):n], a[:n], a[name:value], a[$1], a[$1:n], a[$1:$2], a[1:]
            NAMED -> select array[:a, :b], json_object('a':b, 'c': :c), f(x:=:a) -> select array[$1, $2], json_object('a':b, 'c':$3), f(x:=$1)
            NAMED -> select distinct on (a) :a, d ? :a, d ?| :b -> select distinct on (a) $1, d ? $1, d ?| $2
            NAMED -> select d ?? :a, array[x between :a and :b] -> select d ? $1, array[x between $1 and $2]
            """)
    void parsesAndPrintsBack(Placeholders style, String written, String numbered) {
        SqlTemplate template = style.parse(written);

        assertThat(template.statements()).isEqualTo(Parser.parse(numbered));
        assertThat(style.parse(template.toSql()).statements()).isEqualTo(template.statements());
        assertThat(style.parse(template.toSql()).names()).isEqualTo(template.names());
    }

    @Test
    void keepsTheSpellingOfOperators() {
        assertThat(NAMED.parse("select d ? :userId").toSql()).isEqualTo("SELECT d ? :userId");
        assertThat(NAMED.parse("select d ?? :userId").toSql()).isEqualTo("SELECT d ?? :userId");
    }

    @Test
    void tellsWhenQuestionMarksMove() {
        SqlTemplate template = QUESTION_MARKS.parse("select ?, ?");
        Select select = (Select) template.statement();
        Select swapped = select.withItems(select.items().reversed());

        assertThat(template.print(swapped).arrange(Arrays.asList("a", null))).containsExactly(null, "a");
        assertThatThrownBy(() -> template.toSql(swapped)).hasMessageContaining("[2, 1]");
        assertThatThrownBy(() -> template.toSql(select.withItems(List.of()))).hasMessageContaining("[]");
    }

    @Test
    void aRewriteCanAddANamedParameter() {
        SqlTemplate template =
                NAMED.parse("select :a from t").withName("tenant").withName("a");
        Select select = (Select) template.statement();

        assertThat(template.toSql(select.withWhere(Parser.parseExpression("owner = $2"))))
                .isEqualTo("SELECT :a FROM t WHERE owner = :tenant");
        assertThat(template.names()).containsExactly("a", "tenant");
        assertThatThrownBy(() -> template.withName("a or true")).hasMessageContaining("is no placeholder");
        assertThatThrownBy(() -> QUESTION_MARKS.parse("select ?").withName("a"))
                .hasMessageContaining("is no placeholder");
    }

    @Test
    void placesErrorsAndNodesInTheOriginal() {
        SqlTemplate template = NAMED.parse("select :long_name, :long_name from t");

        assertThat(template.locate(Trees.findAll(template.statement(), TableRef.class)
                        .getFirst()
                        .position()))
                .hasToString("line 1, column 36");
        assertThatThrownBy(() -> QUESTION_MARKS.parse("select ?, ?\nfrom ?"))
                .isInstanceOfSatisfying(
                        SqlSyntaxException.class,
                        error -> assertThat(error.report())
                                .isEqualTo("line 2, column 6: syntax error at or near \"?\"\nfrom ?\n     ^"));
        assertThatThrownBy(() -> QUESTION_MARKS.parse("select ?1")).hasMessage("syntax error at or near \"1\"");
        assertThatThrownBy(() -> QUESTION_MARKS.parse("select ?, $1")).hasMessageContaining("cannot be mixed");
    }
}
