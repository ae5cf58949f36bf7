package dev.neki.eval.operator;

import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Merges inputs that are each in an order which the evaluator cannot compute, such as that of an ICU collation. It takes some
 * rows of each, has those ranked, and gives them until one input's rows run out, since that input's next row could come before
 * any of the rest.
 */
public final class RankedMerge extends WritingOperator {
    private final List<Head> heads;
    private final List<Integer> keys;
    private final List<Column> keyColumns;
    private final UnaryOperator<RowSource> ranker;
    private final Account account;
    private final Row row;

    /** The inputs whose rows come next, in order. */
    private final Deque<Head> turns = new ArrayDeque<>();

    private static final class Head {
        final RowReader reader;
        final Deque<byte[]> rows = new ArrayDeque<>();
        int lastRead;
        boolean ended;

        Head(RowSource input) {
            reader = new RowReader(input);
        }

        /** Reads on well before the rows run out, or a few rows that are left would each cost a ranking. */
        void refill() {
            if (ended || rows.size() > lastRead / 2) {
                return;
            }
            lastRead = 0;
            do {
                ended = !reader.advance();
                if (!ended) {
                    Row next = reader.row();
                    rows.add(Arrays.copyOfRange(next.bytes(), next.start(), next.end()));
                    lastRead++;
                }
            } while (reader.hasBuffered());
        }
    }

    /**
     * Takes at least one input, all with the same columns. It closes the account, but not the inputs.
     *
     * @param keys the fields that the order depends on
     * @param ranker gets rows with an integer and the keys, and gives those integers, in binary, in the order of the keys
     */
    public RankedMerge(List<RowSource> inputs, List<Integer> keys, UnaryOperator<RowSource> ranker, Account account) {
        super(inputs.getFirst().columns());
        this.heads = inputs.stream().map(Head::new).toList();
        this.keys = keys;
        this.keyColumns = new NumberedFields(keys).columns(columns());
        this.ranker = ranker;
        this.account = account;
        this.row = new Row(columns().size());
    }

    @Override
    boolean produce() {
        if (turns.isEmpty()) {
            rank();
        }
        boolean more = !turns.isEmpty();
        while (!turns.isEmpty() && !out.isFull()) {
            Head head = turns.pop();
            row.point(head.rows.pop(), 0);
            out.copyRow(row);
            if (head.rows.isEmpty() && !head.ended) {
                turns.clear();
            }
        }
        return more;
    }

    /** The rows of one input are in order already, so it is enough to learn whose turn each place is. */
    private void rank() {
        heads.forEach(Head::refill);
        List<Head> left = heads.stream().filter(head -> !head.rows.isEmpty()).toList();
        if (left.size() <= 1) {
            left.forEach(head -> turns.addAll(Collections.nCopies(head.rows.size(), head)));
            return;
        }
        try (Account own = account.child();
                RowSource ranked = ranker.apply(keysOf(left, own).read())) {
            for (RowReader reader = new RowReader(ranked); reader.advance(); ) {
                turns.add(left.get(NumberedFields.numberOf(reader.row())));
            }
        }
    }

    private Spool keysOf(List<Head> inputs, Account own) {
        Spool spool = new Spool(keyColumns, own, Integer.MAX_VALUE);
        NumberedFields numbered = new NumberedFields(keys);
        for (int input = 0; input < inputs.size(); input++) {
            for (byte[] bytes : inputs.get(input).rows) {
                row.point(bytes, 0);
                spool.add(numbered.of(input, row));
            }
        }
        return spool;
    }

    @Override
    public void close() {
        account.close();
    }
}
