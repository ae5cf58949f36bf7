package dev.neki.parser;

import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A place in a text, as an editor shows it. Lines and columns count from 1, and a column is one Unicode character. */
public final class Location implements Serializable {
    private static final long serialVersionUID = 1L;

    /** The most characters that an excerpt shows on each side of the caret. */
    private static final int EXCERPT_REACH = 60;

    private final Lines lines;
    private final int offset;

    private Location(Lines lines, int offset) {
        this.lines = lines;
        this.offset = Math.clamp(offset, 0, lines.text.length());
    }

    /** Returns the place of an index in a text, such as the offset of a node's position. */
    public static Location of(String text, int offset) {
        return new Location(new Lines(text), offset);
    }

    /** Returns the place so many {@code char}s further on. The two share one index of the text's lines. */
    public Location plus(int distance) {
        return new Location(lines, offset + distance);
    }

    /** Returns the index in the text, from 0. */
    public int offset() {
        return offset;
    }

    public int line() {
        int found = Arrays.binarySearch(lines.starts(), offset);
        return found >= 0 ? found + 1 : -found - 1;
    }

    public int column() {
        return lines.text.codePointCount(lineStart(), offset) + 1;
    }

    /** Returns two lines: the text's line, shortened if it is long, and a caret under this place. */
    public String excerpt() {
        String text = lines.text;
        int start = lineStart();
        int from = offset;
        for (int count = 0; count < EXCERPT_REACH && from > start; count++) {
            from = text.offsetByCodePoints(from, -1);
        }
        int to = offset;
        for (int count = 0; count < EXCERPT_REACH && !endsLine(to); count++) {
            to = text.offsetByCodePoints(to, 1);
        }
        String before = (from > start ? "..." : "") + text.substring(from, offset);
        return before + text.substring(offset, to) + (endsLine(to) ? "" : "...") + "\n"
                + before.replaceAll("[^\t]", " ") + "^";
    }

    /** Returns the position as Postgres reports it: in characters of the whole text, from 1. */
    int position() {
        return lines.text.codePointCount(0, offset) + 1;
    }

    private int lineStart() {
        return lines.starts()[line() - 1];
    }

    private boolean endsLine(int index) {
        return index == lines.text.length() || lines.text.charAt(index) == '\n' || lines.text.charAt(index) == '\r';
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Location that && offset == that.offset && lines.text.equals(that.lines.text);
    }

    @Override
    public int hashCode() {
        return offset;
    }

    @Override
    public String toString() {
        return "line " + line() + ", column " + column();
    }

    /** A text and where its lines start, which is found when it is first asked for. */
    private static final class Lines implements Serializable {
        private static final long serialVersionUID = 1L;

        private final String text;
        private transient volatile int @Nullable [] starts;

        Lines(String text) {
            this.text = text;
        }

        int[] starts() {
            int[] known = starts;
            if (known == null) {
                known = IntStream.rangeClosed(0, text.length())
                        .filter(this::startsLine)
                        .toArray();
                starts = known;
            }
            return known;
        }

        private boolean startsLine(int index) {
            char previous = index == 0 ? '\n' : text.charAt(index - 1);
            return previous == '\n' || (previous == '\r' && Characters.at(text, index) != '\n');
        }
    }
}
