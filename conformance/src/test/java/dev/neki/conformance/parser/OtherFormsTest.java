package dev.neki.conformance.parser;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.neki.parser.Parameterized;
import dev.neki.parser.Parser;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlToken;
import dev.neki.parser.Tokenizer;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.json.TreeJson;
import dev.neki.parser.placeholder.Placeholders;
import dev.neki.parser.placeholder.SqlTemplate;
import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.script.Script;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The corpus gives the same trees through JSON, as a script, and with placeholders. */
class OtherFormsTest {
    private static final List<String> TEXTS = Corpus.parsed();

    @Test
    void json() throws IOException {
        ObjectMapper jackson = new ObjectMapper();
        for (String sql : TEXTS) {
            for (Statement statement : Parser.parse(sql)) {
                String json = TreeJson.write(statement);

                assertThat(TreeJson.read(jackson.readTree(json).toPrettyString(), Statement.class))
                        .isEqualTo(statement)
                        .extracting(TreeJson::write)
                        .isEqualTo(json);
            }
        }
        for (String line : Corpus.lines("plpgsql")) {
            Body body = Plpgsql.parse("begin " + line + "\n; end");

            assertThat(TreeJson.read(TreeJson.write(body), Body.class)).isEqualTo(body);
        }
    }

    @Test
    void script() {
        List<String> texts = TEXTS.stream()
                .filter(sql -> !sql.contains("standard_conforming_strings"))
                .filter(sql -> Parser.parse(sql).stream().noneMatch(Copy.class::isInstance))
                .toList();

        assertThat(Script.parse(String.join("\n;", texts)).statements())
                .isEqualTo(texts.stream()
                        .flatMap(sql -> Parser.parse(sql).stream())
                        .toList());
    }

    /** Constants become question marks, which must mean what they do to the JDBC driver. */
    @Test
    void questionMarks() throws SQLException {
        int compared = 0;
        for (String sql : TEXTS) {
            if (Parser.parse(sql).size() != 1
                    || !Trees.findAll(Parser.parse(sql).getFirst(), Parameter.class)
                            .isEmpty()) {
                continue;
            }
            Statement statement = Parameterized.of(Parser.parse(sql).getFirst()).statement();
            if (Trees.findAll(statement, Parameter.class).isEmpty()) {
                continue;
            }
            String jdbc = withQuestionMarks(statement.toSql());
            SqlTemplate template = Placeholders.QUESTION_MARKS.parse(jdbc);
            String sent = org.postgresql.core.Parser.parseJdbcSql(jdbc, true, true, false, false, true)
                    .getFirst()
                    .nativeSql;

            assertThat(template.statements()).as(jdbc).isEqualTo(Parser.parse(sent));
            assertThat(template.toSql()).isEqualTo(jdbc);
            compared++;
        }
        assertThat(compared).isGreaterThan(30);
    }

    private static String withQuestionMarks(String sql) {
        StringBuilder out = new StringBuilder(sql);
        for (SqlToken token : Tokenizer.tokens(sql).reversed()) {
            if (token.kind() == SqlToken.Kind.PARAMETER) {
                out.replace(token.start(), token.end(), "?");
            } else if (token.kind() == SqlToken.Kind.OPERATOR) {
                out.replace(token.start(), token.end(), token.text().replace("?", "??"));
            }
        }
        return out.toString();
    }
}
