package dev.neki.parser.format;

import dev.neki.parser.SqlToken;
import dev.neki.parser.SqlToken.Kind;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.format.SqlFormatter.KeywordCase;
import dev.neki.parser.keyword.Keyword;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Decides how each token of a parsed text is spelled, and whether a space goes before it. */
final class Words {
    /** What can follow the first word of a type that SQL spells with keywords. */
    private static final Set<String> TYPE_WORDS = Set.of("precision", "varying", "character", "char");

    /** Keywords that are written like calls, besides those that can name a column but no function. */
    private static final Set<String> CALLS = Set.of(
            "cast",
            "any",
            "some",
            "array",
            "operator",
            "current_time",
            "current_timestamp",
            "localtime",
            "localtimestamp",
            "current_schema",
            "second");

    private static final Set<String> NOT_CALLS = Set.of("values", "between", "exists");

    /** After one of these, a name with parentheses is a routine's signature. */
    private static final Set<String> ROUTINES = Set.of("function", "procedure", "routine", "aggregate");

    /** Keywords after which a sign is an operator with two operands. */
    private static final Set<String> OPERAND_ENDS = Set.of(
            ")",
            "]",
            "end",
            "null",
            "true",
            "false",
            "current_date",
            "current_time",
            "current_timestamp",
            "localtime",
            "localtimestamp",
            "year",
            "month",
            "day",
            "hour",
            "minute",
            "second");

    private final KeywordCase keywordCase;
    private final List<SqlToken> tokens;
    private final List<Comments> comments;
    private final BitSet callStarts = new BitSet();
    private final BitSet typeStarts = new BitSet();

    /** By index among the tokens. */
    private final BitSet types = new BitSet();

    private final BitSet callees = new BitSet();

    /** Takes tokens whose words have the kinds that the grammar gave them, and the trees that it made of them. */
    Words(SqlFormatter options, String text, List<SqlToken> all, List<? extends Node> trees) {
        this.keywordCase = options.keywordCase();
        this.tokens = withoutComments(all);
        this.comments = Comments.attach(text, all);
        trees.forEach(tree -> Trees.walk(tree, this::note));
        boolean routines = false;
        for (int index = 0; index < tokens.size(); index++) {
            int start = tokens.get(index).start();
            if (typeStarts.get(start)) {
                markType(index);
            } else if (callStarts.get(start) || (routines && keyword(index).isEmpty())) {
                callees.set(endOfName(index));
            }
            routines = ROUTINES.contains(keyword(index)) || (routines && !is(index, ";") && !is(index, "atomic"));
        }
    }

    /** Returns the words, and after them one with no text, which has the comments at the end. */
    List<Word> list() {
        return words(tokens);
    }

    /** Does the same with the spelling that parameters and operators have in another form of the text. */
    List<Word> spelledAs(List<SqlToken> written) {
        return words(withoutComments(written));
    }

    private List<Word> words(List<SqlToken> written) {
        List<Word> words = new ArrayList<>();
        for (int index = 0; index < tokens.size(); index++) {
            Kind kind = types.get(index) || isEndLabel(index)
                    ? Kind.IDENTIFIER
                    : tokens.get(index).kind();
            boolean besideColon = is(index, ":") || is(index - 1, ":");
            // Whether a colon is a slice's or a placeholder's depends on its spaces, so they stay.
            boolean glued = besideColon
                    ? written.get(index - 1).end() == written.get(index).start()
                    : isGlued(index);
            words.add(new Word(
                    kind,
                    spelling(index, kind, written.get(index).text()),
                    key(index, kind),
                    glued && (comments.get(index).before().isEmpty() || is(index - 1, "(")),
                    comments.get(index)));
        }
        words.add(new Word(Kind.PUNCTUATION, "", "", false, comments.getLast()));
        return words;
    }

    private static List<SqlToken> withoutComments(List<SqlToken> all) {
        return all.stream().filter(token -> !token.isComment()).toList();
    }

    private boolean note(Node node) {
        int offset = node.position().offset();
        if (offset >= 0 && node instanceof TypeName type && !type.columnType()) {
            typeStarts.set(offset);
        } else if (offset >= 0 && node instanceof FunctionCall) {
            callStarts.set(offset);
        }
        return true;
    }

    private void markType(int start) {
        int first = is(start, "setof") ? start + 1 : start;
        int last = endOfName(first);
        while (TYPE_WORDS.contains(keyword(last + 1))) {
            last++;
        }
        types.set(first, last + 1);
        callees.set(last);
        int zone = is(last + 1, "(") ? last + 4 : last + 1;
        if (is(zone + 1, "time") && is(zone + 2, "zone") && !is(zone, "at")) {
            types.set(zone, zone + 3);
        }
    }

