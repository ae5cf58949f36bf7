package dev.neki.planner.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.function.Predicate;

/** Chooses the names that Postgres gives to constraints, indexes and sequences, by which later migrations refer to them. */
final class DefaultNames {
    private static final int MAX_BYTES = 63;
    private static final int MAX_BYTES_OF_CHAR = 3;

    private DefaultNames() {}

    /** Returns {@code table_columns_label}, with a number after it if that is taken. */
    static String choose(String table, List<String> columns, String label, Predicate<String> taken) {
        String name = join(table, String.join("_", columns), label);
        for (int number = 1; taken.test(name); number++) {
            name = join(table, String.join("_", columns), label + number);
        }
        return name;
    }

    /** Joins the parts, and shortens the longer of the first two until the whole fits. The second may be empty. */
    static String join(String first, String second, String label) {
        int room = MAX_BYTES - label.length() - (second.isEmpty() ? 1 : 2);
        if ((first.length() + second.length()) * MAX_BYTES_OF_CHAR <= room) {
            return joined(first, second, label);
        }
        int firstBytes = first.getBytes(UTF_8).length;
        int secondBytes = second.getBytes(UTF_8).length;
        while (firstBytes + secondBytes > room) {
            if (firstBytes > secondBytes) {
                firstBytes--;
            } else {
                secondBytes--;
            }
        }
        return joined(clip(first, firstBytes), clip(second, secondBytes), label);
    }

    private static String joined(String first, String second, String label) {
        return second.isEmpty() ? String.join("_", first, label) : String.join("_", first, second, label);
    }

    private static String clip(String name, int bytes) {
        String clipped = name;
        while (clipped.getBytes(UTF_8).length > bytes) {
            clipped = clipped.substring(0, clipped.offsetByCodePoints(clipped.length(), -1));
        }
        return clipped;
    }
}
