package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.memory.Arena;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.row.RowWriter;
import org.jspecify.annotations.Nullable;

/** Runs the probe side once past a {@link JoinTable}, and then finishes the table's rows. It can pause anywhere. */
final class ProbePass {
    /** The candidates between two looks at the cancel flag, and between two offers of the rows so far. */
    private static final int WORK_PER_TURN = 1 << 16;

    private final JoinOutput output;
    private final boolean pairs;
    private final boolean nullAware;
    private final boolean buildLeft;
    private final JoinTable table;
    private final RowReader probe;
    private final JoinKeyWriter key;
    private final Lookahead lookahead;
    private final Row built;
    private final @Nullable ProbeStates states;
    private final boolean lastPass;
    private int work;
    private long ordinal = -1;
    private int probeState;
    private long chain = Arena.NONE;
    private boolean probed;
    private int finishedRows;

    /**
     * Prepares a pass.
     *
     * @param states what earlier passes found, if there are several
     */
    ProbePass(JoinSides sides, JoinTable table, RowSource probe, @Nullable ProbeStates states, boolean lastPass) {
        this.output = sides.output();
        this.pairs = sides.spec().type().pairsRows();
        this.nullAware = sides.spec().isNullAware();
        this.buildLeft = sides.buildLeft();
        this.table = table;
        this.probe = new RowReader(probe);
        this.key = sides.probeKey();
        this.lookahead = key.lookahead(table);
        this.built = new Row(sides.buildColumns().size());
        this.states = states;
        this.lastPass = lastPass;
    }

    /** Works until the output is full or a turn is over, and tells whether there is more to do. */
    boolean run(RowWriter out) {
        work = 0;
        while (!probed) {
            if (chain == Arena.NONE) {
                // Rows in hand go out before the probe side can make us wait.
                if (!probe.hasBuffered() && !out.isEmpty()) {
                    return true;
                }
                if (!probe.advance()) {
                    probed = true;
                    break;
                }
                lookahead.advanced(probe);
                start(probe.row());
            }
            pairUp(probe.row(), out);
            if (chain == Arena.NONE) {
                finish(probe.row());
            }
            if (out.isFull() || ++work > WORK_PER_TURN) {
                return true;
            }
        }
        if (!output.finishes(buildLeft)) {
            return false;
        }
        for (; finishedRows < table.size() && !out.isFull(); finishedRows++) {
            long address = table.address(finishedRows);
            table.point(address, built);
            output.finish(buildLeft, built, table.state(address));
        }
        return finishedRows < table.size();
    }

    private void start(Row row) {
        ordinal++;
        probeState = states == null ? JoinOutput.UNMATCHED : states.get(ordinal);
        if (!key.write(row)) {
            return;
        }
        if (pairs) {
            chain = table.first(key.key());
        } else if (nullAware && key.isUnknown()) {
            mark(row, key.key(), JoinTable.BY_KEY, JoinOutput.UNKNOWN);
            mark(row, key.withLast(true), JoinTable.BY_ANY_VALUE, JoinOutput.UNKNOWN);
        } else {
            mark(row, key.key(), JoinTable.BY_KEY, JoinOutput.MATCHED);
            if (nullAware) {
                mark(row, key.withLast(false), JoinTable.BY_KEY, JoinOutput.UNKNOWN);
            }
        }
    }

    private void pairUp(Row row, RowWriter out) {
        Row left = buildLeft ? built : row;
        Row right = buildLeft ? row : built;
        for (; chain != Arena.NONE && !out.isFull(); chain = table.next(chain, JoinTable.BY_KEY), work++) {
            table.point(chain, built);
            if (output.passes(left, right)) {
                output.pair(left, right);
                table.setState(chain, JoinOutput.MATCHED);
                probeState = JoinOutput.MATCHED;
            }
        }
    }

    /** Raises the state of the left rows that a chain's pairs pass for, in a join that gives no pairs. */
    private void mark(Row row, ByteSink chainKey, int link, int state) {
        long address = buildLeft && !output.hasCondition() ? table.firstToMark(chainKey, state) : table.first(chainKey);
        for (;
                address != Arena.NONE && (buildLeft || probeState < state);
                address = table.next(address, link), work++) {
            table.point(address, built);
            if (!buildLeft) {
                probeState = output.passes(row, built) ? state : probeState;
            } else if (table.state(address) < state && output.passes(built, row)) {
                table.setState(address, state);
            }
        }
    }

    private void finish(Row row) {
        if (lastPass) {
            output.finish(!buildLeft, row, probeState);
        } else if (states != null) {
            states.set(ordinal, probeState);
        }
    }
}
