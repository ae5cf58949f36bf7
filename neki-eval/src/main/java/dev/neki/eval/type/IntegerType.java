package dev.neki.eval.type;

import dev.neki.eval.EvalException;
import dev.neki.eval.Format;
import dev.neki.eval.Settings;
import java.util.Optional;

/** {@code smallint}, {@code integer} and {@code bigint}. */
public final class IntegerType extends LongType {
    /** What {@link #parsePlain} returns for a text that it leaves to {@link #parse}. */
    public static final long NOT_PLAIN = Long.MIN_VALUE;

    private static final int MAX_DIGITS = 19;

    private final long min;

    IntegerType(int oid, String name, int width) {
        super(oid, name, width);
        this.min = -1L << (width * 8 - 1);
    }

    /** Reads the usual spelling without making a string: digits, perhaps after a minus sign, within the type's range. */
    public long parsePlain(byte[] text) {
        int first = text.length > 0 && text[0] == '-' ? 1 : 0;
        if (text.length == first || text.length - first > MAX_DIGITS) {
            return NOT_PLAIN;
        }
        long magnitude = 0;
        for (int index = first; index < text.length; index++) {
            int digit = text[index] - '0';
            if (digit < 0 || digit > 9) {
                return NOT_PLAIN;
            }
            magnitude = magnitude * 10 + digit;
        }
        return magnitude < 0 || magnitude > ~min ? NOT_PLAIN : first == 0 ? magnitude : -magnitude;
    }

    /** Returns the value, or throws if it is out of the type's range. */
    public long checked(long value) {
        if (value < min || value > ~min) {
            throw outOfRange();
        }
        return value;
    }

    public EvalException outOfRange() {
        return EvalException.outOfRange(name() + " out of range");
    }

    @Override
    public long readLong(byte[] bytes, int offset, int length, Format format, Settings settings) {
        if (format == Format.BINARY) {
            return super.readLong(bytes, offset, length, format, settings);
        }
        boolean negative = bytes[offset] == '-';
        long value = 0;
        for (int index = negative ? offset + 1 : offset; index < offset + length; index++) {
            value = value * 10 + (bytes[index] - '0');
        }
        return negative ? -value : value;
    }

    @Override
    public Optional<Object> parse(String text, Settings settings) {
        String number = InputText.trim(text);
        int index = InputText.signLength(number, 0);
        int radix = InputText.radix(number, index);
        if (radix != 10) {
            index += 2;
        } else if (InputText.digit(number, index, 10) < 0) {
            throw EvalException.invalidText(name(), text);
        }
        int first = index;
        long magnitude = 0;
        for (; index < number.length(); index++) {
            int digit = InputText.digit(number, index, radix);
            if (digit >= 0) {
                if (Long.compareUnsigned(magnitude, -(min / radix)) > 0) {
                    throw valueOutOfRange(text);
                }
                magnitude = magnitude * radix + digit;
            } else if (number.charAt(index) != '_' || InputText.digit(number, index + 1, radix) < 0) {
                throw EvalException.invalidText(name(), text);
            }
        }
        if (index == first) {
            throw EvalException.invalidText(name(), text);
        }
        boolean negative = number.startsWith("-");
        if (Long.compareUnsigned(magnitude, negative ? -min : ~min) > 0) {
            throw valueOutOfRange(text);
        }
        return Optional.of(negative ? -magnitude : magnitude);
    }

    private EvalException valueOutOfRange(String text) {
        return EvalException.outOfRange("value \"" + text + "\" is out of range for type " + name());
    }

    @Override
    public String print(Object value, Settings settings) {
        return value.toString();
    }

    @Override
    public int family() {
        return Oid.INT8;
    }
}
