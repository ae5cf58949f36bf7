package dev.neki.server.engine.copy;

import dev.neki.eval.ByteSink;
import dev.neki.eval.row.Row;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** COPY's text format, in which a backslash escapes. */
final class TextFormat implements RowFormat {
    private static final String CONTROLS = "\b\f\n\r\t\013";
    private static final String CONTROL_LETTERS = "bfnrtv";

    private final byte delimiter;
    private final byte[] nullMarker;
    private final byte @Nullable [] defaultMarker;

    /** For each byte, what follows the backslash that is written for it, or 0 if it is written as it is. */
    private final byte[] escapes = new byte[256];

    TextFormat(CopyOptions options) {
        this.delimiter = options.delimiter();
        this.nullMarker = options.nullMarker();
        this.defaultMarker = options.defaultMarker();
        escapes['\\'] = '\\';
        escapes[delimiter & 0xFF] = delimiter;
        for (int index = 0; index < CONTROLS.length(); index++) {
            escapes[CONTROLS.charAt(index)] = (byte) CONTROL_LETTERS.charAt(index);
        }
    }

    @Override
    public void split(byte[] bytes, int start, int end, Fields fields) {
        fields.reset(bytes);
        for (int at = start; !fields.isFull() && at <= end; at++) {
            int first = at;
            while (at < end && bytes[at] != delimiter) {
                // A backslash that ends the data is dropped.
                if (bytes[at] == '\\' && at + 1 == end) {
                    fields.add(first, at);
                    return;
                }
                at += bytes[at] == '\\' ? 2 : 1;
            }
            fields.add(first, at);
        }
    }

    @Override
    public byte @Nullable [] value(Fields fields, int field) {
        if (fields.is(field, nullMarker)) {
            return null;
        }
        byte[] raw = Arrays.copyOfRange(fields.bytes(), fields.start(field), fields.end(field));
        for (byte next : raw) {
            if (next == '\\') {
                return unescaped(raw);
            }
        }
        return raw;
    }

    /** Takes over the array. */
    static byte[] unescaped(byte[] raw) {
        int length = 0;
        for (int at = 0; at < raw.length; ) {
            int next = raw[at++];
            if (next == '\\') {
                next = raw[at++];
                if (digit(raw, at - 1, 8) >= 0) {
                    next -= '0';
                    for (int more = 0; more < 2 && digit(raw, at, 8) >= 0; more++) {
                        next = next * 8 + digit(raw, at++, 8);
                    }
                } else if (next == 'x' && digit(raw, at, 16) >= 0) {
                    next = digit(raw, at++, 16);
                    next = digit(raw, at, 16) >= 0 ? next * 16 + digit(raw, at++, 16) : next;
                } else if (next > 0 && CONTROL_LETTERS.indexOf(next) >= 0) {
                    next = CONTROLS.charAt(CONTROL_LETTERS.indexOf(next));
                }
            }
            raw[length++] = (byte) next;
        }
        return Arrays.copyOf(raw, length);
    }

    private static int digit(byte[] raw, int at, int radix) {
        return at < raw.length && raw[at] > 0 ? Character.digit(raw[at], radix) : -1;
    }

    @Override
    public void putExact(ByteSink out, byte @Nullable [] value) {
        if (value == null) {
            out.put(nullMarker);
            return;
        }
        int start = out.length();
        putEscaped(out, value, 0, value.length);
        if (!endsAs(out, start, nullMarker) && !endsAs(out, start, defaultMarker)) {
            return;
        }
        if (value.length == 0) {
            throw new IllegalStateException("no escape can tell the empty string from an empty marker");
        }
        out.truncate(start);
        for (byte next : value) {
            out.putUtf8("\\%03o".formatted(next & 0xFF));
        }
    }

    private static boolean endsAs(ByteSink out, int start, byte @Nullable [] marker) {
        return marker != null && Arrays.equals(out.array(), start, out.length(), marker, 0, marker.length);
    }

    @Override
    public void putRow(ByteSink out, Row row) {
        for (int field = 0; field < row.width(); field++) {
            if (field > 0) {
                out.putByte(delimiter);
            }
            if (row.isNull(field)) {
                out.put(nullMarker);
            } else {
                putEscaped(out, row.bytes(), row.offset(field), row.offset(field) + row.length(field));
            }
        }
        out.putByte('\n');
    }

    private void putEscaped(ByteSink out, byte[] bytes, int start, int end) {
        int plain = start;
        for (int at = start; at < end; at++) {
            byte escape = escapes[bytes[at] & 0xFF];
            if (escape != 0) {
                out.put(bytes, plain, at - plain);
                out.putByte('\\');
                out.putByte(escape);
                plain = at + 1;
            }
        }
        out.put(bytes, plain, end - plain);
    }
}
