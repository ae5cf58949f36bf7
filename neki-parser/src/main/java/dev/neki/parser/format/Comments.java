package dev.neki.parser.format;

import dev.neki.parser.SqlToken;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The comments that go with one token. Each is written back in a way that attaches it to the same token again.
 *
 * @param headings the lines of comments above it; an empty one is a blank line
 * @param before those just before it on its line
 * @param after those that follow it on its line
 * @param fresh whether it must start a line, because a comment ends the one before
 * @param afterBlankLine whether a blank line stood before it and its headings
 */
record Comments(List<String> headings, List<String> before, List<String> after, boolean fresh, boolean afterBlankLine) {
    private static final Set<String> SEPARATORS = Set.of(",", ";");
    private static final Set<String> CLOSERS = Set.of(",", ";", ")", "]", "");

    /** A token or a comment, and the line breaks before it. */
    private record Spaced(String text, int breaks) {}

    /** Returns the comments of each token that is not one itself, and lastly those of the end of the text. */
    static List<Comments> attach(String text, List<SqlToken> tokens) {
        List<Comments> attached = new ArrayList<>();
        List<Spaced> gap = new ArrayList<>();
        int end = 0;
        boolean breakIsDue = false;
        for (SqlToken token : tokens) {
            int breaks = Math.max(lineBreaks(text, end, token.start()), breakIsDue || end == 0 ? 1 : 0);
            end = token.end();
            breakIsDue = false;
            if (token.isComment()) {
                gap.add(new Spaced(token.text(), breaks));
            } else if (SEPARATORS.contains(token.text()) && endsLine(gap, breaks) && !attached.isEmpty()) {
                // A leading comma moves up, before the comments.
                attach(List.of(), new Spaced(token.text(), 0), attached);
                breakIsDue = true;
            } else {
                attach(gap, new Spaced(token.text(), breaks), attached);
                gap.clear();
            }
        }
        attach(gap, new Spaced("", 1), attached);
        return attached;
    }

    /** Counts the line breaks in white space. */
    static int lineBreaks(String text, int from, int to) {
        int count = 0;
        for (int index = from; index < to; index++) {
            char next = text.charAt(index);
            count += next == '\n' || (next == '\r' && !text.startsWith("\n", index + 1)) ? 1 : 0;
        }
        return count;
    }

    private static boolean endsLine(List<Spaced> gap, int breaksAfter) {
        return !gap.isEmpty() && (breaksAfter > 0 || gap.stream().skip(1).anyMatch(comment -> comment.breaks() > 0));
    }

    private static void attach(List<Spaced> gap, Spaced token, List<Comments> attached) {
        List<Spaced> all = new ArrayList<>(gap);
        all.add(token);
        // Those up to the first line break follow the token before, and those after the last are on this token's line.
        int firstBreak = 0;
        while (firstBreak < all.size() && all.get(firstBreak).breaks() == 0) {
            firstBreak++;
        }
        int lastBreak = all.size() - 1;
        while (lastBreak > 0 && all.get(lastBreak).breaks() == 0) {
            lastBreak--;
        }
        boolean fresh = lastBreak > 0;
        boolean blank = firstBreak < all.size() && all.get(firstBreak).breaks() > 1;
        boolean trails = !fresh && CLOSERS.contains(token.text()) && !attached.isEmpty();
        int own = fresh ? firstBreak : trails ? gap.size() : 0;
        if (own > 0) {
            attached.getLast().after().addAll(texts(gap.subList(0, own)));
        }
        List<String> headings = new ArrayList<>();
        for (int index = own; fresh && own < lastBreak && index <= lastBreak; index++) {
            Spaced next = all.get(index);
            if (next.breaks() > 1) {
                headings.add("");
            }
            if (index < lastBreak) {
                headings.add(next.text());
            }
        }
        attached.add(new Comments(
                headings, texts(gap.subList(Math.max(own, lastBreak), gap.size())), new ArrayList<>(), fresh, blank));
    }

    private static List<String> texts(List<Spaced> comments) {
        return comments.stream().map(Spaced::text).toList();
    }
}
