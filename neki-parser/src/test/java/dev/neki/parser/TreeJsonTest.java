package dev.neki.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.json.TreeJson;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TreeJsonTest {
    @Test
    void readsKeysInAnyOrderAndAnyEscape() {
        String json = """
                \uFEFF{ "value": "\\u00e9\\t\\"\\/", "kind": "STRING",\r
                  "position": null, "node": "Literal" }""";

        assertThat(TreeJson.read(json, Expression.class)).isEqualTo(Parser.parseExpression("'é\t\"/'"));
    }

    @Test
    void takesTheDeepestTrees() {
        Statement deep = Parser.parse(
                        "select " + "(select ".repeat(1000) + "1" + " + 1".repeat(1000) + ")".repeat(1000))
                .getFirst();

        assertThat(TreeJson.read(TreeJson.write(deep), Statement.class)).isEqualTo(deep);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TreeJson.read("[".repeat(1_000_000), Statement.class))
                .withMessageContaining("levels deep");
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", textBlock = """
            {"node":"Literal","kind":"INTEGER","value":"1 OR true"} -> not the one that its own SQL parses to
            {"node":"Literal","kind":"INTEGER","value":"1; DROP TABLE t"} -> not valid SQL
            {"node":"Literal","kind":"FLOAT","value":"1"} -> column 26: expected one of [INTEGER,
            {"node":"Literal","kind":"INTEGER","value":1} -> expected a value of the type String
            {"node":"Literal","kind":"NULL","valu":""} -> Literal has no component "valu"
            {"node":"Not"} -> lacks a component
            {"node":"Parameter"} -> lacks one of its components: [number, position]
            {"node":"Parameter","number":1.5} -> an integer
            {"node":"Parameter","number":1,"number":2} -> given twice
            {"node":"Parameter","number":1} x -> expected the end
            {"node":"Alias","name":"a","columns":[]} -> expected a value of the type Expression
            {"node":"SqlWriter"} -> there is no node
            {"node":"java.lang.Runtime"} -> there is no node
            {"node":"a\\u12"} -> invalid escape
            {"node":"a -> never ends
            {} -> needs the name of its record
            """)
    void namesWhatIsWrong(String json, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TreeJson.read(json, Expression.class))
                .withMessageContaining(message);
    }
}
