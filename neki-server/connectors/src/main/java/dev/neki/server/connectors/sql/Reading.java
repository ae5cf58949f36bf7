package dev.neki.server.connectors.sql;

import java.sql.ResultSet;
import java.sql.SQLException;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** How a value is taken from a result set and sent. Dates and timestamps are selected as counts from 1970. */
public enum Reading {
    BOOLEAN(ArrowType.Bool.INSTANCE),
    INTEGER(new ArrowType.Int(64, true)),
    DECIMAL(new ArrowType.Decimal(Reading.MAX_DECIMAL_DIGITS, 0, 128)),
    REAL(new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE)),
    DOUBLE(new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE)),
    TEXT(ArrowType.Utf8.INSTANCE),
    BINARY(ArrowType.Binary.INSTANCE),
    DAYS(new ArrowType.Date(DateUnit.DAY)),
    MICROS(new ArrowType.Timestamp(TimeUnit.MICROSECOND, null)),
    ZONED_MICROS(new ArrowType.Timestamp(TimeUnit.MICROSECOND, "UTC"));

    /** A wider decimal is sent as text. */
    public static final int MAX_DECIMAL_DIGITS = 38;

    @SuppressWarnings("ImmutableEnumChecker") // Arrow's types are immutable, and not annotated so.
    private final ArrowType type;

    Reading(ArrowType type) {
        this.type = type;
    }

    ArrowType type(int scale) {
        return this == DECIMAL ? new ArrowType.Decimal(MAX_DECIMAL_DIGITS, scale, 128) : type;
    }

    @Nullable
    Object get(ResultSet rows, int index) throws SQLException {
        Object value = switch (this) {
            case BOOLEAN -> rows.getBoolean(index);
            case INTEGER, DAYS, MICROS, ZONED_MICROS -> rows.getLong(index);
            case DECIMAL -> rows.getBigDecimal(index);
            case REAL -> rows.getFloat(index);
            case DOUBLE -> rows.getDouble(index);
            case TEXT -> rows.getString(index);
            case BINARY -> rows.getBytes(index);
        };
        return rows.wasNull() ? null : value;
    }
}
