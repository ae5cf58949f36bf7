package dev.neki.parser.format;

import dev.neki.parser.Parser;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.SqlToken;
import dev.neki.parser.SqlToken.Kind;
import dev.neki.parser.Tokenizer;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.nesting.DeepStack;
import dev.neki.parser.placeholder.Placeholders;
import dev.neki.parser.placeholder.SqlTemplate;
import dev.neki.parser.script.Script;
import java.util.List;
import java.util.function.Function;

/** Formats one statement with the body that it may have, and checks that the result has the same tokens. */
final class CodeFormatter {
    /** The brackets that can nest in a text that is laid out on the caller's stack. */
    private static final int SHALLOW_BRACKETS = 16;

    private final SqlFormatter options;
    private final boolean standardStrings;

    CodeFormatter(SqlFormatter options, boolean standardStrings) {
        this.options = options;
        this.standardStrings = standardStrings;
    }

    String statement(String sql) {
        List<Statement> trees = Parser.parse(sql, standardStrings);
        List<Word> words = new Words(options, sql, Parser.tokens(sql, standardStrings), trees).list();
        if (options.formatsBodies()) {
            words.replaceAll(word -> withBody(word, trees.getFirst()));
        }
        return print(words, StepLayout::statements, this::tokens);
    }

    /** Tries each kind of placeholder. If none helps, the error is that of the reading which gets furthest. */
    String withPlaceholders(String sql, Script.Invalid plain) {
        SqlSyntaxException furthest = plain.error();
        for (Placeholders style : Placeholders.values()) {
            SqlTemplate template;
            try {
                template = style.parse(sql);
            } catch (SqlSyntaxException invalid) {
                SqlSyntaxException placed = invalid.within(plain.location());
                furthest = offset(placed) > offset(furthest) ? placed : furthest;
                continue;
            }
            String numbered = template.numberedSql();
            List<SqlToken> tokens = Parser.tokens(numbered, true);
            List<SqlToken> written = style.tokens(sql);
            if (written.size() == tokens.size()) {
                Words words = new Words(options, numbered, tokens, template.statements());
                return print(words.spelledAs(written), StepLayout::statements, style::tokens);
            }
        }
        throw furthest;
    }

    private static int offset(SqlSyntaxException error) {
        return error.location() == null ? 0 : error.location().offset();
    }

    String plpgsql(String code) {
        return print(plpgsqlWords(code), StepLayout::plpgsql, this::tokens);
    }

    private List<Word> plpgsqlWords(String code) {
        return new Words(
                        options,
                        code,
                        Plpgsql.tokens(code, standardStrings),
                        List.of(Plpgsql.parse(code, standardStrings)))
                .list();
    }

    /** Replaces a function's or a DO block's dollar-quoted code by the same, formatted. */
    private Word withBody(Word word, Statement statement) {
        if (word.kind() != Kind.STRING || !word.text().startsWith("$")) {
            return word;
        }
        String quote = word.text().substring(0, word.text().indexOf('$', 1) + 1);
        String code = word.text().substring(quote.length(), word.text().length() - quote.length());
        String language = switch (statement) {
            case Do block when block.bodies().equals(List.of(code)) -> block.language();
            case CreateFunction function when function.source().stream().anyMatch(code::equals) -> function.language();
            default -> "";
        };
        try {
            return switch (language) {
                case "plpgsql" -> word.withText(quote + "\n" + plpgsql(code) + "\n" + quote);
                case "sql" ->
                    Parser.parse(code, standardStrings).isEmpty()
                            ? word
                            : word.withText(quote + "\n" + sqlBody(code) + "\n" + quote);
                default -> word;
            };
        } catch (SqlSyntaxException invalid) {
            return word;
        }
    }

    private String sqlBody(String code) {
        List<Statement> trees = Parser.parse(code, standardStrings);
        List<Word> words = new Words(options, code, Parser.tokens(code, standardStrings), trees).list();
        return print(words, all -> Doc.concat(Doc.hardLine(1), StepLayout.statements(all)), this::tokens);
    }

    private List<SqlToken> tokens(String text) {
        return new Tokenizer(text, 0, standardStrings).remaining();
    }

    private String print(List<Word> words, Function<List<Word>, Doc> layout, Function<String, List<SqlToken>> scanner) {
        Doc doc =
                Part.depth(words) <= SHALLOW_BRACKETS ? layout.apply(words) : DeepStack.call(() -> layout.apply(words));
        String text = DocPrinter.print(doc, options.width());
        List<String> expected =
                words.stream().map(Word::text).filter(word -> !word.isEmpty()).toList();
        List<SqlToken> found = scanner.apply(text);
        if (!found.stream()
                .filter(token -> !token.isComment())
                .map(SqlToken::text)
                .toList()
                .equals(expected)) {
            throw new IllegalStateException("formatting would change the tokens of " + String.join(" ", expected));
        }
        return text;
    }
}
