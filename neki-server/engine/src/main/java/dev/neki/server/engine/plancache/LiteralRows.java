package dev.neki.server.engine.plancache;

import dev.neki.parser.QueryShape;
import dev.neki.parser.SqlToken;
import dev.neki.parser.Tokenizer;
import dev.neki.server.engine.plancache.LiteralColumn.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The text of an INSERT whose VALUES list has only constants, read by its tokens and without a tree.
 *
 * @param head all that precedes the word VALUES
 * @param tail all that follows the last row
 */
record LiteralRows(String head, List<LiteralColumn> columns, int count, String tail) {
    /** Returns null for any other text. The head and the tail have not been parsed. */
    static @Nullable LiteralRows read(String sql, boolean standardConformingStrings) {
        return new Reader(sql, standardConformingStrings).read();
    }

    private static final class Reader {
        private static final Pattern INTEGER = Pattern.compile("\\d{1,18}");
        private static final Pattern DECIMAL = Pattern.compile("(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?");

        private final String sql;
        private final boolean standardStrings;
        private final Tokenizer tokens;
        private final SqlToken end;
        private final List<LiteralColumn> columns = new ArrayList<>();
        private SqlToken next;

        Reader(String sql, boolean standardStrings) {
            this.sql = sql;
            this.standardStrings = standardStrings;
            this.tokens = new Tokenizer(sql, 0, standardStrings);
            this.end = new SqlToken(SqlToken.Kind.INVALID, "", sql.length());
            this.next = end;
        }

        @Nullable
        LiteralRows read() {
            take();
            if (!accept("insert")) {
                return null;
            }
            while (!next.is("values") && next.kind() != SqlToken.Kind.INVALID) {
                take();
            }
            SqlToken values = take();
            if (!values.is("values")) {
                return null;
            }
            int count = 0;
            do {
                if (!row(count++ == 0)) {
                    return null;
                }
            } while (accept(","));
            return new LiteralRows(sql.substring(0, values.start()), columns, count, sql.substring(next.start()));
        }

        private boolean row(boolean isFirst) {
            if (!accept("(")) {
                return false;
            }
            int width = 0;
            do {
                if (isFirst) {
                    columns.add(new LiteralColumn());
                }
                if (width == columns.size() || !constant(columns.get(width++))) {
                    return false;
                }
            } while (accept(","));
            return width == columns.size() && accept(")");
        }

        private boolean constant(LiteralColumn column) {
            SqlToken token = take();
            if (token.kind() == SqlToken.Kind.STRING) {
                return string(token.text(), column);
            }
            if (token.is("null")) {
                column.addNull();
                return true;
            }
            if (token.is("true") || token.is("false")) {
                column.add(Kind.BOOLEAN, token.text(), null);
                return true;
            }
            return token.is("-") ? number("-", take().text(), column) : number("", token.text(), column);
        }

        private static boolean number(String sign, String digits, LiteralColumn column) {
            boolean isInteger = INTEGER.matcher(digits).matches();
            if (!isInteger && !DECIMAL.matcher(digits).matches()) {
                return false;
            }
            column.add(isInteger ? Kind.INTEGER : Kind.DECIMAL, sign + digits, null);
            return true;
        }

        /** Bit strings and those with a prefix N or U& are left to the parser. */
        private boolean string(String written, LiteralColumn column) {
            if ("'Ee$".indexOf(written.charAt(0)) < 0) {
                return false;
            }
            String value = QueryShape.of(written, standardStrings)
                    .literals()
                    .getFirst()
                    .value();
            column.add(Kind.STRING, value, accept("::") ? take().text() : null);
            return true;
        }

        private boolean accept(String wordOrSymbol) {
            boolean found = next.is(wordOrSymbol);
            if (found) {
                take();
            }
            return found;
        }

        private SqlToken take() {
            SqlToken taken = next;
            do {
                SqlToken token = tokens.next();
                next = token == null ? end : token;
            } while (next.isComment());
            return taken;
        }
    }
}
