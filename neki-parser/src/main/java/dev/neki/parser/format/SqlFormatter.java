package dev.neki.parser.format;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.script.Script;

/**
 * Lays out SQL for people to read. Only white space and the case of keywords and types change, so every comment and hint
 * stays, and so does the tree. Formatting the result again changes nothing. It is thread-safe.
 *
 * @param width the columns that a line should fit in; a longer name, string or comment is never cut
 * @param formatsBodies whether to format the dollar-quoted SQL and PL/pgSQL of functions and DO blocks. Such a body is a
 *     string in its statement's tree, so there it is the body's own tree that stays. One that does not parse is left alone.
 * @param keepsInvalid whether to copy a statement that does not parse, and go on
 */
public record SqlFormatter(int width, KeywordCase keywordCase, boolean formatsBodies, boolean keepsInvalid) {
    /** 100 columns, keywords in upper case, bodies formatted, and an error for a statement that does not parse. */
    public static final SqlFormatter DEFAULT = new SqlFormatter(100, KeywordCase.UPPER, true, false);

    private static final int NARROWEST = 20;
    private static final int WIDEST = 10_000;

    /** How keywords are written. Types are in lower case, unless the case is kept. Names always stay as they are. */
    public enum KeywordCase {
        UPPER,
        LOWER,
        KEEP
    }

    public SqlFormatter {
        if (width < NARROWEST || width > WIDEST) {
            throw new IllegalArgumentException(
                    "the width must be from " + NARROWEST + " to " + WIDEST + ", not " + width);
        }
    }

    public SqlFormatter withWidth(int replacement) {
        return new SqlFormatter(replacement, keywordCase, formatsBodies, keepsInvalid);
    }

    public SqlFormatter withKeywordCase(KeywordCase replacement) {
        return new SqlFormatter(width, replacement, formatsBodies, keepsInvalid);
    }

    public SqlFormatter withFormatsBodies(boolean replacement) {
        return new SqlFormatter(width, keywordCase, replacement, keepsInvalid);
    }

    public SqlFormatter withKeepsInvalid(boolean replacement) {
        return new SqlFormatter(width, keywordCase, formatsBodies, replacement);
    }

    /**
     * Formats statements, or a whole {@link Script}, whose backslash commands and COPY data are copied. A statement may
     * have {@code ?} or {@code :name} placeholders. The result has no byte order mark, and CRLF if the text had.
     *
     * @throws SqlSyntaxException for the first statement that does not parse
     */
    public String format(String sql) {
        String formatted = new ScriptLayout(Script.parse(sql), this).text();
        return Script.endsLinesWithCrLf(sql) ? formatted.replace("\n", "\r\n") : formatted;
    }

    /**
     * Formats the code of a function or a DO block, as {@link Plpgsql#parse} takes it.
     *
     * @throws SqlSyntaxException if it does not parse
     */
    public String formatPlpgsql(String code) {
        return new CodeFormatter(this, true).plpgsql(code) + "\n";
    }
}
