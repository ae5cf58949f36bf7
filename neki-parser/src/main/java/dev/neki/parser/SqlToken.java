package dev.neki.parser;

/**
 * A token or a comment, as a {@link Tokenizer} finds it.
 *
 * @param text as it is written, with its quotes
 * @param start the index of its first character
 */
public record SqlToken(Kind kind, String text, int start) {
    /** What a token is, as far as can be told without parsing. */
    public enum Kind {
        /** A word that the grammar knows. Many of them, such as {@code name}, can also be names. */
        KEYWORD,
        IDENTIFIER,
        QUOTED_IDENTIFIER,
        /** A string of any kind, with its prefix: {@code 'a'}, {@code E'a'}, {@code $$a$$}, {@code B'1'}. */
        STRING,
        NUMBER,
        /** {@code $1}. */
        PARAMETER,
        OPERATOR,
        /** One of {@code ( ) [ ] , ; . .. : :: := =>}. */
        PUNCTUATION,
        /** From two hyphens to the end of the line, without the line break. */
        LINE_COMMENT,
        BLOCK_COMMENT,
        /** Text that is no token, such as a backslash, {@code 1abc} or a string that never ends. */
        INVALID
    }

    /** Returns the index after its last character. */
    public int end() {
        return start + text.length();
    }

    public boolean isComment() {
        return kind == Kind.LINE_COMMENT || kind == Kind.BLOCK_COMMENT;
    }

    /** Tells whether this is a keyword or a name without quotes. */
    public boolean isWord() {
        return kind == Kind.KEYWORD || kind == Kind.IDENTIFIER;
    }

    /** Tells whether this is a given word, in any case, or a given symbol. */
    public boolean is(String wordOrSymbol) {
        return text.equalsIgnoreCase(wordOrSymbol);
    }
}
