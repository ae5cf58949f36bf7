package dev.neki.server.engine.copy;

import dev.neki.pgwire.PostgresException;
import org.jspecify.annotations.Nullable;

/** Finds the lines of the text and CSV formats. A line that is not whole yet is read again from its start. */
final class LineScanner implements RowScanner {
    private static final int INCOMPLETE = -1;

    /** Until 18, {@code \.} ends CSV too, and may follow other text on its line. */
    private static final int STRICT_END_MARKER = 180_000;

    /** The first line's end sets the style for all. */
    private enum Ending {
        UNKNOWN,
        LF,
        CR,
        CRLF
    }

    private final boolean csv;
    private final byte quote;
    private final byte escape;
    private final boolean strictMarker;
    private final boolean[] special = new boolean[256];
    private @Nullable Header header;
    private Ending ending = Ending.UNKNOWN;
    private long finishedLines;
    private boolean done;

    // What is known of the line that is being read.
    private int contentEnd;
    private int innerBreaks;
    private int flags;

    /** Takes the header line. */
    interface Header {
        void check(byte[] bytes, int start, int end);
    }

    LineScanner(CopyOptions options, int serverVersion, boolean findsNow, @Nullable Header header) {
        this.csv = options.isCsv();
        this.quote = options.quote();
        this.escape = options.escape();
        this.strictMarker = serverVersion >= STRICT_END_MARKER;
        this.header = header;
        special['\n'] = true;
        special['\r'] = true;
        special['\\'] = !csv || !strictMarker;
        special['w'] = findsNow;
        special['W'] = findsNow;
        special['y'] = findsNow;
        special['Y'] = findsNow;
        special[quote & 0xFF] |= csv;
    }

    @Override
    public void scan(CopyInput input, InputRows rows) {
        byte[] bytes = input.bytes();
        while (!done && !rows.isFull()) {
            int start = input.position();
            int next = readLine(bytes, start, input.limit(), input.isEnded());
            if (next == INCOMPLETE) {
                return;
            }
            if (header != null) {
                header.check(bytes, start, contentEnd);
                header = null;
            } else if (!done || contentEnd > start) {
                rows.add(start, contentEnd, line(), flags);
            }
            finishedLines = line();
            innerBreaks = 0;
            input.advanceTo(next);
        }
    }

    @Override
    public boolean isDone() {
        return done;
    }

    @Override
    public long line() {
        return finishedLines + 1 + innerBreaks;
    }

    /** Returns where the next line starts. */
    private int readLine(byte[] bytes, int start, int limit, boolean last) {
        innerBreaks = 0;
        flags = 0;
        for (int at = start; ; at++) {
            while (at < limit && !special[bytes[at] & 0xFF]) {
                at++;
            }
            if (at >= limit) {
                return last ? endOfData(limit) : INCOMPLETE;
            }
            byte next = bytes[at];
            if (csv && next == quote) {
                at = closingQuote(bytes, at + 1, limit);
            } else if (next == '\n' || next == '\r') {
                contentEnd = at;
                return afterBreak(bytes, at, limit, last);
            } else if (next != '\\') {
                noteNow(bytes, start, at);
            } else if (at + 1 < limit && bytes[at + 1] == '.' && (!csv || at == start)) {
                if (limit - at < (ending == Ending.CRLF ? 4 : 3) && !last) {
                    return INCOMPLETE;
                }
                if (isEndMarker(bytes, start, at, limit)) {
                    contentEnd = at;
                    done = true;
                    return limit;
                }
            } else if (!csv) {
                at++;
            }
        }
    }

    private int endOfData(int limit) {
        contentEnd = limit;
        flags |= InputRows.UNTERMINATED;
        done = true;
        return limit;
    }

    /** Returns where a quoted part ends, or the limit. */
    private int closingQuote(byte[] bytes, int from, int limit) {
        byte counted = (byte) (ending == Ending.LF ? '\n' : '\r');
        for (int at = from; at < limit; at++) {
            byte next = bytes[at];
            if (next == quote) {
                return at;
            } else if (next == escape && at + 1 < limit && (bytes[at + 1] == quote || bytes[at + 1] == escape)) {
                at++;
            } else if (next == '\n' || next == '\r') {
                flags |= InputRows.BROKEN;
                innerBreaks += next == counted ? 1 : 0;
            } else if ((next | ' ') == 'w' || (next | ' ') == 'y') {
                noteNow(bytes, from, at);
            }
        }
        return limit;
    }

    private void noteNow(byte[] bytes, int start, int at) {
        if (RelativeTimes.mayEndAt(bytes, start, at)) {
            flags |= InputRows.MENTIONS_NOW;
        }
    }

    private int afterBreak(byte[] bytes, int at, int limit, boolean last) {
        Ending found;
        if (bytes[at] == '\n') {
            found = Ending.LF;
        } else if (ending == Ending.CR || ending == Ending.LF) {
            found = Ending.CR;
        } else if (at + 1 == limit && !last) {
            return INCOMPLETE;
        } else {
            found = at + 1 < limit && bytes[at + 1] == '\n' ? Ending.CRLF : Ending.CR;
        }
        if (ending != found && ending != Ending.UNKNOWN) {
            throw strayBreak(found == Ending.LF ? "newline" : "carriage return", found == Ending.LF ? "\\n" : "\\r");
        }
        ending = found;
        return at + (found == Ending.CRLF ? 2 : 1);
    }

    private PostgresException strayBreak(String name, String escaped) {
        return RowScanner.malformed((csv ? "unquoted " : "literal ") + name + " found in data")
                .diagnostic()
                .withHint("Use " + (csv ? "quoted CSV field" : "\"" + escaped + "\"") + " to represent " + name + ".")
                .toException();
    }

    /** Tells whether a {@code \.} ends the data. In the text format it does, or is an error. */
    private boolean isEndMarker(byte[] bytes, int start, int at, int limit) {
        int first = at + 2 < limit ? bytes[at + 2] : 0;
        int last = ending == Ending.CRLF && first == '\r' ? (at + 3 < limit ? bytes[at + 3] : 0) : first;
        boolean breaks = last == '\n' || last == '\r';
        boolean matches = switch (ending) {
            case UNKNOWN -> breaks;
            case LF -> last == '\n';
            case CR -> last == '\r';
            case CRLF -> first == '\r' && last == '\n';
        };
        if (matches && (at == start || !strictMarker)) {
            return true;
        }
        if (breaks && !matches && !(csv && ending == Ending.CRLF && first == '\n')) {
            throw RowScanner.malformed("end-of-copy marker does not match previous newline style");
        }
        if (csv) {
            return false;
        }
        throw RowScanner.malformed(
                strictMarker ? "end-of-copy marker is not alone on its line" : "end-of-copy marker corrupt");
    }
}
