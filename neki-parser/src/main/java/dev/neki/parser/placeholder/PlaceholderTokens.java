package dev.neki.parser.placeholder;

import dev.neki.parser.SqlToken;
import dev.neki.parser.SqlToken.Kind;
import dev.neki.parser.Tokenizer;
import dev.neki.parser.keyword.Keyword;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds placeholders among Postgres's tokens, to which {@code =?} is one operator and {@code :name} is two tokens. */
final class PlaceholderTokens {
    /** Keywords that end an operand although they cannot name a column. */
    private static final Set<String> OPERAND_ENDS = Set.of("end", "null", "true", "false");

    /** Keywords that can name a column, but far more often come before an operand. */
    private static final Set<String> OPERAND_STARTS = Set.of("between", "zone", "escape");

    private PlaceholderTokens() {}

    static List<SqlToken> of(String sql, Placeholders style) {
        List<SqlToken> tokens = Tokenizer.tokens(sql);
        return switch (style) {
            case QUESTION_MARKS -> splitQuestionMarks(tokens);
            case NAMED -> joinNames(tokens);
        };
    }

    private static List<SqlToken> splitQuestionMarks(List<SqlToken> tokens) {
        List<SqlToken> result = new ArrayList<>();
        for (SqlToken token : tokens) {
            if (token.kind() != Kind.OPERATOR) {
                result.add(token);
                continue;
            }
            String text = token.text();
            int from = 0;
            for (int index = text.indexOf('?'); index >= 0; index = text.indexOf('?', index + 1)) {
                if (text.startsWith("??", index)) {
                    index++;
                } else {
                    addOperators(token, from, index, result);
                    result.add(new SqlToken(Kind.PARAMETER, "?", token.start() + index));
                    from = index + 1;
                }
            }
            addOperators(token, from, text.length(), result);
        }
        return result;
    }

    /** What is left of an operator can be several: {@code ?*-1} multiplies by -1. */
    private static void addOperators(SqlToken whole, int from, int to, List<SqlToken> result) {
        for (SqlToken part : Tokenizer.tokens(whole.text().substring(from, to))) {
            result.add(new SqlToken(part.kind(), part.text(), whole.start() + from + part.start()));
        }
    }

    private static List<SqlToken> joinNames(List<SqlToken> tokens) {
        List<SqlToken> result = new ArrayList<>();
        // For each open parenthesis or bracket, whether Postgres has a use of its own for a colon in it.
        Deque<Boolean> takesColon = new ArrayDeque<>();
        SqlToken previous = null;
        int index = 0;
        while (index < tokens.size()) {
            SqlToken token = tokens.get(index++);
            SqlToken next = index < tokens.size() ? tokens.get(index) : null;
            if (token.is("[")) {
                takesColon.push(true);
            } else if (token.is("(")) {
                takesColon.push(previous != null && (previous.is("json_object") || previous.is("json_objectagg")));
            } else if (token.is("]") || token.is(")")) {
                takesColon.poll();
            } else if (token.is(":")
                    && next != null
                    && next.isWord()
                    && next.start() == token.end()
                    && !(Boolean.TRUE.equals(takesColon.peek()) && endsOperand(previous))) {
                token = new SqlToken(Kind.PARAMETER, ":" + next.text(), token.start());
                index++;
            }
            result.add(token);
            previous = token.isComment() ? previous : token;
        }
        return result;
    }

    private static boolean endsOperand(@Nullable SqlToken token) {
        if (token == null) {
            return false;
        }
        String word = token.text().toLowerCase(Locale.ROOT);
        Keyword keyword = token.kind() == Kind.KEYWORD ? Keyword.find(word) : null;
        if (keyword == null) {
            return token.is(")")
                    || token.is("]")
                    || (token.kind() != Kind.OPERATOR && token.kind() != Kind.PUNCTUATION);
        }
        return switch (keyword.category()) {
            case UNRESERVED, COLUMN_NAME -> !OPERAND_STARTS.contains(word);
            case RESERVED, TYPE_OR_FUNCTION_NAME -> OPERAND_ENDS.contains(word);
        };
    }
}
