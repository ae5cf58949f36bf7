package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;

import dev.neki.planner.plan.BindException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks the syntax of a {@code jsonpath}. It does not tell predicates from values, so it lets some wrong paths through. */
final class JsonPathSyntax {
    private static final String LETTER = "[^?%$.\\[\\]{}()|&!=<>@#,*:+/\\s\\\\\"-]";
    private static final String STRING = "\"(?:[^\"\\\\]|\\\\.)*+\"";
    private static final String DIGITS = "\\d(?:_?\\d)*+";
    private static final String NUMBER = "(?>0x\\p{XDigit}(?:_?\\p{XDigit})*+|0o[0-7](?:_?[0-7])*+|0b[01](?:_?[01])*+"
            + "|(?:(?:0|[1-9](?:_?\\d)*+)(?:\\.(?:" + DIGITS + ")?)?|\\." + DIGITS + ")(?:e[+-]?" + DIGITS + ")?)(?!"
            + LETTER + ")";

    private static final Pattern VALUE =
            token(NUMBER + "|\\$?" + STRING + "|\\$" + LETTER + "*|" + words("true|false|null"));
    private static final Pattern OPERATOR = token("==|!=|<>|<=|>=|&&|\\|\\||[<>+*/%-]|starts\\s+" + words("with"));
    private static final Pattern METHOD =
            token("\\.\\s*(?:abs|size|type|floor|double|ceiling|keyvalue|datetime|bigint|boolean|date|decimal|integer"
                    + "|number|string|time|time_tz|timestamp|timestamp_tz)\\s*\\((?:" + STRING + "|[^()\"])*+\\)");
    private static final Pattern KEY =
            token("\\.\\s*(?:\\*\\*(?:\\s*\\{[^{}]*})?|\\*|" + STRING + "|" + LETTER + "+)|\\[\\s*\\*\\s*]");
    private static final Pattern LIKE_REGEX = token("like_regex\\s*" + STRING + "(?:\\s*flag\\s*\"[ismxq]*\")?");

    /** Comments, and escapes outside strings, are not followed here. */
    private static final Pattern UNFOLLOWED = Pattern.compile("(?s)(?:" + STRING + "|[^\"\\\\/]|/(?!\\*))*+[\\\\/].*");

    private static final int MAX_DEPTH = 200;

    private final String text;
    private int position;
    private int filters;
    private int subscripts;

    private JsonPathSyntax(String text) {
        this.text = text;
    }

    static void check(String text) {
        rejectIf(text.isBlank(), "22P02", "invalid input syntax for type jsonpath: \"%s\"", text);
        if (!UNFOLLOWED.matcher(text).matches()
                && text.chars().filter(letter -> letter == '(' || letter == '[').count() < MAX_DEPTH) {
            JsonPathSyntax path = new JsonPathSyntax(text);
            path.accept(words("strict|lax"));
            path.expression();
            path.require("\\z");
        }
    }

    private void expression() {
        do {
            operand();
            accept(LIKE_REGEX);
        } while (accept(OPERATOR));
    }

    private void operand() {
        accept("[+!\\s-]+");
        if (accept("(?:exists\\s*)?\\(")) {
            expression();
            require("\\)");
            accept("is\\s+" + words("unknown"));
        } else if (!accept(VALUE) && !(filters > 0 && accept("@")) && !(subscripts > 0 && accept(words("last")))) {
            throw error();
        }
        boolean more;
        do {
            more = accept(METHOD) || accept(KEY) || filter() || subscript();
        } while (more);
    }

    private boolean filter() {
        if (!accept("\\?\\s*\\(")) {
            return false;
        }
        filters++;
        expression();
        filters--;
        require("\\)");
        return true;
    }

    private boolean subscript() {
        if (!accept("\\[")) {
            return false;
        }
        subscripts++;
        do {
            expression();
        } while (accept(",|" + words("to")));
        subscripts--;
        require("]");
        return true;
    }

    private void require(String token) {
        if (!accept(token)) {
            throw error();
        }
    }

    private boolean accept(String token) {
        return accept(token(token));
    }

    private boolean accept(Pattern token) {
        Matcher next = token.matcher(text).region(position, text.length());
        boolean found = next.lookingAt();
        position = found ? next.end() : position;
        return found;
    }

    private BindException error() {
        return new BindException(
                SYNTAX_ERROR, "syntax error at character " + (position + 1) + " of jsonpath \"" + text + "\"");
    }

    private static String words(String choices) {
        return "(?:" + choices + ")(?!" + LETTER + ")";
    }

    private static Pattern token(String pattern) {
        return Pattern.compile("(?is)\\s*(?:" + pattern + ")");
    }
}
