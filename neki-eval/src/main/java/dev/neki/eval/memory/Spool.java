package dev.neki.eval.memory;

import dev.neki.eval.ByteSink;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rows that are written once and then read any number of times. All but the last block go to the account's file, so a
 * small spool never touches the disk.
 */
public final class Spool {
    private static final int BLOCK_BYTES = 16 * 1024;

    private final List<Column> columns;
    private final Account account;
    private final int blockBytes;

    /** The position and then the length of each block in the file. */
    private final LongList blocks = new LongList();

    private ByteSink tail = new ByteSink();
    private long rows;
    private long bytes;

    public Spool(List<Column> columns, Account account) {
        this(columns, account, BLOCK_BYTES);
    }

    /** Makes a spool that holds up to {@code blockBytes} in memory. */
    public Spool(List<Column> columns, Account account, int blockBytes) {
        this.columns = columns;
        this.account = account;
        this.blockBytes = blockBytes;
    }

    public void add(Row row) {
        if (tail.length() >= blockBytes) {
            flush();
        }
        tail.put(row.bytes(), row.start(), row.end() - row.start());
        rows++;
        bytes += row.end() - row.start();
    }

    /** Returns the size of the rows, in memory and on disk. */
    public long bytes() {
        return bytes;
    }

    public long rows() {
        return rows;
    }

    /** Moves the last block to the file too, for a spool that will wait among many. */
    public Spool park() {
        if (tail.length() > 0) {
            flush();
        }
        tail = new ByteSink(0);
        return this;
    }

    public void clear() {
        blocks.clear();
        tail.truncate(0);
        rows = 0;
        bytes = 0;
    }

    private void flush() {
        blocks.add(account.spill(tail.array(), tail.length()));
        blocks.add(tail.length());
        tail.truncate(0);
    }

    /** Returns the rows, in order. Nothing may be added while they are read. */
    public RowSource read() {
        return new Reader();
    }

    private final class Reader implements RowSource {
        private byte[] buffer = {};
        private int next;

        @Override
        public List<Column> columns() {
            return columns;
        }

        @Override
        public @Nullable RowBatch next() {
            if (next > blocks.size()) {
                return null;
            }
            int block = next;
            next += 2;
            if (block == blocks.size()) {
                return tail.length() == 0 ? null : new RowBatch(tail.array(), 0, tail.length());
            }
            account.checkCancelled();
            int length = (int) blocks.get(block + 1);
            if (buffer.length < length) {
                buffer = new byte[length + length / 16];
            }
            account.file().read(blocks.get(block), buffer, length);
            return new RowBatch(buffer, 0, length);
        }

        @Override
        public void close() {
            next = Integer.MAX_VALUE;
        }
    }
}
