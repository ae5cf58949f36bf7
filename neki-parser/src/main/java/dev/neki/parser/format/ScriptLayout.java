package dev.neki.parser.format;

import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.SqlToken;
import dev.neki.parser.Tokenizer;
import dev.neki.parser.script.Script;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Puts each statement of a script on a new line, with a blank line where there was one and around a statement of several
 * lines. Whatever psql gives a meaning to is copied.
 */
final class ScriptLayout {
    private final Script script;
    private final String source;
    private final SqlFormatter options;
    private final StringBuilder out = new StringBuilder();

    /** Whether the next line parts two statements, one of which has several lines. */
    private boolean blankLineIsDue;

    /**
     * A stretch of the script.
     *
     * @param item what begins it; null if psql reads its items in another order than they are written
     * @param end after the item, or after its COPY data
     */
    private record Piece(Script.@Nullable Item item, int start, int end) {}

    ScriptLayout(Script script, SqlFormatter options) {
        this.script = script;
        this.source = script.text();
        this.options = options;
    }

    String text() {
        List<Piece> pieces = pieces();
        pieces.add(new Piece(null, source.length(), source.length()));
        int end = 0;
        for (int index = 0; index < pieces.size(); index++) {
            Piece piece = pieces.get(index);
            int next = pieces.get(Math.min(index + 1, pieces.size() - 1)).start();
            String text = format(piece, next);
            List<SqlToken> gap = Tokenizer.tokens(source.substring(end, piece.start()));
            if (isOnlySeparation(gap)) {
                blankLineIsDue |= text.contains("\n");
                int breaks = lineBreaks(writeComments(gap, end), piece.start());
                if (piece.item() instanceof Script.MetaCommand && breaks == 0 && gap.isEmpty() && !out.isEmpty()) {
                    out.append(' ');
                } else if (!text.isEmpty()) {
                    startLine(breaks > 1);
                }
            } else {
                out.append(source, end, piece.start());
            }
            out.append(text);
            blankLineIsDue = text.contains("\n");
            end = piece.end();
        }
        return out.isEmpty() || out.charAt(out.length() - 1) == '\n' ? out.toString() : out + "\n";
    }

    private List<Piece> pieces() {
        List<Piece> pieces = new ArrayList<>();
        for (Script.Item item : script.items()) {
            int start = item.location().offset();
            Piece piece = new Piece(item, start, start + item.text().length());
            if (item instanceof Script.CopyData) {
                Piece copy = pieces.removeLast();
                piece = new Piece(copy.item(), copy.start(), endOfData(piece.end()));
            }
            while (!pieces.isEmpty() && piece.start() < pieces.getLast().end()) {
                Piece overlapped = pieces.removeLast();
                piece = new Piece(
                        null, Math.min(overlapped.start(), piece.start()), Math.max(overlapped.end(), piece.end()));
            }
            pieces.add(piece);
        }
        return pieces;
    }

    private int endOfData(int lines) {
        return lines + (source.startsWith("\\.\r", lines) ? 3 : source.startsWith("\\.", lines) ? 2 : 0);
    }

    /** Returns a piece's new text, with the semicolon that stands anywhere before the next piece. */
    private String format(Piece piece, int next) {
        List<SqlToken> gap = Tokenizer.tokens(source.substring(piece.end(), next));
        boolean terminated = isOnlySeparation(gap) && gap.stream().anyMatch(token -> token.is(";"));
        Script.Item item = piece.item();
        if (item != null && source.startsWith(item.text(), piece.start())) {
            String data = source.substring(piece.start() + item.text().length(), piece.end());
            String formatted = formatted(item, terminated && data.isEmpty());
            if (formatted != null) {
                return formatted + data;
            }
        }
        String text = source.substring(piece.start(), piece.end());
        if (terminated && item instanceof Script.Invalid && text.equals(item.text())) {
            return text + ";";
        }
        // An interrupted statement may end in a backslash command or COPY data, which would take in the semicolon.
        return terminated && item == null ? text + "\n;" : text;
    }

    private @Nullable String formatted(Script.Item item, boolean terminated) {
        String sql = terminated ? item.text() + ";" : item.text();
        return switch (item) {
            case Script.Sql valid -> new CodeFormatter(options, valid.standardConformingStrings()).statement(sql);
            case Script.Invalid invalid -> {
                try {
                    yield new CodeFormatter(options, true).withPlaceholders(sql, invalid);
                } catch (SqlSyntaxException mistake) {
                    if (!options.keepsInvalid()) {
                        throw mistake;
                    }
                    yield null;
                }
            }
            case Script.MetaCommand command -> null;
            case Script.CopyData data -> null;
        };
    }

    private static boolean isOnlySeparation(List<SqlToken> gap) {
        return gap.stream().allMatch(token -> token.isComment() || token.is(";"));
    }

    /** Returns where the last comment ends. */
    private int writeComments(List<SqlToken> gap, int offset) {
        int end = offset;
        for (SqlToken token : gap) {
            if (token.isComment()) {
                int breaks = lineBreaks(end, offset + token.start());
                if (breaks == 0 && !out.isEmpty() && !endsWithLoneSemicolon()) {
                    out.append(' ');
                } else {
                    startLine(breaks > 1);
                }
                out.append(token.text());
                end = offset + token.end();
            }
        }
        return end;
    }

    /** Counts the line breaks in white space and semicolons. A line with only a semicolon is not a blank line. */
    private int lineBreaks(int from, int to) {
        int breaks = 0;
        for (String space : source.substring(from, to).split(";", -1)) {
            breaks = Math.max(breaks, Comments.lineBreaks(space, 0, space.length()));
        }
        return breaks;
    }

    private boolean endsWithLoneSemicolon() {
        return out.indexOf("\n;", out.length() - 2) >= 0;
    }

    private void startLine(boolean blank) {
        out.append(out.isEmpty() ? "" : blank || blankLineIsDue ? "\n\n" : "\n");
        blankLineIsDue = false;
    }
}
