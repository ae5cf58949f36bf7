package dev.neki.eval.operator;

import dev.neki.eval.EvalContext;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Merges inputs that are each in the same order. Of equal rows, those of an earlier input come first. */
public final class SortedMerge extends WritingOperator {
    private final List<RowSource> inputs;
    private final List<Head> heads = new ArrayList<>();
    private final PriorityQueue<Head> waiting = new PriorityQueue<>();
    private boolean started;

    /** The input whose row was written last. */
    private @Nullable Head current;

    /** Takes at least one input, all with the same columns, and closes them. */
    public SortedMerge(List<RowSource> inputs, List<SortKey> order, EvalContext context) {
        super(inputs.getFirst().columns());
        this.inputs = List.copyOf(inputs);
        for (RowSource input : inputs) {
            heads.add(
                    new Head(new RowReader(input), KeyWriter.ordering(order, input.columns(), context), heads.size()));
        }
    }

    @Override
    boolean produce() {
        if (!started) {
            started = true;
            heads.stream().filter(Head::advance).forEach(waiting::add);
        }
        Head head = current;
        do {
            if (head == null || !head.advance()) {
                head = waiting.poll();
            } else if (!waiting.isEmpty() && waiting.element().compareTo(head) < 0) {
                waiting.add(head);
                head = waiting.poll();
            }
            if (head == null) {
                return false;
            }
            out.copyRow(head.reader().row());
        } while (head.reader().hasBuffered() && !out.isFull());
        current = head;
        return true;
    }

    @Override
    public void close() {
        inputs.forEach(RowSource::close);
    }

    private record Head(RowReader reader, KeyWriter keys, int position) implements Comparable<Head> {
        boolean advance() {
            if (!reader.advance()) {
                return false;
            }
            keys.write(reader.row());
            return true;
        }

        @Override
        public int compareTo(Head other) {
            int order = KeyWriter.compare(keys.key(), other.keys.key());
            return order != 0 ? order : Integer.compare(position, other.position);
        }
    }
}