    private int endOfName(int start) {
        int last = start;
        while (is(last + 1, ".")) {
            last += 2;
        }
        return last;
    }

    /** PL/pgSQL's tree does not keep the label after END, so it comes here as a keyword. */
    private boolean isEndLabel(int index) {
        return tokens.get(index).kind() == Kind.KEYWORD
                && (is(index + 1, ";") || index + 1 == tokens.size())
                && !Set.of("if", "case", "loop", "end").contains(keyword(index))
                && Keyword.find(keyword(index)) == null
                && (is(index - 1, "end") || (is(index - 1, "loop") && is(index - 2, "end")));
    }

    private String spelling(int index, Kind kind, String text) {
        // Postgres folds only ASCII letters.
        if (keywordCase == KeywordCase.KEEP
                || !tokens.get(index).isWord()
                || text.chars().anyMatch(each -> each > 127)) {
            return text;
        }
        if (kind == Kind.KEYWORD) {
            return keywordCase == KeywordCase.UPPER ? text.toUpperCase(Locale.ROOT) : text.toLowerCase(Locale.ROOT);
        }
        boolean shouted = text.equals(text.toUpperCase(Locale.ROOT));
        return types.get(index) && (shouted || tokens.get(index).kind() == Kind.KEYWORD)
                ? text.toLowerCase(Locale.ROOT)
                : text;
    }

    private String key(int index, Kind kind) {
        return switch (kind) {
            case KEYWORD -> keyword(index);
            case PUNCTUATION -> tokens.get(index).text();
            case OPERATOR -> isPrefix(index) ? "" : tokens.get(index).text();
            default -> "";
        };
    }

    private boolean isGlued(int index) {
        if (index == 0 || is(index - 1, "(") || is(index - 1, "[") || is(index - 1, "::")) {
            return true;
        }
        if (is(index - 1, ".") || is(index, ".")) {
            return !is(index - 1, Kind.NUMBER);
        }
        if (is(index - 1, "..") || is(index, "..")) {
            int range = is(index, "..") ? index : index - 1;
            return isSimpleBound(range - 1) && isSimpleBound(range + 1);
        }
        if (isCopiedType(index) || isCopiedType(index - 1)) {
            return true;
        }
        return switch (tokens.get(index).text()) {
            case ",", ";", ")", "]", "::" -> true;
            case "[" -> endsOperand(index - 1) || is(index - 1, "array");
            case "(" -> isSign(index - 1) || takesArguments(index - 1);
            default -> isSign(index - 1) && !is(index, Kind.OPERATOR);
        };
    }

    private boolean takesArguments(int index) {
        String word = keyword(index);
        if (word.isEmpty()) {
            return callees.get(index) && !is(index, Kind.OPERATOR) && !is(index, Kind.PUNCTUATION);
        }
        Keyword keyword = Keyword.find(word);
        return CALLS.contains(word)
                || (word.equals("all") && is(index - 1, Kind.OPERATOR))
                || (keyword != null && keyword.category() == Keyword.Category.COLUMN_NAME && !NOT_CALLS.contains(word));
    }

    private boolean isSimpleBound(int index) {
        return is(index, Kind.IDENTIFIER)
                || (is(index, Kind.NUMBER) && tokens.get(index).text().matches("\\d+"));
    }

    /** Tells whether this is the percent sign of {@code t.c%TYPE} or {@code t%ROWTYPE}. */
    private boolean isCopiedType(int index) {
        return is(index, "%")
                && (keyword(index + 1).equals("type") || keyword(index + 1).equals("rowtype"));
    }

    private boolean isSign(int index) {
        return (is(index, "-") || is(index, "+"))
                && isPrefix(index)
                && !ROUTINES.contains(keyword(index - 1))
                && !is(index - 1, "operator")
                && !is(index - 1, ".");
    }

    private boolean isPrefix(int index) {
        return !endsOperand(index - 1);
    }

    private boolean endsOperand(int index) {
        if (index < 0) {
            return false;
        }
        return switch (tokens.get(index).kind()) {
            case KEYWORD -> types.get(index) || OPERAND_ENDS.contains(keyword(index));
            case OPERATOR, PUNCTUATION ->
                OPERAND_ENDS.contains(tokens.get(index).text());
            default -> true;
        };
    }

    /** Returns a keyword in lower case, and nothing for any other token. */
    private String keyword(int index) {
        return is(index, Kind.KEYWORD) && !types.get(index)
                ? tokens.get(index).text().toLowerCase(Locale.ROOT)
                : "";
    }

    private boolean is(int index, Kind kind) {
        return index >= 0 && index < tokens.size() && tokens.get(index).kind() == kind;
    }

    private boolean is(int index, String text) {
        return index >= 0 && index < tokens.size() && tokens.get(index).is(text);
    }
}
