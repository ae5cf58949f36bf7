package dev.neki.eval.memory;

import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import java.util.Arrays;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a source by their positions, which count from 0. It reads only as far as it is asked to, and keeps the rows until it
 * is told to forget them, on disk if they are many. It does not close the source.
 */
public final class Tape {
    private static final long MEMORY_BYTES = 4L << 20;

    private final RowSource source;
    private final Account account;

    /** The source's batches, by the position of the first row of each. */
    private final NavigableMap<Long, Block> blocks = new TreeMap<>();

    private long size;
    private long held;
    private boolean ended;

    /** One batch, in memory or else at an offset in the account's file. */
    private record Block(int rows, int length, @Nullable RowBatch inMemory, long offset) {}

    public Tape(RowSource source, Account account) {
        this.source = source;
        this.account = account;
    }

    /** Reads up to a position, and tells whether there is a row. */
    public boolean has(long position) {
        while (position >= size && !ended) {
            account.checkCancelled();
            RowBatch batch = source.next();
            if (batch == null) {
                ended = true;
            } else {
                add(batch);
            }
        }
        return position < size;
    }

    /** Returns how many rows have been read from the source. */
    public long size() {
        return size;
    }

    private void add(RowBatch batch) {
        byte[] bytes = Arrays.copyOfRange(batch.bytes(), batch.start(), batch.end());
        int rows = batch.count();
        if (held + bytes.length <= MEMORY_BYTES && account.fits(held + bytes.length)) {
            held += bytes.length;
            blocks.put(size, new Block(rows, bytes.length, new RowBatch(bytes, 0, bytes.length), 0));
        } else {
            blocks.put(size, new Block(rows, bytes.length, null, account.spill(bytes, bytes.length)));
        }
        size += rows;
    }

    /** Lets go of the rows before a position. A cursor can still read the row at which it stands. */
    public void forgetBefore(long position) {
        while (!blocks.isEmpty()
                && blocks.firstKey() + blocks.firstEntry().getValue().rows() <= position) {
            Block block = blocks.pollFirstEntry().getValue();
            held -= block.inMemory() == null ? 0 : block.length();
        }
    }

    public Cursor cursor() {
        return new Cursor();
    }

    /** Reads rows in any order, and fastest if they are near each other. */
    public final class Cursor {
        private final Row row = new Row(source.columns().size());
        private byte[] bytes = {};
        private int[] starts = {};
        private long first;

        private Cursor() {}

        /** Returns the row at a position that the tape {@linkplain #has has}. The view is the same object throughout. */
        public Row at(long position) {
            if (position < first || position >= first + starts.length) {
                load(position);
            }
            row.point(bytes, starts[(int) (position - first)]);
            return row;
        }

        private void load(long position) {
            var found = Objects.requireNonNull(blocks.floorEntry(position));
            Block block = found.getValue();
            first = found.getKey();
            if (block.inMemory() == null) {
                account.checkCancelled();
                bytes = new byte[block.length()];
                account.file().read(block.offset(), bytes, bytes.length);
            } else {
                bytes = block.inMemory().bytes();
            }
            starts = new int[block.rows()];
            for (int index = 1; index < starts.length; index++) {
                starts[index] = RowBatch.endOfRow(bytes, starts[index - 1]);
            }
        }
    }
}
