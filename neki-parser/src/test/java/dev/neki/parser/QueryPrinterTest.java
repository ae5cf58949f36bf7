package dev.neki.parser;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.parser.ast.And;
import dev.neki.parser.ast.ArrayComparison;
import dev.neki.parser.ast.Between;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Collate;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.DistinctFrom;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.InList;
import dev.neki.parser.ast.Indirection;
import dev.neki.parser.ast.IsTest;
import dev.neki.parser.ast.Like;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Not;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.Or;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quantifier;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.keyword.Keyword;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class QueryPrinterTest {
    private static final List<String> OPERATORS = List.of("=", "<", "+", "-", "*", "%", "^", "||", "@");

    @Test
    void printsMergeAsEveryVersionOfPostgresReadsIt() {
        assertThat(Parser.parse("merge into t using u on a when not matched by target then do nothing")
                        .getFirst()
                        .toSql())
                .isEqualTo("MERGE INTO t USING u ON a WHEN NOT MATCHED THEN DO NOTHING");
    }

    @Test
    void printsOneLineOrIndents() {
        var statement = RoundTrip.statement(
                "select a, count(*) n from t join (select 1 x) u on a = x where b::int > 0 group by a");
        assertThat(statement.toSql())
                .isEqualTo(
                        "SELECT a, count(*) AS n FROM t JOIN (SELECT 1 AS x) AS u ON a = x WHERE b::integer > 0 GROUP BY a");
        assertThat(statement.toIndentedSql()).isEqualTo("""
                SELECT a, count(*) AS n
                FROM t
                JOIN (
                  SELECT 1 AS x
                ) AS u ON a = x
                WHERE b::integer > 0
                GROUP BY a""");
    }

    @Test
    void keepsALoneScalarSubqueryAValue() {
        Expression scalar = RoundTrip.expression("(select b)");
        assertThat(new InList(ColumnRef.of("a"), List.of(scalar), false).toSql())
                .isEqualTo("a IN (COALESCE((SELECT b)))");
        assertThat(new ArrayComparison(ColumnRef.of("a"), QualifiedName.of("="), Quantifier.ANY, scalar).toSql())
                .isEqualTo("a = ANY (COALESCE((SELECT b)))");
    }

    @Test
    void printsEveryKeywordAsAName() {
        String template = """
                with @ (@) as (select @.@ as @, @(@ => @), @::@, @() over (@ rows @ preceding), json_object(@ : @),
                    xmlroot(@, version @), xmlexists(@ passing @ by ref), @ like @ escape @ into @
                from @ as @ (@), @() as (@ @), json_table(@, 'p' columns (@ @)) group by @(@) order by @ nulls first)
                insert into @ (@) values (@) on conflict (@ @) do update set @ = @""";
        for (Keyword keyword : Keyword.all()) {
            RoundTrip.statement(template.replace("@", '"' + keyword.word() + '"'));
        }
    }

    @Property(seed = "1", tries = 500)
    void keepsAnyTextText(@ForAll String text) {
        String value = text.replace("\0", "") + "\\'\"";
        assertThat(Parser.parseExpression(Quoting.string(value))).isEqualTo(Literal.of(value));
        assertThat(Parser.parseExpression(Quoting.identifier(value)))
                .isEqualTo(ColumnRef.of(Identifiers.truncate(value)));
    }

    @Property(seed = "1", tries = 5000)
    void parenthesisesTreesBuiltByHand(@ForAll Random random) {
        Expression tree = expression(random, 4);
        assertThat(Parser.parseExpression(tree.toSql())).as(tree.toSql()).isEqualTo(tree);
    }

    private static Expression expression(Random random, int depth) {
        if (depth == 0) {
            return List.of(ColumnRef.of("a"), Literal.of(-1), Literal.of(2), new DefaultValue())
                    .get(random.nextInt(4));
        }
        Expression left = expression(random, random.nextInt(depth));
        Expression right = expression(random, depth - 1);
        QualifiedName operator = QualifiedName.of(OPERATORS.get(random.nextInt(OPERATORS.size())));
        return switch (random.nextInt(16)) {
            case 0 -> new And(List.of(left instanceof And ? new Not(left) : left, right));
            case 1 -> new Or(List.of(left instanceof Or ? new Not(left) : left, right));
            case 2 -> new Not(right);
            case 3 -> new IsTest(right, IsTest.Kind.NULL, random.nextBoolean());
            case 4 -> new DistinctFrom(left, right, false);
            case 5 -> new Between(left, right, left, random.nextBoolean(), false);
            case 6 -> new Like(Like.Kind.LIKE, left, right, random.nextBoolean() ? left : null, false);
            case 7 -> new InList(right, List.of(left), random.nextBoolean());
            case 8 -> new ArrayComparison(right, operator, Quantifier.ANY, left);
            case 9 -> new Cast(right, TypeName.system("int4"));
            case 10 -> new Collate(right, QualifiedName.of("C"));
            case 11 -> Calls.sqlSyntax("timezone", Position.NONE, left, right);
            case 12 -> new Indirection(right, List.of(new Selector.Slice(left, left)));
            case 13 -> new OperatorCall(operator, null, right);
            case 14 -> new OperatorCall(operator, right, FunctionCall.of(QualifiedName.of("f"), List.of(left)));
            default -> new OperatorCall(operator, left, right);
        };
    }
}
