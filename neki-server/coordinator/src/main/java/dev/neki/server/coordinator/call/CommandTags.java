package dev.neki.server.coordinator.call;

/** Reads and changes the row count that ends a command tag such as {@code INSERT 0 3}. */
public final class CommandTags {
    private CommandTags() {}

    /** Returns the count, or 0 if the tag has none. */
    public static long count(String tag) {
        return hasCount(tag) ? Long.parseLong(tag, tag.lastIndexOf(' ') + 1, tag.length(), 10) : 0;
    }

    /** Returns the tag with another count, or as it is if it has none. */
    public static String withCount(String tag, long count) {
        return hasCount(tag) ? tag.substring(0, tag.lastIndexOf(' ') + 1) + count : tag;
    }

    private static boolean hasCount(String tag) {
        return !tag.isEmpty() && Character.isDigit(tag.charAt(tag.length() - 1));
    }
}
