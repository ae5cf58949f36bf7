package dev.neki.server.connectors.jdbc;

import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.Datum;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows whose key is from {@code start} up to but not including {@code end}. A table's first range has no start and
 * takes the NULLs too, and its last has no end, so together they have every row whatever the keys have become.
 */
record KeyRange(
        String column, @Nullable BigInteger start, @Nullable BigInteger end) {
    /** Divides the keys from the least to the greatest evenly. */
    static List<KeyRange> divide(String column, BigInteger least, BigInteger greatest, int count) {
        BigInteger span = greatest.subtract(least).add(BigInteger.ONE);
        BigInteger parts = span.min(BigInteger.valueOf(count));
        List<KeyRange> ranges = new ArrayList<>();
        BigInteger start = null;
        for (int part = 1; part <= parts.intValue(); part++) {
            BigInteger end = part == parts.intValue()
                    ? null
                    : least.add(span.multiply(BigInteger.valueOf(part)).divide(parts));
            ranges.add(new KeyRange(column, start, end));
            start = end;
        }
        return ranges;
    }

    /** Returns the conditions that the range's rows pass. */
    List<Condition> conditions() {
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
}
