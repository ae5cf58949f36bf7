package dev.neki.server.connectors.jdbc;

import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.Datum;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A split: the rows whose key is from {@code start} up to but not including {@code end}. The first has no start and takes
 * the NULLs too, and the last has no end, so together they have every row whatever the keys have become.
 */
record KeyRange(
        String column, @Nullable BigInteger start, @Nullable BigInteger end) {
    /** The split that has all rows. */
    static final String ALL = "all";

    private static final Pattern FORM = Pattern.compile("(?s)(.+) in \\[(-?\\d*),(-?\\d*)\\)");

    /** Divides the keys from the least to the greatest evenly. */
    static List<String> divide(String column, BigInteger least, BigInteger greatest, int count) {
        BigInteger span = greatest.subtract(least).add(BigInteger.ONE);
        BigInteger parts = span.min(BigInteger.valueOf(count));
        List<String> splits = new ArrayList<>();
        String start = "";
        for (int part = 1; part <= parts.intValue(); part++) {
            String end = part == parts.intValue()
                    ? ""
                    : least.add(span.multiply(BigInteger.valueOf(part)).divide(parts))
                            .toString();
            splits.add(column + " in [" + start + "," + end + ")");
            start = end;
        }
        return splits;
    }

    /** Returns what the rows of a split pass. */
    static List<Condition> conditions(String split) {
        if (split.equals(ALL)) {
            return List.of();
        }
        Matcher parts = FORM.matcher(split);
        if (!parts.matches()) {
            throw new IllegalArgumentException("\"" + split + "\" is not a range of keys");
        }
        return new KeyRange(parts.group(1), bound(parts.group(2)), bound(parts.group(3))).conditions();
    }

    private List<Condition> conditions() {
        List<Condition> conditions = new ArrayList<>();
        if (start != null) {
            conditions.add(compare(Condition.Operator.GREATER_OR_EQUAL, start));
        }
        if (end != null) {
            Condition below = compare(Condition.Operator.LESS, end);
            conditions.add(start == null ? new Condition.Or(List.of(below, new Condition.IsNull(column))) : below);
        }
        return conditions;
    }

    private Condition compare(Condition.Operator operator, BigInteger key) {
        return new Condition.Compare(column, operator, new Datum.Exact(new BigDecimal(key)));
    }

    private static @Nullable BigInteger bound(String text) {
        return text.isEmpty() ? null : new BigInteger(text);
    }
}
