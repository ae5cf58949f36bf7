package dev.neki.server.engine.copy;

import dev.neki.eval.BigEndian;
import java.util.Arrays;

/** Finds the rows of the binary format. */
final class TupleScanner implements RowScanner {
    private static final int FLAGS = BinaryFormat.SIGNATURE.length;
    private static final int EXTENSION = FLAGS + Integer.BYTES;
    private static final int WITH_OIDS = 1 << 16;

    private final int width;
    private long line;
    private boolean sawTrailer;
    private boolean done;

    TupleScanner(int width) {
        this.width = width;
    }

    @Override
    public void scan(CopyInput input, InputRows rows) {
        if (line == 0 && !skipHeader(input)) {
            return;
        }
        byte[] bytes = input.bytes();
        while (!sawTrailer && !rows.isFull() && input.available() >= Short.BYTES) {
            int start = input.position();
            int count = BigEndian.getShort(bytes, start);
            sawTrailer = count == BinaryFormat.TRAILER;
            if (!sawTrailer && count != width) {
                throw RowScanner.malformed("row field count is " + count + ", expected " + width);
            }
            long end = sawTrailer ? start + Short.BYTES : endOfRow(bytes, start, input.limit());
            if (!has(input, end - start, "unexpected EOF in COPY data")) {
                return;
            }
            if (!sawTrailer) {
                rows.add(start, (int) end, line++, 0);
            }
            input.advanceTo((int) end);
        }
        if (sawTrailer && input.available() > 0) {
            throw RowScanner.malformed("received copy data after EOF marker");
        }
        done = input.isEnded() && input.available() < Short.BYTES;
    }

    @Override
    public boolean isDone() {
        return done;
    }

    @Override
    public long line() {
        return line;
    }

    /** Returns where a row ends, or some place past the limit. */
    private long endOfRow(byte[] bytes, int start, int limit) {
        long at = (long) start + Short.BYTES;
        for (int field = 0; field < width; field++) {
            if (at + Integer.BYTES > limit) {
                return at + Integer.BYTES;
            }
            int length = BigEndian.getInt(bytes, (int) at);
            if (length < -1) {
                throw RowScanner.malformed("invalid field size");
            }
            at += Integer.BYTES + (long) Math.max(0, length);
        }
        return at;
    }

    private boolean skipHeader(CopyInput input) {
        byte[] bytes = input.bytes();
        int start = input.position();
        if (!has(input, FLAGS, "COPY file signature not recognized")) {
            return false;
        }
        if (!Arrays.equals(bytes, start, start + FLAGS, BinaryFormat.SIGNATURE, 0, FLAGS)) {
            throw RowScanner.malformed("COPY file signature not recognized");
        }
        if (!has(input, EXTENSION, "invalid COPY file header (missing flags)")) {
            return false;
        }
        int flags = BigEndian.getInt(bytes, start + FLAGS);
        if ((flags & WITH_OIDS) != 0) {
            throw RowScanner.malformed("invalid COPY file header (WITH OIDS)");
        }
        if (flags >>> 16 != 0) {
            throw RowScanner.malformed("unrecognized critical flags in COPY file header");
        }
        if (!has(input, EXTENSION + Integer.BYTES, "invalid COPY file header (missing length)")) {
            return false;
        }
        int extension = BigEndian.getInt(bytes, start + EXTENSION);
        if (extension < 0) {
            throw RowScanner.malformed("invalid COPY file header (missing length)");
        }
        long length = EXTENSION + Integer.BYTES + (long) extension;
        if (!has(input, length, "invalid COPY file header (wrong length)")) {
            return false;
        }
        input.advanceTo(start + (int) length);
        line = 1;
        return true;
    }

    /** Tells whether so many bytes are there, and throws if they never will be. */
    private static boolean has(CopyInput input, long length, String otherwise) {
        if (input.available() < length && input.isEnded()) {
            throw RowScanner.malformed(otherwise);
        }
        return input.available() >= length;
    }
}
