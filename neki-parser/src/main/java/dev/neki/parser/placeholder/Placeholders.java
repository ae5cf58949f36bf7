package dev.neki.parser.placeholder;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.SqlToken;
import java.util.List;

/** A way to write parameters that a driver or a framework turns into Postgres's {@code $1}. */
public enum Placeholders {
    /** JDBC's {@code ?}. As for the Postgres driver, an operator's question mark is doubled: {@code data ?? 'key'}. */
    QUESTION_MARKS,

    /**
     * {@code :name}, as in Spring, Hibernate and Jdbi. An operator's question mark may be doubled or not. A colon is no
     * placeholder after an operand in brackets or in JSON_OBJECT: {@code a[1:n]} is a slice, and {@code a[:n]} is not.
     */
    NAMED;

    /**
     * Parses statements, whose placeholders become {@link dev.neki.parser.ast.Parameter}s.
     *
     * @throws SqlSyntaxException with a position in the given text; also if the text has a {@code $1}
     */
    public SqlTemplate parse(String sql) {
        NumberedText numbered = new NumberedText(sql, tokens(sql), this);
        try {
            return new SqlTemplate(this, numbered, Parser.parse(numbered.text()));
        } catch (SqlSyntaxException error) {
            throw numbered.inOriginal(error);
        }
    }

    /** Returns the tokens and comments of a text, with each placeholder as one token of the kind PARAMETER. */
    public List<SqlToken> tokens(String sql) {
        return PlaceholderTokens.of(sql, this);
    }
}
