package dev.neki.parser;

import dev.neki.parser.SqlToken.Kind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cuts any text into tokens and comments, with the scanner that the parser uses. Only white space lies between them. It
 * never throws: what Postgres's scanner refuses becomes an {@link Kind#INVALID} token. An instance is for one thread.
 */
public final class Tokenizer {
    private final String text;
    private final Scanner scanner;
    private final boolean standardStrings;

    /** Starts at an index that is not inside a token. */
    public Tokenizer(String text, int offset, boolean standardConformingStrings) {
        this.text = text;
        this.scanner = new Scanner(text, standardConformingStrings, offset);
        this.standardStrings = standardConformingStrings;
    }

    /** Returns all tokens and comments of a text. */
    public static List<SqlToken> tokens(String text) {
        return new Tokenizer(text, 0, true).remaining();
    }

    /** Returns the tokens and comments from here to the end. */
    public List<SqlToken> remaining() {
        List<SqlToken> tokens = new ArrayList<>();
        for (SqlToken token = next(); token != null; token = next()) {
            tokens.add(token);
        }
        return tokens;
    }

    /** Returns the index at which the next token starts, or the length of the text. */
    public int nextStart() {
        while (Characters.isSpace(scanner.charAt(scanner.end))) {
            scanner.end++;
        }
        return scanner.end;
    }

    /** Returns the next token or comment; null at the end. */
    public @Nullable SqlToken next() {
        int start = nextStart();
        if (start >= text.length()) {
            return null;
        }
        Kind kind;
        try {
            kind = scan(start);
        } catch (SqlSyntaxException refused) {
            kind = Kind.INVALID;
            scanner.end = endOfInvalid(start);
        }
        return new SqlToken(kind, text.substring(start, scanner.end), start);
    }

    private Kind scan(int start) {
        if (scanner.startsComment(start)) {
            scanner.end = scanner.endOfComment(start);
            return text.charAt(start) == '-' ? Kind.LINE_COMMENT : Kind.BLOCK_COMMENT;
        }
        return switch (scanner.scan()) {
            case GrammarConstants.IDENT ->
                scanner.value != null
                        ? Kind.QUOTED_IDENTIFIER
                        : TokenKinds.ofWord(text, start, scanner.end, scanner.hash) == GrammarConstants.IDENT
                                ? Kind.IDENTIFIER
                                : Kind.KEYWORD;
            case Scanner.UNICODE_NAME -> Kind.QUOTED_IDENTIFIER;
            case GrammarConstants.SCONST, GrammarConstants.BCONST, GrammarConstants.XCONST, Scanner.UNICODE_STRING ->
                Kind.STRING;
            // The grammar reads N'a' as a type and a string.
            case GrammarConstants.NCHAR -> scan(scanner.end);
            case GrammarConstants.ICONST, GrammarConstants.FCONST -> Kind.NUMBER;
            case GrammarConstants.PARAM -> Kind.PARAMETER;
            case GrammarConstants.OTHER, GrammarConstants.EOF -> {
                scanner.end = start + 1;
                yield Kind.INVALID;
            }
            case GrammarConstants.EQUALS_GREATER -> Kind.PUNCTUATION;
            default -> Characters.isOperator(text.charAt(start)) ? Kind.OPERATOR : Kind.PUNCTUATION;
        };
    }

    /** Returns where the token that the scanner refused was meant to end, so that the text after it is read rightly. */
    private int endOfInvalid(int start) {
        char first = text.charAt(start);
        if (scanner.startsComment(start) || (first == '$' && !Characters.isDigit(scanner.charAt(start + 1)))) {
            return text.length();
        }
        int index = start;
        if (Characters.isOperator(first)) {
            while (Characters.isOperator(scanner.charAt(index)) && !scanner.startsComment(index)) {
                index++;
            }
            return index;
        }
        if (first != '\'' && first != '"' && !Characters.isNameStart(first)) {
            while (Characters.isNamePart(scanner.charAt(index)) || scanner.charAt(index) == '.') {
                index++;
            }
            return index;
        }
        while (text.charAt(index) != '\'' && text.charAt(index) != '"') {
            index++;
        }
        return endOfQuoted(index, text.charAt(index) == '\'' && (!standardStrings || (first | 0x20) == 'e'));
    }

    private int endOfQuoted(int open, boolean escapes) {
        char quote = text.charAt(open);
        for (int index = open + 1; index < text.length(); index++) {
            char next = text.charAt(index);
            if ((escapes && next == '\\') || (next == quote && scanner.charAt(index + 1) == quote)) {
                index++;
            } else if (next == quote) {
                return index + 1;
            }
        }
        return text.length();
    }
}
