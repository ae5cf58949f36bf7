package dev.neki.parser;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.nesting.DeepStack;
import java.util.List;

/** Parses the SQL of Postgres 18. Every method gives a tree or throws {@link SqlSyntaxException}, and is thread-safe. */
public final class Parser {
    /**
     * The most levels that a statement may nest; beyond it the error is 54001. A parenthesis, call or operator takes one
     * level and a subquery at most three. Lists, and chains of AND, OR or one set operator, take one however long they are.
     */
    public static final int MAX_DEPTH = 4096;

    private Parser() {}

    /** Parses statements separated by semicolons. Empty ones are left out. */
    public static List<Statement> parse(String sql) {
        return parse(sql, true);
    }

    /** Parses statements under the given setting of {@code standard_conforming_strings}. */
    public static List<Statement> parse(String sql, boolean standardConformingStrings) {
        ListBuilder<Statement> statements = new ListBuilder<>();
        for (SourceStatement statement : split(sql, standardConformingStrings)) {
            statements.add(statement.statement());
        }
        return statements.build();
    }

    /** Parses statements, and tells where each stands in the text. */
    public static List<SourceStatement> split(String sql, boolean standardConformingStrings) {
        return run(sql, standardConformingStrings, Grammar::Script);
    }

    /**
     * Parses statements, and returns their tokens and comments. Unlike a {@link Tokenizer}'s, a word is a KEYWORD only
     * where it is syntax, and an IDENTIFIER wherever it is a name.
     */
    public static List<SqlToken> tokens(String sql, boolean standardConformingStrings) {
        return WordRoles.tokens(
                sql,
                standardConformingStrings,
                grammar -> grammar.Script().stream()
                        .map(SourceStatement::statement)
                        .toList());
    }

    /** Tells whether a text has more than so many tokens, without the memory that its tree would take. */
    public static boolean hasMoreTokens(String sql, boolean standardConformingStrings, long limit) {
        if (sql.length() <= limit) {
            return false;
        }
        Scanner scanner = new Scanner(sql, standardConformingStrings);
        for (long count = 0; count <= limit; count++) {
            if (scanner.scan() == GrammarConstants.EOF) {
                return false;
            }
        }
        return true;
    }

    /** Tells whether a text begins with DO. Only its first token is read, so the text may have been cut short. */
    public static boolean startsWithDo(String sql) {
        try {
            return new Lexer(sql, true).next().kind == GrammarConstants.DO;
        } catch (SqlSyntaxException cutInFirstToken) {
            return false;
        }
    }

    /** Returns the index just after so many tokens of a text that has been parsed, counted from the start of one. */
    public static int endOfTokens(String sql, int start, int count) {
        Scanner scanner = new Scanner(sql, true, start);
        for (int index = 0; index < count; index++) {
            scanner.scan();
        }
        return scanner.end;
    }

    /** Parses a text that is one expression. */
    public static Expression parseExpression(String sql) {
        return run(sql, true, Grammar::Expression);
    }

    /** Parses a text that is one type, such as {@code numeric(10, 2)[]}. */
    public static TypeName parseTypeName(String sql) {
        return run(sql, true, Grammar::TypeName);
    }

    /** A rule of the grammar that a whole text must match. */
    interface Production<T> {
        T parse(Grammar grammar) throws ParseException;
    }

    static <T> T run(String sql, boolean standardStrings, Production<T> production) {
        try {
            return run(new Grammar(sql, standardStrings, DeepStack.SHALLOW_LEVELS), production);
        } catch (DeepStack.Needed deep) {
            return DeepStack.call(() -> run(new Grammar(sql, standardStrings, MAX_DEPTH), production));
        }
    }

    private static <T> T run(Grammar grammar, Production<T> production) {
        try {
            T result = production.parse(grammar);
            grammar.EndOfText();
            return result;
        } catch (ParseException mismatch) {
            throw grammar.syntaxError();
        }
    }
}
