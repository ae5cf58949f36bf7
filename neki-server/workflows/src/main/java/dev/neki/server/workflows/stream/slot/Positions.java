package dev.neki.server.workflows.stream.slot;

import dev.neki.pgwire.PostgresException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The positions of the stream, which consumers take for LSNs. Each {@link Cut} owns the range that ends at its own position,
 * and the transactions that it is the first to show are numbered inside that range.
 */
public final class Positions {
    private static final int BITS_PER_CUT = 29;

    /** A range starts with unused positions, since consumers may add a little to the one that they have. */
    private static final long UNUSED = 16;

    private static final Pattern LSN = Pattern.compile("(\\p{XDigit}{1,8})/(\\p{XDigit}{1,8})");

    private Positions() {}

    /** Returns the position that follows all that a cut shows. */
    public static long ofCut(long number) {
        return number << BITS_PER_CUT;
    }

    /** Returns the last position before those that a cut gives to its transactions. */
    public static long beforeChangesOf(long number) {
        return ofCut(number - 1) + UNUSED;
    }

    /** Returns the number of the cut whose range has a position. */
    public static long cutOf(long position) {
        return ((position - UNUSED - 1) >> BITS_PER_CUT) + 1;
    }

    /** Writes a position as Postgres writes an LSN. */
    public static String format(long position) {
        return "%X/%X".formatted(position >>> Integer.SIZE, (int) position);
    }

    /** Reads an LSN. */
    public static long parse(String text) {
        Matcher halves = LSN.matcher(text);
        if (!halves.matches()) {
            throw new PostgresException("22P02", "invalid input syntax for type pg_lsn: \"" + text + "\"");
        }
        return Long.parseLong(halves.group(1), 16) << Integer.SIZE | Long.parseLong(halves.group(2), 16);
    }
}
