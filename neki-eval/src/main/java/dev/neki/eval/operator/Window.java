package dev.neki.eval.operator;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Format;
import dev.neki.eval.aggregate.Accumulator;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Tape;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adds a field for each call over one window. Its input is sorted by the window's partition and then by its order. It reads only as far
 * ahead as the calls look, and the rows in between wait on a {@link Tape}.
 */
public final class Window extends WritingOperator {
    private final RowSource input;
    private final EvalContext context;
    private final Account account;
    private final Tape tape;
    private final Tape.Cursor rows;
    private final WindowPosition position;

    /** For each call, what writes its field for the current row. */
    private final List<Runnable> fields = new ArrayList<>();

    private long lookBehind;

    /**
     * Makes the operator, which closes its input and the account.
     *
     * @param formats that of each call's result
     */
    public Window(
            RowSource input,
            List<Expr> partition,
            List<Expr> order,
            List<WindowFunction> calls,
            List<Format> formats,
            EvalContext context,
            Account account) {
        super(Stream.concat(
                        input.columns().stream(),
                        IntStream.range(0, calls.size())
                                .mapToObj(index -> new Column(calls.get(index).type(), formats.get(index))))
                .toList());
        this.input = input;
        this.context = context;
        this.account = account;
        this.tape = new Tape(input, account);
        this.rows = tape.cursor();
        this.position = new WindowPosition(
                tape,
                KeyWriter.of(partition, input.columns(), context),
                KeyWriter.of(Stream.concat(partition.stream(), order.stream()).toList(), input.columns(), context));
        for (WindowFunction call : calls) {
            fields.add(field(call, columns().get(input.columns().size() + fields.size())));
        }
    }

    private Runnable field(WindowFunction call, Column result) {
        return switch (call) {
            case WindowFunction.Ranking ranking ->
                () -> out.putValue(position.rank(ranking), result, context.settings());
            case WindowFunction.Ntile(long buckets) ->
                () -> out.putValue(position.bucket(buckets), result, context.settings());
            case WindowFunction.NthValue value -> {
                lookBehind = Math.max(lookBehind, value.frame().lookBehind());
                yield nthValue(value, List.of(result.format()));
            }
            case WindowFunction.Aggregate aggregate -> {
                lookBehind = Math.max(lookBehind, aggregate.frame().lookBehind());
                yield new FrameAggregate(aggregate, result.format())::write;
            }
        };
    }

    /** A row that stays the wanted one stays with the cursor, even when the tape has forgotten it. */
    private Runnable nthValue(WindowFunction.NthValue call, List<Format> format) {
        Tape.Cursor cursor = tape.cursor();
        FieldWriter value = new FieldWriter(List.of(call.value()), format, input.columns(), context);
        Expr otherwise = call.otherwise();
        FieldWriter missing =
                otherwise == null ? null : new FieldWriter(List.of(otherwise), format, input.columns(), context);
        return () -> {
            long start = position.start(call.frame());
            long end = position.end(
                    call.frame(), call.place() == WindowFunction.NthValue.LAST ? Long.MAX_VALUE : start + call.place());
            if (end - start >= Math.max(1, call.place())) {
                value.write(cursor.at(end - 1), out.sink());
            } else if (missing != null) {
                missing.write(rows.at(position.current()), out.sink());
            } else {
                out.putNull();
            }
        };
    }

    @Override
    boolean produce() {
        account.checkCancelled();
        tape.forgetBefore(position.current() - lookBehind);
        if (!tape.has(position.current() + 1)) {
            return false;
        }
        // Rows in hand go out before the input can make us wait.
        long inHand = tape.size();
        while (position.current() + 1 < inHand && !out.isFull()) {
            position.advance();
            Row row = rows.at(position.current());
            out.beginRow(columns().size());
            out.copyFields(row, 0, row.width());
            fields.forEach(Runnable::run);
            out.endRow();
        }
        return true;
    }

    @Override
    public void close() {
        account.close();
        input.close();
    }

    /** An aggregate over the current row's frame. It adds the rows that enter the frame, and begins again when some leave it. */
    private final class FrameAggregate {
        /** Each beginning takes the next group of the accumulator, so that few need a new one. */
        private static final int GROUPS = 64;

        private final WindowFunction.Aggregate function;
        private final Format format;
        private final @Nullable Evaluator filter;
        private final Tape.Cursor cursor = tape.cursor();
        private @Nullable Accumulator accumulator;
        private int group = GROUPS - 1;
        private long start = -1;
        private long next;

        FrameAggregate(WindowFunction.Aggregate function, Format format) {
            this.function = function;
            this.format = format;
            Expr condition = function.call().filter();
            this.filter = condition == null ? null : Evaluator.compile(condition, input.columns(), context);
        }

        void write() {
            if (start != position.start(function.frame())) {
                beginAgain();
            }
            Accumulator state = Objects.requireNonNull(accumulator);
            for (long end = position.end(function.frame(), Long.MAX_VALUE); next < end; next++) {
                Row row = cursor.at(next);
                if (filter == null || filter.test(row)) {
                    state.add(group, row);
                }
            }
            state.write(group, out);
        }

        private void beginAgain() {
            start = position.start(function.frame());
            next = start;
            group = (group + 1) % GROUPS;
            if (group == 0) {
                accumulator = Accumulator.of(function.call(), input.columns(), format, context);
                accumulator.resize(GROUPS);
            }
        }
    }
}
