package dev.neki.parser;

import dev.neki.parser.keyword.Keyword;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Ties the keywords to the grammar's token kinds, and tells which kinds can stand where. */
final class TokenKinds {
    private static final int COLUMN = 1;
    private static final int TYPE_OR_FUNCTION = 2;
    private static final int LABEL = 4;
    private static final int BARE_LABEL = 8;
    private static final int PRIMARY = 16;
    private static final int PREFIX = 32;
    private static final int KEYWORD_TYPE = 64;
    private static final int KEYWORD_CALL = 128;
    private static final int KEYWORD_VALUE = 256;
    private static final int ENDS_SELECT_ITEM = 512;

    private static final int SLOTS = 4096;
    private static final short[] KIND_BY_HASH = new short[SLOTS];
    private static final int[] FLAGS = new int[GrammarConstants.tokenImage.length];
    private static final String[] WORDS = new String[FLAGS.length];

    static {
        Map<String, Integer> kinds = new HashMap<>();
        for (int kind = 0; kind < FLAGS.length; kind++) {
            String name = GrammarConstants.tokenImage[kind]
                    .replace("<", "")
                    .replace("_>", "")
                    .replace(">", "");
            kinds.put(name, kind);
            WORDS[kind] = name.toLowerCase(Locale.ROOT);
            Keyword keyword = Keyword.find(WORDS[kind]);
            if (keyword != null) {
                register(kind, keyword);
            }
        }
        FLAGS[GrammarConstants.IDENT] = COLUMN | TYPE_OR_FUNCTION | LABEL | BARE_LABEL | PRIMARY;
        mark(kinds, PRIMARY, "ICONST FCONST SCONST BCONST XCONST PARAM LPAREN TRUE FALSE NULL CASE CAST ARRAY");
        mark(kinds, PREFIX, "PLUS MINUS OP NOT NOT_LA DEFAULT UNIQUE");
        mark(kinds, KEYWORD_TYPE, """
                INT INTEGER SMALLINT BIGINT REAL FLOAT DECIMAL DEC NUMERIC BOOLEAN BIT CHARACTER CHAR VARCHAR
                NATIONAL NCHAR TIMESTAMP TIME INTERVAL JSON""");
        mark(kinds, KEYWORD_CALL, """
                EXTRACT NORMALIZE OVERLAY POSITION SUBSTRING TREAT TRIM NULLIF COALESCE GREATEST LEAST MERGE_ACTION
                XMLCONCAT XMLELEMENT XMLEXISTS XMLFOREST XMLPARSE XMLPI XMLROOT XMLSERIALIZE JSON JSON_OBJECT
                JSON_ARRAY JSON_SCALAR JSON_SERIALIZE JSON_QUERY JSON_EXISTS JSON_VALUE JSON_OBJECTAGG
                JSON_ARRAYAGG""");
        mark(kinds, KEYWORD_VALUE | PRIMARY, """
                CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP CURRENT_ROLE CURRENT_USER
                SESSION_USER SYSTEM_USER USER CURRENT_CATALOG""");
        mark(kinds, ENDS_SELECT_ITEM, """
                EOF COMMA RPAREN SEMICOLON INTO FROM WHERE GROUP HAVING WINDOW UNION INTERSECT EXCEPT ORDER LIMIT
                OFFSET FETCH FOR ON RETURNING WITH CREATE GRANT FORMAT_LA""");
    }

    private TokenKinds() {}

    private static void register(int kind, Keyword keyword) {
        FLAGS[kind] = LABEL
                | (keyword.bareLabel() ? BARE_LABEL : 0)
                | switch (keyword.category()) {
                    case UNRESERVED -> COLUMN | TYPE_OR_FUNCTION | PRIMARY;
                    case COLUMN_NAME -> COLUMN | PRIMARY;
                    case TYPE_OR_FUNCTION_NAME -> TYPE_OR_FUNCTION | PRIMARY;
                    case RESERVED -> 0;
                };
        int hash = 0;
        for (char character : keyword.word().toCharArray()) {
            hash = hash(hash, character);
        }
        int slot = hash & (SLOTS - 1);
        while (KIND_BY_HASH[slot] != 0) {
            slot = (slot + 1) & (SLOTS - 1);
        }
        KIND_BY_HASH[slot] = (short) kind;
    }

    private static void mark(Map<String, Integer> kinds, int flags, String names) {
        for (String name : names.split("\\s+", -1)) {
            FLAGS[Objects.requireNonNull(kinds.get(name), name)] |= flags;
        }
    }

    /** Adds a character to the hash of a word, ignoring its case. */
    static int hash(int hash, char character) {
        return hash * 31 + (character | 0x20);
    }

    /** Returns the kind of the word from {@code start} to {@code end}: a keyword's, or IDENT. */
    static int ofWord(String text, int start, int end, int hash) {
        for (int slot = hash & (SLOTS - 1); KIND_BY_HASH[slot] != 0; slot = (slot + 1) & (SLOTS - 1)) {
            int kind = KIND_BY_HASH[slot];
            if (WORDS[kind].length() == end - start && matches(WORDS[kind], text, start)) {
                return kind;
            }
        }
        return GrammarConstants.IDENT;
    }

    private static boolean matches(String word, String text, int start) {
        for (int index = 0; index < word.length(); index++) {
            if ((word.charAt(index) | 0x20) != (text.charAt(start + index) | 0x20)) {
                return false;
            }
        }
        return true;
    }

    /** Returns a keyword's spelling, in lower case. */
    static String word(int kind) {
        return WORDS[kind];
    }

    static boolean isColId(int kind) {
        return (FLAGS[kind] & COLUMN) != 0;
    }

    static boolean isTypeFunctionName(int kind) {
        return (FLAGS[kind] & TYPE_OR_FUNCTION) != 0;
    }

    static boolean isNonReservedWord(int kind) {
        return (FLAGS[kind] & (COLUMN | TYPE_OR_FUNCTION)) != 0;
    }

    static boolean isColLabel(int kind) {
        return (FLAGS[kind] & LABEL) != 0;
    }

    static boolean isBareLabel(int kind) {
        return (FLAGS[kind] & BARE_LABEL) != 0;
    }

    static boolean startsPrimary(int kind) {
        return (FLAGS[kind] & PRIMARY) != 0;
    }

    static boolean startsExpression(int kind) {
        return (FLAGS[kind] & (PRIMARY | PREFIX)) != 0;
    }

    static boolean startsKeywordType(int kind) {
        return (FLAGS[kind] & KEYWORD_TYPE) != 0;
    }

    /** Tells whether the keyword has syntax of its own when a parenthesis follows it. */
    static boolean isKeywordCall(int kind) {
        return (FLAGS[kind] & KEYWORD_CALL) != 0;
    }

    /** Tells whether the keyword is a reserved one that stands for a value, such as CURRENT_DATE. */
    static boolean isKeywordValue(int kind) {
        return (FLAGS[kind] & KEYWORD_VALUE) != 0;
    }

    static boolean endsSelectItem(int kind) {
        return (FLAGS[kind] & ENDS_SELECT_ITEM) != 0;
    }
}
