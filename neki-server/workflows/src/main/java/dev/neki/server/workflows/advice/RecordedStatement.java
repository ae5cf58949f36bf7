package dev.neki.server.workflows.advice;

import dev.neki.parser.SqlToken;
import dev.neki.parser.Tokenizer;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A statement of the application.
 *
 * @param millis the time that all its calls have taken, or 0 if that is not known
 */
public record RecordedStatement(String sql, String role, long calls, double millis) {
    /** The types whose constants are commonly written as {@code interval '1 day'}, at the end of a text. */
    private static final Pattern TYPE_OF_CONSTANT = Pattern.compile(
            "(?i)\\b(interval|date|uuid|jsonb?|timestamptz|time(stamp)?(\\s+with(out)?\\s+time\\s+zone)?)\\s*$");

    private static final Pattern FIELD_OF_EXTRACT = Pattern.compile("(?i)\\bextract\\s*\\(\\s*$");

    private static final Pattern START_OF_QUERY_OR_WRITE =
            Pattern.compile("(?i)select|insert|update|delete|merge|with|values|table|call|\\(");

    private static final Pattern POSITION_IN_GROUP_BY = Pattern.compile("(?i)\\bgroup\\s+by\\s+((\\d+,\\s*)*)$");

    private static final Pattern READS_CATALOG = Pattern.compile("(?i)\\b(from|join)\\s+pg_");

    /** How far back those patterns are looked for. */
    private static final int CONTEXT = 64;

    /**
     * Returns text that can be planned. Statistics put a parameter in place of every constant, also where SQL allows none.
     *
     * <pre>
     * interval $1          =&gt;   $1::interval
     * extract($1 FROM d)   =&gt;   extract(epoch FROM d)
     * GROUP BY $1, $2      =&gt;   GROUP BY 1, 2
     * </pre>
     */
    String parsableSql() {
        StringBuilder text = new StringBuilder();
        int copied = 0;
        List<SqlToken> parameters = Tokenizer.tokens(sql).stream()
                .filter(token -> token.kind() == SqlToken.Kind.PARAMETER)
                .toList();
        for (SqlToken parameter : parameters) {
            text.append(sql, copied, parameter.start());
            copied = parameter.end();
            int from = Math.max(0, text.length() - CONTEXT);
            String before = text.substring(from);
            Matcher type = TYPE_OF_CONSTANT.matcher(before);
            Matcher grouping = POSITION_IN_GROUP_BY.matcher(before);
            if (type.find()) {
                text.setLength(from + type.start());
                text.append(parameter.text()).append("::").append(type.group(1));
            } else if (grouping.find()) {
                text.append(1
                        + grouping.group(1)
                                .chars()
                                .filter(character -> character == ',')
                                .count());
            } else {
                text.append(FIELD_OF_EXTRACT.matcher(before).find() ? "epoch" : parameter.text());
            }
        }
        return text.append(sql, copied, sql.length()).toString();
    }

    /**
     * Whether a text that does not parse is of no interest: a command such as {@code SET work_mem = $1}, with parameters that SQL never
     * allows there, or a query of the catalog that a router has cut short.
     */
    boolean isNegligible() {
        List<SqlToken> tokens = Tokenizer.tokens(sql).stream()
                .filter(token -> !token.isComment())
                .toList();
        return tokens.stream().anyMatch(token -> token.kind() == SqlToken.Kind.PARAMETER)
                && (!START_OF_QUERY_OR_WRITE.matcher(tokens.getFirst().text()).matches()
                        || READS_CATALOG.matcher(sql).find());
    }
}
