package dev.neki.conformance.parser;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.parser.Parser;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.SqlToken;
import dev.neki.parser.Tokenizer;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.FunctionOption;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.format.SqlFormatter;
import dev.neki.parser.script.Script;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Formatting keeps the tree and the comments, and a second run changes nothing; also with comments put in anywhere. */
class FormatCorpusTest {
    private static final List<String> INSERTIONS = List.of(
            " -- c\n",
            "\n-- c\n",
            "\n\n-- c\n\n",
            " /* c */ ",
            "/*+ c */",
            " /* c */\n",
            "\n/* c\n d */ ",
            "\n\n",
            " /* c */ -- d\n",
            "\n/* c */ /* d */\n");

    private final Random random = new Random(Long.getLong("neki.seed", 1));
    private final List<String> faults = new ArrayList<>();

    @AfterEach
    void findsNoFault() {
        assertThat(faults.stream()
                        .sorted(Comparator.comparingInt(String::length))
                        .limit(8))
                .as("%d faults", faults.size())
                .isEmpty();
    }

    @Test
    void statements() {
        for (String sql : Corpus.parsed()) {
            check(sql, SqlFormatter.DEFAULT::format, FormatCorpusTest::trees);
            check(withComments(sql), anyFormatter()::format, FormatCorpusTest::trees);
        }
    }

    @Test
    void plpgsql() {
        List<String> bodies = new ArrayList<>();
        Corpus.lines("plpgsql").forEach(line -> bodies.add("begin " + line + "; end"));
        Corpus.parsed().forEach(sql -> Parser.parse(sql).forEach(tree -> bodies.addAll(bodies(tree))));
        bodies.removeIf(code -> !parses(code, Plpgsql::parse));

        assertThat(bodies).hasSizeGreaterThan(20);
        for (String code : bodies) {
            check(code, SqlFormatter.DEFAULT::formatPlpgsql, Plpgsql::parse);
            for (int round = 0; round < 5; round++) {
                check(withComments(code), anyFormatter()::formatPlpgsql, Plpgsql::parse);
            }
        }
    }

    @Test
    void scripts() {
        List<String> pieces = List.of(
                "select 1",
                "select a from t join u on true",
                ";",
                ";",
                ";",
                "\n",
                "\n",
                "\n\n",
                " ",
                "-- c\n",
                "/* c */",
                "\\gset\n",
                "\\echo 'a'\n",
                "\\x \\\\ ",
                "\\;",
                "\\r\n",
                "copy t from stdin;",
                "\n1\n\\.\n",
                "oops (",
                "\\copy t from stdin\n");
        for (int round = 0; round < Long.getLong("neki.mutants", 1000); round++) {
            StringBuilder script = new StringBuilder();
            random.ints(8, 0, pieces.size()).forEach(index -> script.append(pieces.get(index)));
            check(script + "\n", SqlFormatter.DEFAULT.withKeepsInvalid(true)::format, FormatCorpusTest::items);
        }
    }

    private SqlFormatter anyFormatter() {
        return SqlFormatter.DEFAULT
                .withWidth(20 + random.nextInt(80))
                .withKeywordCase(List.of(SqlFormatter.KeywordCase.values()).get(random.nextInt(3)));
    }

    private String withComments(String text) {
        List<SqlToken> tokens = Tokenizer.tokens(text);
        StringBuilder out = new StringBuilder(text);
        for (SqlToken token : tokens.reversed()) {
            if (random.nextInt(6) == 0) {
                out.insert(token.start(), " " + INSERTIONS.get(random.nextInt(INSERTIONS.size())));
            }
        }
        return out.toString();
    }

    private void check(String text, UnaryOperator<String> format, Function<String, Object> meaning) {
        String once = "";
        try {
            once = format.apply(text);
            String twice = format.apply(once);
            if (!meaning.apply(once).equals(meaning.apply(text))) {
                faults.add("another tree:\n" + text + "\n=>\n" + once);
            } else if (!comments(once).equals(comments(text))) {
                faults.add("other comments:\n" + text + "\n=>\n" + once);
            } else if (!twice.equals(once)) {
                faults.add("not idempotent:\n" + text + "\n=>\n" + once + "=>\n" + twice);
            }
        } catch (RuntimeException failure) {
            faults.add(failure + " " + failure.getStackTrace()[0] + ":\n" + text + "\n=>\n" + once);
        }
    }

    /** Includes the comments in dollar-quoted strings. */
    private static List<String> comments(String text) {
        return Tokenizer.tokens(text).stream()
                .flatMap(token -> token.isComment()
                        ? Stream.of(token.text())
                        : token.kind() == SqlToken.Kind.STRING && token.text().startsWith("$")
                                ? comments(token.text().replaceAll("^\\$[^$]*\\$|\\$[^$]*\\$$", "")).stream()
                                : Stream.empty())
                .toList();
    }

    private static Object items(String script) {
        return Script.parse(script).items().stream()
                .map(item -> item instanceof Script.Sql sql ? sql.statement() : item.text())
                .toList();
    }

    /** Returns the statements, with each body that parses in its printed form. */
    private static Object trees(String sql) {
        return Parser.parse(sql).stream()
                .map(tree -> Trees.rewrite(tree, node -> switch (node) {
                    case Do block ->
                        new Do(
                                block.bodies().stream()
                                        .map(FormatCorpusTest::printed)
                                        .toList(),
                                block.languages());
                    case FunctionOption.Source source ->
                        new FunctionOption.Source(printed(source.definition()), source.symbol());
                    default -> node;
                }))
                .toList();
    }

    private static String printed(String code) {
        if (parses(code, Plpgsql::parse)) {
            return Plpgsql.parse(code).toSql();
        }
        return parses(code, Parser::parse)
                ? Parser.parse(code).stream().map(Node::toSql).toList().toString()
                : code;
    }

    private static List<String> bodies(Node tree) {
        return tree instanceof Do block
                ? block.bodies()
                : Trees.findAll(tree, FunctionOption.Source.class).stream()
                        .map(FunctionOption.Source::definition)
                        .toList();
    }

    private static boolean parses(String text, Function<String, Object> parser) {
        try {
            return parser.apply(text) != null;
        } catch (SqlSyntaxException invalid) {
            return false;
        }
    }
}
