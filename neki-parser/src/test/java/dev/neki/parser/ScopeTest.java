package dev.neki.parser;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.scope.ScopedTrees;
import dev.neki.parser.scope.Tables;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the rewrites mean is compared with Postgres in the conformance module. */
class ScopeTest {
    /** Each column is named after the table that it belongs to. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "select (select x.b from b x), x.a from a x",
                "select (select from b x, (select x.a) s) from a x",
                "select (select from b x, lateral (select x.b) s, f(x.b)) from a x",
                "select (select from b x, c join d on x.a) from a x",
                "select (select from (b x join c on x.b) j where x.a) from a x",
                "select (with w as (select x.a) select from b x) from a x",
                "update a x set v = x.a from b where b.b returning (select s.b.b from c b)"
            })
    void placesAQualifiedColumn(String sql) {
        List<String> names = new ArrayList<>();
        List<String> tables = new ArrayList<>();
        ScopedTrees.walk(Parser.parse(sql).getFirst(), (node, scope) -> {
            if (node instanceof ColumnRef column) {
                names.add(column.names().getLast());
                tables.add(((TableRef) scope.itemOf(column)).name().name());
            }
            return true;
        });

        assertThat(tables).isNotEmpty().isEqualTo(names);
    }

    @Test
    void rewritesDeepStatements() {
        Statement deep = Parser.parse("select from " + "(select from ".repeat(500) + "t"
                        + " left join t on true".repeat(1000) + ")".repeat(500))
                .getFirst();

        Statement rewritten = Tables.addCondition(
                Tables.rename(deep, name -> QualifiedName.of("u")), name -> Parser.parseExpression("ok"));

        assertThat(rewritten.toSql().split("t\\.ok", -1)).hasSize(1002);
    }
}
