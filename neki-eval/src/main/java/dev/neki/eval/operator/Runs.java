package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.memory.Tape;

/** Follows the runs of rows with equal keys along a tape. It looks no further ahead than it is asked to. */
final class Runs {
    private final Tape tape;
    private final Tape.Cursor cursor;
    private final KeyWriter keys;
    private final ByteSink key = new ByteSink();
    private long start;

    /** The position past the last row that is known to be in the current run. */
    private long known;

    private boolean ended = true;

    Runs(Tape tape, KeyWriter keys) {
        this.tape = tape;
        this.cursor = tape.cursor();
        this.keys = keys;
    }

    /** Goes to the next row of the tape, and tells whether that starts a run. */
    boolean stepTo(long position) {
        if (endAtMost(position + 1) > position) {
            return false;
        }
        KeyWriter.copy(keys.write(cursor.at(position)), key);
        start = position;
        known = position + 1;
        ended = false;
        return true;
    }

    long start() {
        return start;
    }

    /** Returns the position past the current run's last row. */
    long end() {
        return endAtMost(Long.MAX_VALUE);
    }

    /** Returns that position or the limit, whichever is less. */
    long endAtMost(long limit) {
        while (!ended && known < limit) {
            ended = !tape.has(known) || KeyWriter.compare(keys.write(cursor.at(known)), key) != 0;
            known += ended ? 0 : 1;
        }
        return Math.min(known, limit);
    }
}
