package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks that the tags of an {@code xml} literal are closed and nest. It passes a text with comments, declarations or CDATA. */
final class XmlLiterals {
    /** A start, an end or an empty tag, or else a lone bracket. */
    private static final Pattern TAG =
            Pattern.compile("<(?:(/?)([^\\s<>/\"']++)(?:[^<>/\"']++|\"[^\"]*+\"|'[^']*+')*+(/?)>)?");

    private XmlLiterals() {}

    static void check(String text) {
        rejectIf(!text.contains("<!") && !text.contains("<?") && !tagsNest(text), "2200N", "invalid XML content");
    }

    private static boolean tagsNest(String text) {
        List<String> open = new ArrayList<>();
        Matcher tag = TAG.matcher(text);
        while (tag.find()) {
            String name = tag.group(2);
            if (name == null) {
                return false;
            }
            if (!tag.group(1).isEmpty()) {
                if (open.isEmpty() || !open.removeLast().equals(name)) {
                    return false;
                }
            } else if (tag.group(3).isEmpty()) {
                open.add(name);
            }
        }
        return open.isEmpty();
    }
}
