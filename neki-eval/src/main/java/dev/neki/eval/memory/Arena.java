package dev.neki.eval.memory;

import dev.neki.eval.EvalException;
import java.util.Arrays;

/**
 * Memory that is handed out in pieces and freed all at once, so that a million rows are a few objects. A piece is
 * zeroed, and is known by an address of 36 bits that is never 0.
 */
public final class Arena {
    /** The address of nothing. */
    public static final long NONE = 0;

    static final int ADDRESS_BITS = 36;

    /** Pages stay under the size at which G1 treats an array as humongous. */
    private static final int OFFSET_BITS = 18;

    private static final int PAGE_BYTES = 1 << OFFSET_BITS;

    private byte[][] pages = new byte[8][];
    private int current;
    private int used;
    private int capacity;
    private long bytes;

    /** Returns the address of so many new bytes. */
    public long allocate(int size) {
        if (size > capacity - used) {
            addPage(size);
        }
        long address = (long) current << OFFSET_BITS | used;
        used += size;
        return address;
    }

    private void addPage(int size) {
        if (++current == pages.length) {
            if (current == 1 << (ADDRESS_BITS - OFFSET_BITS)) {
                throw new EvalException("53200", "an operator of the router holds more than 64 GB");
            }
            pages = Arrays.copyOf(pages, current * 2);
        }
        capacity = Math.max(size, Math.clamp(bytes / 2, 256, PAGE_BYTES));
        pages[current] = new byte[capacity];
        used = 0;
        bytes += capacity;
    }

    /** Returns the array in which a piece lies, at its {@link #offset}. */
    public byte[] page(long address) {
        return pages[(int) (address >>> OFFSET_BITS)];
    }

    public static int offset(long address) {
        return (int) address & (PAGE_BYTES - 1);
    }

    /** Returns the memory that it holds. */
    public long bytes() {
        return bytes;
    }
}
