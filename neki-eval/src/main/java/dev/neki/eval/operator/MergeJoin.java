package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalContext;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;

/**
 * Joins inputs that are both sorted by the keys, ascending with NULLs last, and keeps the left's order. It holds only
 * the right rows of one key, and those go to disk if they are many.
 */
public final class MergeJoin extends WritingOperator {
    private static final int GROUP_BYTES = 256 * 1024;

    private final RowSource leftSource;
    private final RowSource rightSource;
    private final Side left;
    private final Side right;
    private final JoinOutput output;
    private final boolean pairs;
    private final Account account;
    private final Spool group;
    private final ByteSink groupKey = new ByteSink();
    private final RowReader member;
    private ProbeStates memberStates = new ProbeStates();
    private long memberNumber;
    private int leftState;
    private Phase phase = Phase.START;

    private enum Phase {
        START,
        ALIGN,
        PAIR,
        FINISH_GROUP
    }

    /** Makes a join whose keys never match NULLs. It closes its inputs and the account. */
    public MergeJoin(JoinSpec spec, RowSource left, RowSource right, EvalContext context, Account account) {
        super(spec.columns(left.columns(), right.columns()));
        this.leftSource = left;
        this.rightSource = right;
        this.left = new Side(left, new JoinKeyWriter(spec, true, left.columns(), context));
        this.right = new Side(right, new JoinKeyWriter(spec, false, right.columns(), context));
        this.output = new JoinOutput(spec, left.columns(), right.columns(), context, out);
        this.pairs = spec.type().pairsRows();
        this.account = account;
        this.group = new Spool(right.columns(), account, GROUP_BYTES);
        this.member = new RowReader(group.read());
    }

    @Override
    boolean produce() {
        account.checkCancelled();
        for (int steps = 0; steps < 1 << 16 && !out.isFull(); steps++) {
            switch (phase) {
                case START -> {
                    left.advance();
                    right.advance();
                    phase = Phase.ALIGN;
                }
                case ALIGN -> {
                    boolean leftWanted = left.present && (right.present || output.finishes(true));
                    if (!leftWanted && !(right.present && output.finishes(false))) {
                        return false;
                    }
                    align();
                }
                case PAIR -> pair();
                case FINISH_GROUP -> {
                    if (output.finishes(false) && member.advance()) {
                        output.finish(false, member.row(), memberStates.get(memberNumber++));
                    } else {
                        phase = Phase.ALIGN;
                    }
                }
            }
        }
        return true;
    }

    private void align() {
        int order = !right.present ? -1 : !left.present ? 1 : KeyWriter.compare(left.key(), right.key());
        if (order > 0) {
            output.finish(false, right.reader.row(), JoinOutput.UNMATCHED);
            right.advance();
        } else if (order < 0 || !left.canMatch) {
            output.finish(true, left.reader.row(), JoinOutput.UNMATCHED);
            left.advance();
        } else {
            KeyWriter.copy(right.key(), groupKey);
            group.clear();
            memberStates = new ProbeStates();
            for (; right.has(groupKey); right.advance()) {
                group.add(right.reader.row());
            }
            rewind(Phase.PAIR);
        }
    }

    private void pair() {
        Row row = left.reader.row();
        if ((!pairs && leftState == JoinOutput.MATCHED) || !member.advance()) {
            output.finish(true, row, leftState);
            left.advance();
            rewind(left.has(groupKey) ? Phase.PAIR : Phase.FINISH_GROUP);
            return;
        }
        if (output.passes(row, member.row())) {
            if (pairs) {
                output.pair(row, member.row());
            }
            if (output.finishes(false)) {
                memberStates.set(memberNumber, JoinOutput.MATCHED);
            }
            leftState = JoinOutput.MATCHED;
        }
        memberNumber++;
    }

    private void rewind(Phase next) {
        member.restart(group.read());
        memberNumber = 0;
        leftState = JoinOutput.UNMATCHED;
        phase = next;
    }

    @Override
    public void close() {
        account.close();
        leftSource.close();
        rightSource.close();
    }

    private static final class Side {
        private final RowReader reader;
        private final JoinKeyWriter keys;
        private boolean present;
        private boolean canMatch;

        Side(RowSource source, JoinKeyWriter keys) {
            this.reader = new RowReader(source);
            this.keys = keys;
        }

        void advance() {
            present = reader.advance();
            canMatch = present && keys.write(reader.row());
        }

        ByteSink key() {
            return keys.key();
        }

        boolean has(ByteSink key) {
            return present && KeyWriter.compare(key(), key) == 0;
        }
    }
}
