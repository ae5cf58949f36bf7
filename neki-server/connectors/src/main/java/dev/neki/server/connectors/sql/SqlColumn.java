package dev.neki.server.connectors.sql;

import dev.neki.sidecar.connector.Datum;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * A column of a source that speaks SQL.
 *
 * @param type the Postgres type that holds its values
 * @param select the expression to select, in which {@code %1$s} stands for the column
 * @param comparable the kind of value with which the source compares it as Postgres would, if there is one
 * @param precision with {@code scale}, the digits of a number with which it can be compared exactly
 * @param plainEquality whether the source's own {@code =} accepts any text, and so can bring in an index
 */
public record SqlColumn(
        String name,
        String type,
        Reading reading,
        String select,
        @Nullable Class<? extends Datum> comparable,
        int precision,
        int scale,
        boolean plainEquality) {
    private static final int INTEGER_DIGITS = 20;

    /** Makes a column that is selected as it is and never compared. */
    public static SqlColumn of(String name, String type, Reading reading) {
        return new SqlColumn(name, type, reading, "%1$s", null, 0, 0, true);
    }

    /** Makes a column of integers that fit a signed 64 bits. */
    public static SqlColumn integer(String name, String type) {
        return of(name, type, Reading.INTEGER).exact(INTEGER_DIGITS, 0);
    }

    /** Makes a column of decimals. */
    public static SqlColumn decimal(String name, int precision, int scale) {
        Reading reading = precision <= Reading.MAX_DECIMAL_DIGITS ? Reading.DECIMAL : Reading.TEXT;
        return of(name, "numeric(" + precision + "," + scale + ")", reading).exact(precision, scale);
    }

    /** Makes a column of unsigned 64-bit integers. */
    public static SqlColumn unsigned(String name) {
        return decimal(name, INTEGER_DIGITS, 0);
    }

    public SqlColumn exact(int digits, int fraction) {
        return new SqlColumn(name, type, reading, select, Datum.Exact.class, digits, fraction, plainEquality);
    }

    public SqlColumn comparing(Class<? extends Datum> kind) {
        return new SqlColumn(name, type, reading, select, kind, precision, scale, plainEquality);
    }

    public SqlColumn selecting(String expression) {
        return new SqlColumn(name, type, reading, expression, comparable, precision, scale, plainEquality);
    }

    public SqlColumn withPlainEquality(boolean plain) {
        return new SqlColumn(name, type, reading, select, comparable, precision, scale, plain);
    }

    /** Whether it holds whole numbers that the source compares exactly. */
    public boolean isWhole() {
        return Datum.Exact.class.equals(comparable) && scale == 0 && precision <= INTEGER_DIGITS;
    }

    boolean comparesWith(Datum value) {
        if (comparable == null || !comparable.isInstance(value)) {
            return false;
        }
        if (value instanceof Datum.Exact exact) {
            BigDecimal number = exact.value().stripTrailingZeros();
            return number.signum() == 0
                    || (number.scale() <= scale && number.precision() - number.scale() <= precision - scale);
        }
        return true;
    }
}
