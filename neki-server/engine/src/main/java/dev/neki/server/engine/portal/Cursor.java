package dev.neki.server.engine.portal;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.CursorStatement.Fetch.Direction;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.StatementRun;
import java.io.ByteArrayOutputStream;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * A position in a portal's rows: 0 before the first, and one past the last after it.
 *
 * <p>Rows go to a file when they may be needed again, or must outlive the transaction.
 */
public final class Cursor {
    /** The most cursors of one client that keep their rows in a file. */
    static final int MAX_SPOOLS = 1000;

    /** A cursor that has not asked to scroll keeps this much, in case it does. */
    private static final long MAX_UNASKED_BYTES = 16L << 20;

    /** A FETCH that fails sends no rows in Postgres. Here that holds until it has gathered this much, and then it streams. */
    private static final int HELD_BACK_BYTES = 256 << 10;

    /** Whether a cursor can go back. */
    public enum Scrolling {
        ALWAYS,
        WHILE_CHEAP,
        NEVER
    }

    private final Portal portal;
    private final Scrolling scrolling;
    private final boolean holds;
    private final Semaphore spools;
    private @Nullable LockedRows lockedRows;
    private boolean scrolls;
    private @Nullable RowSpool spool;
    private long spoolStart;
    private long taken;
    private long position;
    private boolean exhausted;

    Cursor(Portal portal, Scrolling scrolling, boolean holds, Semaphore spools) {
        this.portal = portal;
        this.scrolling = scrolling;
        this.spools = spools;
        this.scrolls = scrolling != Scrolling.NEVER;
        this.holds = holds;
    }

    /** Whether closing it has work to do. */
    boolean isOpen() {
        return lockedRows != null || portal.isOpen();
    }

    public Portal portal() {
        return portal;
    }

    /** Does what DECLARE does. The rows come from {@code locked}, if that is given, and the portal only describes them. */
    public void open(@Nullable LockedRows locked) {
        lockedRows = locked;
        (locked == null ? portal : locked.portal()).open();
    }

    public @Nullable LockedRows lockedRows() {
        return lockedRows;
    }

    boolean holds() {
        return holds;
    }

    /** Takes all rows that are left, before the transaction commits. */
    void materialize() {
        spoolTo(Long.MAX_VALUE);
        portal.close();
    }

    void close() {
        (lockedRows == null ? portal : lockedRows.portal()).close();
        dropSpool();
    }

    boolean scrolls() {
        return scrolls;
    }

    private void dropSpool() {
        RowSpool open = spool;
        spool = null;
        if (open != null) {
            spools.release();
            open.close();
        }
    }

    /** Moves as FETCH does, and gives the rows unless it is a MOVE. */
    public StatementRun fetch(Direction direction, long count, boolean move) {
        (lockedRows == null ? portal : lockedRows.portal()).requireRunnable();
        long steps = direction == Direction.BACKWARD ? -count : count;
        if (direction == Direction.ABSOLUTE || direction == Direction.RELATIVE || count == 0) {
            if (direction == Direction.ABSOLUTE && count < 0) {
                requireScroll();
                materialize();
            }
            long target = switch (direction) {
                case ABSOLUTE -> count < 0 ? taken + 1 + count : count;
                case RELATIVE, FORWARD, BACKWARD ->
                    count > 0 && position + count < 0 ? Long.MAX_VALUE : position + count;
            };
            steps = seekBefore(target) ? 1 : 0;
        } else if (steps < 0) {
            requireScroll();
        }
        return new Walk(steps, move);
    }

    /** Goes to just before a row, and tells whether that is not before the first. */
    private boolean seekBefore(long target) {
        if (target <= position && position > 0) {
            requireScroll();
        }
        if (target <= position) {
            position = Math.max(0, target - 1);
            return target > 0;
        }
        while (position < target - 1 && forward(target - 1 - position) != null) {}
        return true;
    }

    private @Nullable RowBatch forward(long most) {
        boolean costly =
                spool == null ? spools.availablePermits() <= MAX_SPOOLS * 9 / 10 : spool.bytes() > MAX_UNASKED_BYTES;
        if (scrolling == Scrolling.WHILE_CHEAP && costly && position == taken && !exhausted) {
            scrolls = false;
            dropSpool();
        }
        if (scrolls) {
            spoolTo(position + 1);
        }
        RowBatch rows = null;
        if (spool != null && position < taken) {
            rows = spool.read(position - spoolStart, most);
        } else if (!exhausted) {
            rows = take(most);
        }
        position = rows == null ? taken + 1 : position + rows.count();
        return rows;
    }

    private @Nullable RowBatch backward() {
        position = Math.max(0, position - 1);
        return position == 0 ? null : requireNonNull(spool).read(position - 1, 1);
    }

    private void spoolTo(long rows) {
        if (spool == null) {
            if (spools.availablePermits() == 0) {
                throw new PostgresException(
                        SqlState.PROGRAM_LIMIT_EXCEEDED,
                        "a client may have at most " + MAX_SPOOLS + " cursors with SCROLL or HOLD");
            }
            spool = new RowSpool();
            spools.acquireUninterruptibly();
            spoolStart = taken;
        }
        while (!exhausted && taken < rows) {
            RowBatch batch = take(Long.MAX_VALUE);
            if (batch != null) {
                spool.append(batch);
            }
        }
    }

    private @Nullable RowBatch take(long most) {
        RowBatch rows = lockedRows == null ? portal.next(most) : lockedRows.next(most);
        exhausted = rows == null;
        taken += rows == null ? 0 : rows.count();
        return rows;
    }

    private void requireScroll() {
        if (!scrolls) {
            throw Diagnostic.error(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "cursor can only scan forward")
                    .withHint("Declare it with SCROLL option to enable backward scan.")
                    .toException();
        }
    }

    /** So many steps, backward if negative. */
    private final class Walk implements StatementRun {
        private final boolean backward;
        private final boolean move;
        private long left;
        private long count;

        Walk(long steps, boolean move) {
            this.backward = steps < 0;
            this.left = Math.abs(steps);
            this.move = move;
        }

        @Override
        public @Nullable RowBatch next() {
            ByteArrayOutputStream held = new ByteArrayOutputStream();
            while (left > 0 && held.size() < HELD_BACK_BYTES) {
                RowBatch rows = backward ? backward() : forward(left);
                left = rows == null ? 0 : left - rows.count();
                count += rows == null ? 0 : rows.count();
                if (!move && rows != null) {
                    if (held.size() == 0 && (left == 0 || rows.length() >= HELD_BACK_BYTES)) {
                        return rows;
                    }
                    held.write(rows.bytes(), rows.start(), rows.length());
                }
            }
            return held.size() == 0 ? null : new RowBatch(held.toByteArray(), 0, held.size());
        }

        @Override
        public String tag(long rowsSent) {
            return move ? "MOVE " + count : "FETCH " + rowsSent;
        }

        @Override
        public void close() {}
    }
}
