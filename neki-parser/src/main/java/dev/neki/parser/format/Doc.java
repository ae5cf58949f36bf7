package dev.neki.parser.format;

import java.util.ArrayList;
import java.util.List;

/** Text with the places where its lines can break, after Wadler's "prettier printer". */
sealed interface Doc {
    String INDENT = "  ";
    Doc EMPTY = new Concat(List.of(), false, false);
    Doc SPACE = new Line(When.NEVER, true, 0);

    /**
     * Text that is never cut.
     *
     * @param counts false for a comment at the end of a line, which may pass the width without reshaping the code
     */
    record Text(String text, boolean counts) implements Doc {}

    /**
     * A place where a line can break.
     *
     * @param space whether a space stands here if it does not
     * @param levels how far the new line is indented beyond the line on which the nearest group begins
     */
    record Line(When when, boolean space, int levels) implements Doc {}

    /**
     * Documents in a row.
     *
     * @param group whether it has lines of its own, which all break unless it fits on one line
     * @param broken whether it cannot stand on one line
     */
    record Concat(List<Doc> parts, boolean group, boolean broken) implements Doc {}

    /**
     * A document that must start a line, as one after a comment does. That breaks only the groups that begin before it.
     *
     * @param headings whole lines that go before it: comments, or empty for a blank line
     */
    record Fresh(List<String> headings, Doc body) implements Doc {}

    /** When a line breaks. */
    enum When {
        ALWAYS,
        WITH_GROUP,
        /** If the document after it does not fit as a whole. */
        UNLESS_WHOLE,
        /** If what follows, up to the next place to break, does not fit. */
        NEEDED,
        /** The same, but a group before it would rather break than leave that to this line. */
        LAST_RESORT,
        NEVER
    }

    static Doc text(String text) {
        return new Text(text, true);
    }

    static Doc line(int levels) {
        return new Line(When.WITH_GROUP, true, levels);
    }

    /** A line that is nothing where it does not break. */
    static Doc softLine(int levels) {
        return new Line(When.WITH_GROUP, false, levels);
    }

    static Doc hardLine(int levels) {
        return new Line(When.ALWAYS, true, levels);
    }

    /** Puts a line before what ends a block, and indents the comments above that as the block's contents. */
    static Doc closing(int contentLevels, Doc line, Doc closer) {
        return closer instanceof Fresh fresh
                ? concat(hardLine(contentLevels), new Fresh(fresh.headings(), EMPTY), line, fresh.body())
                : concat(line, closer);
    }

    static Doc group(Doc... parts) {
        return of(List.of(parts), true, false);
    }

    /** A group whose lines break, if {@code broken}, even where it would fit. */
    static Doc group(List<Doc> parts, boolean broken) {
        return of(parts, true, broken);
    }

    static Doc concat(Doc... parts) {
        return concat(List.of(parts));
    }

    static Doc concat(List<Doc> parts) {
        return of(parts, false, false);
    }

    private static Doc of(List<Doc> all, boolean group, boolean forced) {
        List<Doc> parts = new ArrayList<>(all);
        parts.removeIf(part -> part instanceof Concat concat && concat.parts().isEmpty());
        if (!parts.isEmpty() && parts.getFirst() instanceof Fresh fresh) {
            parts.set(0, fresh.body());
            return new Fresh(fresh.headings(), of(parts, group, forced));
        }
        return new Concat(parts, group, forced || parts.stream().anyMatch(Doc::mustBreak));
    }

    private static boolean mustBreak(Doc doc) {
        return switch (doc) {
            case Text text -> false;
            case Line line -> line.when() == When.ALWAYS;
            case Concat concat -> concat.broken();
            case Fresh fresh -> true;
        };
    }
}
