package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalContext;
import dev.neki.eval.Format;
import dev.neki.eval.aggregate.Accumulator;
import dev.neki.eval.aggregate.AggregateCall;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adds a field for each call over one window. Its input is sorted by the window's partition and then by its order. Rows that agree
 * on both are peers. An aggregate needs all peers of a row before it has a value, so those wait, on disk if they are many.
 */
public final class Window extends WritingOperator {
    private static final int PEERS_IN_MEMORY = 256 * 1024;

    private final RowSource input;
    private final RowReader reader;
    private final List<WindowFunction> calls;
    private final EvalContext context;
    private final Account account;
    private final KeyWriter partitionKey;
    private final KeyWriter orderKey;
    private final ByteSink partition = new ByteSink();
    private final ByteSink order = new ByteSink();
    private final @Nullable Evaluator[] filters;
    private final @Nullable Accumulator[] accumulators;

    /** For each call of {@code lag}, the field that the row before has left for it, with its length word. */
    private final ByteSink[] lagged;

    private final @Nullable Spool peers;
    private @Nullable RowReader replay;

    /** Whether the reader's row has been read, and belongs to the next peers. */
    private boolean ahead;

    private boolean ended;
    private long rowNumber;
    private long rank;
    private long denseRank;

    /**
     * Makes the operator, which closes its input and the account.
     *
     * @param formats that of each call's result. For {@code lag}, it is its field's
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
        this.reader = new RowReader(input);
        this.calls = calls;
        this.context = context;
        this.account = account;
        this.partitionKey = KeyWriter.of(partition, input.columns(), context);
        this.orderKey = KeyWriter.of(order, input.columns(), context);
        this.filters = new Evaluator[calls.size()];
        this.accumulators = new Accumulator[calls.size()];
        this.lagged = Stream.generate(ByteSink::new).limit(calls.size()).toArray(ByteSink[]::new);
        this.peers = calls.stream().anyMatch(WindowFunction.Aggregate.class::isInstance)
                ? new Spool(input.columns(), account, PEERS_IN_MEMORY)
                : null;
        for (int index = 0; index < calls.size(); index++) {
            if (calls.get(index) instanceof WindowFunction.Aggregate(AggregateCall call) && call.filter() != null) {
                filters[index] = Evaluator.compile(call.filter(), input.columns(), context);
            }
        }
    }

    @Override
    boolean produce() {
        account.checkCancelled();
        return peers == null ? stream() : byPeers(peers);
    }

    private boolean stream() {
        do {
            if (!reader.advance()) {
                return false;
            }
            if (!isPeer(reader.row())) {
                startPeers();
            }
            write(reader.row());
        } while (reader.hasBuffered() && !out.isFull());
        return true;
    }

    private boolean byPeers(Spool waiting) {
        while (!out.isFull()) {
            if (replay != null && replay.advance()) {
                write(replay.row());
                continue;
            }
            if (ended || !(ahead || reader.advance())) {
                return false;
            }
            writeKeys(reader.row());
            startPeers();
            waiting.clear();
            do {
                accumulate(reader.row());
                waiting.add(reader.row());
                ended = !reader.advance();
            } while (!ended && isPeer(reader.row()));
            ahead = !ended;
            replay = new RowReader(waiting.read());
            // Rows in hand go out before the input can make us wait.
            if (!reader.hasBuffered() && !out.isEmpty()) {
                break;
            }
        }
        return true;
    }

    private void writeKeys(Row row) {
        partitionKey.write(row);
        orderKey.write(row);
    }

    /** Writes the keys of a row, and compares them with those of the current peers. */
    private boolean isPeer(Row row) {
        writeKeys(row);
        return isSamePartition() && KeyWriter.compare(orderKey.key(), order) == 0;
    }

    private boolean isSamePartition() {
        return denseRank > 0 && KeyWriter.compare(partitionKey.key(), partition) == 0;
    }

    /** Starts with the row whose keys were written last. */
    private void startPeers() {
        if (!isSamePartition()) {
            startPartition();
        }
        KeyWriter.copy(orderKey.key(), order);
        rank = rowNumber + 1;
        denseRank++;
    }

    private void startPartition() {
        KeyWriter.copy(partitionKey.key(), partition);
        rowNumber = 0;
        denseRank = 0;
        for (int index = 0; index < calls.size(); index++) {
            lagged[index].truncate(0);
            lagged[index].putInt(-1);
            if (calls.get(index) instanceof WindowFunction.Aggregate(AggregateCall call)) {
                Accumulator accumulator =
                        Accumulator.of(call, input.columns(), result(index).format(), context);
                accumulator.resize(1);
                accumulators[index] = accumulator;
            }
        }
    }

    private void accumulate(Row row) {
        for (int index = 0; index < calls.size(); index++) {
            Accumulator accumulator = accumulators[index];
            Evaluator filter = filters[index];
            if (accumulator != null && (filter == null || filter.test(row))) {
                accumulator.add(0, row);
            }
        }
    }

    private void write(Row row) {
        rowNumber++;
        out.beginRow(columns().size());
        out.copyFields(row, 0, row.width());
        for (int index = 0; index < calls.size(); index++) {
            switch (calls.get(index)) {
                case WindowFunction.Ranking ranking -> out.putValue(number(ranking), result(index), context.settings());
                case WindowFunction.Aggregate aggregate ->
                    Objects.requireNonNull(accumulators[index]).write(0, out);
                case WindowFunction.Lag(Expr.Field field) -> {
                    ByteSink before = lagged[index];
                    out.sink().put(before.array(), 0, before.length());
                    before.truncate(0);
                    int start = row.position(field.index());
                    before.put(row.bytes(), start, row.position(field.index() + 1) - start);
                }
            }
        }
        out.endRow();
    }

    private long number(WindowFunction.Ranking ranking) {
        return switch (ranking) {
            case ROW_NUMBER -> rowNumber;
            case RANK -> rank;
            case DENSE_RANK -> denseRank;
        };
    }

    private Column result(int call) {
        return columns().get(input.columns().size() + call);
    }

    @Override
    public void close() {
        account.close();
        input.close();
    }
}
