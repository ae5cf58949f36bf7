package dev.neki.server.engine.foreign.value;

import dev.neki.eval.EvalException;
import dev.neki.eval.type.Bytes;
import dev.neki.eval.type.Calendar;
import dev.neki.eval.type.Numeric;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import java.math.BigDecimal;
import java.util.function.IntFunction;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DateMilliVector;
import org.apache.arrow.vector.Decimal256Vector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FixedSizeBinaryVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.LargeVarCharVector;
import org.apache.arrow.vector.TimeMicroVector;
import org.apache.arrow.vector.TimeMilliVector;
import org.apache.arrow.vector.TimeNanoVector;
import org.apache.arrow.vector.TimeSecVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.UInt1Vector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.ViewVarCharVector;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;

/**
 * The values of an Arrow vector as the evaluator has them.
 *
 * @param type the OID of the Postgres type that holds them all
 * @param values gives the value of a row that is not null, or throws {@link EvalException}
 */
record ArrowValues(int type, IntFunction<Object> values) {
    private static final long NANOS_PER_MICRO = 1000;
    private static final long MILLIS_PER_DAY = Calendar.DAY / 1000;
    private static final ValueType TEXT = Types.get(Oid.TEXT);

    static ArrowValues of(FieldVector vector) {
        return switch (vector) {
            case BitVector bits -> new ArrowValues(Oid.BOOL, bits::getObject);
            case UInt8Vector unsigned ->
                new ArrowValues(Oid.NUMERIC, row -> Numeric.of(new BigDecimal(unsigned.getObjectNoOverflow(row))));
            case UInt1Vector bytes -> new ArrowValues(Oid.INT8, row -> Byte.toUnsignedLong(bytes.get(row)));
            case BaseIntVector integers -> new ArrowValues(Oid.INT8, integers::getValueAsLong);
            case Float4Vector floats -> new ArrowValues(Oid.FLOAT4, floats::getValueAsDouble);
            case Float8Vector floats -> new ArrowValues(Oid.FLOAT8, floats::get);
            case DecimalVector decimals -> new ArrowValues(Oid.NUMERIC, row -> Numeric.of(decimals.getObject(row)));
            case Decimal256Vector decimals -> new ArrowValues(Oid.NUMERIC, row -> Numeric.of(decimals.getObject(row)));
            case VarCharVector text -> new ArrowValues(Oid.TEXT, row -> text(text.get(row)));
            case LargeVarCharVector text -> new ArrowValues(Oid.TEXT, row -> text(text.get(row)));
            case ViewVarCharVector text -> new ArrowValues(Oid.TEXT, row -> text(text.get(row)));
            case VariableWidthFieldVector binary -> new ArrowValues(Oid.BYTEA, row -> new Bytes(binary.get(row)));
            case FixedSizeBinaryVector binary -> new ArrowValues(Oid.BYTEA, row -> new Bytes(binary.get(row)));
            case DateDayVector days -> new ArrowValues(Oid.DATE, row -> date(days.get(row)));
            case DateMilliVector millis ->
                new ArrowValues(Oid.DATE, row -> date(Math.floorDiv(millis.get(row), MILLIS_PER_DAY)));
            case TimeSecVector times -> new ArrowValues(Oid.TIME, row -> time(times.get(row), TimeUnit.SECOND));
            case TimeMilliVector times -> new ArrowValues(Oid.TIME, row -> time(times.get(row), TimeUnit.MILLISECOND));
            case TimeMicroVector times -> new ArrowValues(Oid.TIME, row -> time(times.get(row), TimeUnit.MICROSECOND));
            case TimeNanoVector times -> new ArrowValues(Oid.TIME, row -> time(times.get(row), TimeUnit.NANOSECOND));
            case TimeStampVector times
            when times.getField().getType() instanceof ArrowType.Timestamp type ->
                new ArrowValues(
                        type.getTimezone() == null ? Oid.TIMESTAMP : Oid.TIMESTAMPTZ,
                        row -> timestamp(times.get(row), type.getUnit()));
            default ->
                new ArrowValues(Oid.TEXT, row -> {
                    throw new EvalException(
                            "HV004",
                            "the router cannot read Arrow's "
                                    + vector.getField().getType(),
                            null,
                            "Have the connector send text.");
                });
        };
    }

    static Object text(byte[] bytes) {
        try {
            return TEXT.decode(bytes, 0, bytes.length);
        } catch (EvalException invalid) {
            throw new EvalException(
                    invalid.sqlState(),
                    "a value has a NUL character, or is not UTF-8",
                    null,
                    "Remove it in the source, or declare binary data as bytea.");
        }
    }

    private static long date(long unixDays) {
        if (unixDays == Integer.MAX_VALUE || unixDays == Integer.MIN_VALUE) {
            return unixDays;
        }
        if (!Calendar.isValidDate(unixDays - Calendar.UNIX_EPOCH_DAYS)) {
            throw Calendar.outOfRange("date");
        }
        return unixDays - Calendar.UNIX_EPOCH_DAYS;
    }

    private static long time(long value, TimeUnit unit) {
        long micros = micros(value, unit);
        if (micros < 0 || micros > Calendar.DAY) {
            throw Calendar.outOfRange("time");
        }
        return micros;
    }

    private static long timestamp(long value, TimeUnit unit) {
        if (value == Long.MAX_VALUE || value == Long.MIN_VALUE) {
            return value;
        }
        long unix = micros(value, unit);
        long micros = unix - Calendar.UNIX_EPOCH_DAYS * Calendar.DAY;
        if (micros > unix || !Calendar.isValidTimestamp(micros)) {
            throw Calendar.outOfRange("timestamp");
        }
        return micros;
    }

    private static long micros(long value, TimeUnit unit) {
        try {
            return switch (unit) {
                case SECOND -> Math.multiplyExact(value, Calendar.SECOND);
                case MILLISECOND -> Math.multiplyExact(value, 1000);
                case MICROSECOND -> value;
                case NANOSECOND -> {
                    if (value % NANOS_PER_MICRO != 0) {
                        throw new EvalException("22008", "a value is finer than a microsecond");
                    }
                    yield value / NANOS_PER_MICRO;
                }
            };
        } catch (ArithmeticException overflow) {
            throw Calendar.outOfRange("timestamp");
        }
    }
}
