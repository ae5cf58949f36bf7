package dev.neki.server.engine.copy;

import dev.neki.eval.ByteSink;
import dev.neki.eval.row.Row;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** COPY's CSV format, in which any part of a field may stand in quotes. */
final class CsvFormat implements RowFormat {
    private static final byte[] END_MARKER = {'\\', '.'};

    private final byte delimiter;
    private final byte quote;
    private final byte escape;
    private final byte[] nullMarker;
    private final boolean[] neverNull;
    private final boolean[] nullInQuotes;
    private final boolean[] alwaysQuoted;

    CsvFormat(CopyOptions options, List<String> columns) {
        this.delimiter = options.delimiter();
        this.quote = options.quote();
        this.escape = options.escape();
        this.nullMarker = options.nullMarker();
        this.neverNull = options.covers("force_not_null", columns);
        this.nullInQuotes = options.covers("force_null", columns);
        this.alwaysQuoted = options.covers("force_quote", columns);
    }

    @Override
    public void split(byte[] bytes, int start, int end, Fields fields) {
        fields.reset(bytes);
        for (int at = start; !fields.isFull() && at <= end; at++) {
            int first = at;
            boolean quoted = false;
            for (; at < end && (quoted || bytes[at] != delimiter); at++) {
                if (quoted && isEscape(bytes, at, end)) {
                    at++;
                } else if (bytes[at] == quote) {
                    quoted = !quoted;
                }
            }
            fields.add(first, at);
        }
    }

    @Override
    public byte @Nullable [] value(Fields fields, int field) {
        if (fields.is(field, nullMarker)) {
            return covers(neverNull, field) ? nullMarker : null;
        }
        byte[] bytes = fields.bytes();
        int end = fields.end(field);
        byte[] value = new byte[end - fields.start(field)];
        int length = 0;
        boolean quoted = false;
        for (int at = fields.start(field); at < end; at++) {
            if (quoted && isEscape(bytes, at, end)) {
                value[length++] = bytes[++at];
            } else if (bytes[at] == quote) {
                quoted = !quoted;
            } else {
                value[length++] = bytes[at];
            }
        }
        value = length == value.length ? value : Arrays.copyOf(value, length);
        return covers(nullInQuotes, field) && Arrays.equals(value, nullMarker) ? null : value;
    }

    private boolean isEscape(byte[] bytes, int at, int end) {
        return bytes[at] == escape && at + 1 < end && (bytes[at + 1] == escape || bytes[at + 1] == quote);
    }

    private static boolean covers(boolean[] option, int field) {
        return field < option.length && option[field];
    }

    @Override
    public void putExact(ByteSink out, byte @Nullable [] value) {
        if (value == null) {
            out.put(nullMarker);
        } else {
            putQuoted(out, value, 0, value.length);
        }
    }

    @Override
    public void putRow(ByteSink out, Row row) {
        for (int field = 0; field < row.width(); field++) {
            if (field > 0) {
                out.putByte(delimiter);
            }
            int start = row.offset(field);
            int end = start + row.length(field);
            if (row.isNull(field)) {
                out.put(nullMarker);
            } else if (covers(alwaysQuoted, field) || needsQuotes(row.bytes(), start, end, row.width() == 1)) {
                putQuoted(out, row.bytes(), start, end);
            } else {
                out.put(row.bytes(), start, end - start);
            }
        }
        out.putByte('\n');
    }

    private boolean needsQuotes(byte[] bytes, int start, int end, boolean alone) {
        for (int at = start; at < end; at++) {
            byte next = bytes[at];
            if (next == delimiter || next == quote || next == '\n' || next == '\r') {
                return true;
            }
        }
        return Arrays.equals(bytes, start, end, nullMarker, 0, nullMarker.length)
                || (alone && Arrays.equals(bytes, start, end, END_MARKER, 0, END_MARKER.length));
    }

    private void putQuoted(ByteSink out, byte[] bytes, int start, int end) {
        out.putByte(quote);
        int plain = start;
        for (int at = start; at < end; at++) {
            if (bytes[at] == quote || bytes[at] == escape) {
                out.put(bytes, plain, at - plain);
                out.putByte(escape);
                plain = at;
            }
        }
        out.put(bytes, plain, end - plain);
        out.putByte(quote);
    }
}
