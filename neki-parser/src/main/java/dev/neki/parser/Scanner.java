package dev.neki.parser;

import dev.neki.parser.ast.Position;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tokens of a text, one at a time and without allocating for names, which all have the kind IDENT here.
 * After {@link #scan} the fields describe the token.
 */
final class Scanner {
    /** The kinds of {@code U&'...'} and {@code U&"..."}, whose escapes cannot be read until UESCAPE is known. */
    static final int UNICODE_STRING = -1;

    static final int UNICODE_NAME = -2;

    private static final int LONGEST_OPERATOR = 63;

    final String text;
    final Errors errors;
    int start;
    int end;

    /** The token's value; null for a name without quotes, which has {@link #hash} and {@link #hasCapitals} instead. */
    @Nullable
    String value;

    int hash;
    boolean hasCapitals;

    private final boolean standardStrings;

    /** Up to here lie the signs that were cut from the end of an operator; each is a token, with no need to look again. */
    private int signsEnd;

    /** Resumes at a token of a text that has been scanned before. */
    Scanner(String text, boolean standardStrings, int offset) {
        this.text = text;
        this.standardStrings = standardStrings;
        this.errors = new Errors(text);
        this.end = offset;
    }

    Scanner(String text, boolean standardStrings) {
        this(text, standardStrings, 0);
        if (text.indexOf(0) >= 0) {
            throw errors.at("22021", "invalid byte sequence for encoding \"UTF8\": 0x00", Position.NONE);
        }
    }

    /** Moves to the next token and returns its kind. */
    int scan() {
        int index = end;
        char first = charAt(index);
        while (Characters.isSpace(first)) {
            first = charAt(++index);
        }
        start = index;
        if (!Characters.isNameStart(first)) {
            return scanOther(first);
        }
        int wordHash = 0;
        boolean capitals = false;
        char next = first;
        do {
            wordHash = TokenKinds.hash(wordHash, next);
            capitals |= next >= 'A' && next <= 'Z';
            next = charAt(++index);
        } while (Characters.isNamePart(next));
        hash = wordHash;
        hasCapitals = capitals;
        value = null;
        end = index;
        return (next == '\'' || next == '&') && index == start + 1 ? scanPrefixed(first, next) : GrammarConstants.IDENT;
    }

    char charAt(int index) {
        return Characters.at(text, index);
    }

    /** Ends the token at an index, and returns its kind. */
    int finish(int kind, int tokenEnd, String tokenValue) {
        end = tokenEnd;
        value = tokenValue;
        return kind;
    }

    private int symbol(int kind, String symbol) {
        return finish(kind, start + symbol.length(), symbol);
    }

    private int scanOther(char first) {
        return switch (first) {
            case ',' -> symbol(GrammarConstants.COMMA, ",");
            case '(' -> symbol(GrammarConstants.LPAREN, "(");
            case ')' -> symbol(GrammarConstants.RPAREN, ")");
            case '[' -> symbol(GrammarConstants.LBRACKET, "[");
            case ']' -> symbol(GrammarConstants.RBRACKET, "]");
            case ';' -> symbol(GrammarConstants.SEMICOLON, ";");
            case 0 -> symbol(GrammarConstants.EOF, "");
            case '.' ->
                Characters.isDigit(charAt(start + 1))
                        ? NumberScanner.number(this)
                        : charAt(start + 1) == '.'
                                ? symbol(GrammarConstants.DOT_DOT, "..")
                                : symbol(GrammarConstants.DOT, ".");
            case ':' ->
                charAt(start + 1) == ':'
                        ? symbol(GrammarConstants.TYPECAST, "::")
                        : charAt(start + 1) == '='
                                ? symbol(GrammarConstants.COLON_EQUALS, ":=")
                                : symbol(GrammarConstants.COLON, ":");
            case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' -> NumberScanner.number(this);
            case '\'' ->
                standardStrings
                        ? QuoteScanner.string(this, start, GrammarConstants.SCONST)
                        : EscapeStringScanner.scan(this, start);
            case '"' -> QuoteScanner.name(this, start, GrammarConstants.IDENT);
            case '$' ->
                Characters.isDigit(charAt(start + 1)) ? NumberScanner.parameter(this) : QuoteScanner.dollarString(this);
            default ->
                startsComment(start)
                        ? scanAfterComments()
                        : Characters.isOperator(first)
                                ? scanOperator()
                                : symbol(GrammarConstants.OTHER, String.valueOf(first));
        };
    }

    private int scanPrefixed(char prefix, char next) {
        char letter = (char) (prefix | 0x20);
        if (next == '\'') {
            return switch (letter) {
                case 'e' -> EscapeStringScanner.scan(this, end);
                case 'b' -> QuoteScanner.bits(this, GrammarConstants.BCONST, "bit");
                case 'x' -> QuoteScanner.bits(this, GrammarConstants.XCONST, "hexadecimal");
                case 'n' -> finish(GrammarConstants.NCHAR, end, "nchar");
                default -> GrammarConstants.IDENT;
            };
        }
        char quote = letter == 'u' ? charAt(end + 1) : 0;
        if (quote == '\'' && !standardStrings) {
            throw errors.at("0A000", "unsafe use of string constant with Unicode escapes", Position.at(start));
        }
        return quote == '\''
                ? QuoteScanner.string(this, end + 1, UNICODE_STRING)
                : quote == '"' ? QuoteScanner.name(this, end + 1, UNICODE_NAME) : GrammarConstants.IDENT;
    }

    boolean startsComment(int index) {
        char first = charAt(index);
        return (first == '-' && charAt(index + 1) == '-') || (first == '/' && charAt(index + 1) == '*');
    }

    private int scanAfterComments() {
        int index = start;
        while (true) {
            if (Characters.isSpace(charAt(index))) {
                index++;
            } else if (startsComment(index)) {
                index = endOfComment(index);
            } else {
                end = index;
                return scan();
            }
        }
    }

    int endOfComment(int from) {
        return charAt(from) == '-' ? Characters.endOfLine(text, from) : endOfBlockComment(from);
    }

    private int endOfBlockComment(int from) {
        int depth = 0;
        int index = from;
        do {
            if (index >= text.length()) {
                throw errors.unterminated("/* comment", from);
            }
            int change = text.startsWith("/*", index) ? 1 : text.startsWith("*/", index) ? -1 : 0;
            depth += change;
            index += change == 0 ? 1 : 2;
        } while (depth > 0);
        return index;
    }

    private int scanOperator() {
        int last = start + 1;
        if (start >= signsEnd && Characters.isOperator(charAt(last))) {
            last = endOfOperator();
        }
        if (last == start + 1) {
            return switch (text.charAt(start)) {
                case '=' -> symbol(GrammarConstants.EQ, "=");
                case '<' -> symbol(GrammarConstants.LT, "<");
                case '>' -> symbol(GrammarConstants.GT, ">");
                case '+' -> symbol(GrammarConstants.PLUS, "+");
                case '-' -> symbol(GrammarConstants.MINUS, "-");
                case '*' -> symbol(GrammarConstants.STAR, "*");
                case '/' -> symbol(GrammarConstants.SLASH, "/");
                case '%' -> symbol(GrammarConstants.PERCENT, "%");
                case '^' -> symbol(GrammarConstants.CARET, "^");
                default -> symbol(GrammarConstants.OP, text.substring(start, last));
            };
        }
        if (last - start > LONGEST_OPERATOR) {
            throw errors.near("operator too long", start, last);
        }
        String operator = text.substring(start, last);
        return switch (operator) {
            case "<=" -> symbol(GrammarConstants.LE, operator);
            case ">=" -> symbol(GrammarConstants.GE, operator);
            case "<>", "!=" -> symbol(GrammarConstants.NE, "<>");
            case "=>" -> symbol(GrammarConstants.EQUALS_GREATER, operator);
            default -> symbol(GrammarConstants.OP, operator);
        };
    }

    /** An operator made only of SQL's own characters cannot end in a sign, so that {@code a<-1} compares with -1. */
    private int endOfOperator() {
        int last = start;
        boolean standard = true;
        while (Characters.isOperator(charAt(last)) && !startsComment(last)) {
            standard &= "+-*/<>=".indexOf(charAt(last++)) >= 0;
        }
        if (standard) {
            signsEnd = last;
            while (last > start + 1 && (charAt(last - 1) == '+' || charAt(last - 1) == '-')) {
                last--;
            }
        }
        return last;
    }
}
