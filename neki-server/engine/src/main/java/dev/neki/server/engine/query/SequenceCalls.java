package dev.neki.server.engine.query;

import dev.neki.eval.Format;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.row.RowWriter;
import dev.neki.eval.type.Oid;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Step;
import dev.neki.server.engine.sequence.SequenceFunctions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Appends the result of a sequence function to each row. A call cannot be taken back, so it gives a row at a time: an
 * operator above that stops early then leaves the sequence where Postgres would.
 */
final class SequenceCalls implements RowSource {
    private final RowSource input;
    private final RowReader reader;
    private final Step.SequenceCall.Function function;
    private final List<Evaluator> arguments;
    private final List<Column> columns;
    private final QueryRun run;
    private final RowWriter out = new RowWriter();
    private final boolean counts;
    private final boolean exact;
    private final boolean fillsIdentity;

    /**
     * Makes the operator.
     *
     * @param readToEnd whether no operator above stops early, so that values may be fetched for a whole batch of rows
     */
    SequenceCalls(RowSource input, Step.SequenceCall call, Format format, QueryRun run, boolean readToEnd) {
        this.counts = !followsCall(call.input());
        this.exact = readToEnd && call.everyRow();
        this.fillsIdentity = call.fillsIdentity();
        this.input = input;
        this.reader = new RowReader(input);
        this.function = call.function();
        this.arguments = call.arguments().stream()
                .map(argument -> Evaluator.compile(argument, input.columns(), run.evaluation()))
                .toList();
        this.columns = Stream.concat(input.columns().stream(), Stream.of(new Column(Oid.INT8, format)))
                .toList();
        this.run = run;
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        boolean sameBatch = reader.hasBuffered();
        if (!reader.advance()) {
            return null;
        }
        Row row = reader.row();
        if (counts) {
            run.setRowsLeftInBatch(
                    sameBatch
                            ? run.rowsLeftInBatch() - 1
                            : new RowBatch(row.bytes(), row.start(), reader.batchEnd()).count());
        }
        Long result = call(row);
        out.beginRow(columns.size());
        out.copyFields(row, 0, row.width());
        out.putValue(result, columns.getLast(), run.evaluation().settings());
        out.endRow();
        return out.take();
    }

    /** Only the first of a chain of calls sees its rows in batches. */
    private static boolean followsCall(Operator input) {
        return input.step() instanceof Step.SequenceCall
                || (input.step() instanceof Step.Project project && followsCall(project.input()));
    }

    private @Nullable Long call(Row row) {
        List<Object> values = new ArrayList<>();
        for (Evaluator argument : arguments) {
            Object value = argument.evaluate(row);
            if (value == null) {
                return null;
            }
            values.add(value);
        }
        SequenceFunctions functions = run.sequenceFunctions();
        return switch (function) {
            case NEXTVAL ->
                functions.nextval((String) values.getFirst(), fillsIdentity, exact ? run.rowsLeftInBatch() : 1);
            case CURRVAL -> functions.currval((String) values.getFirst());
            case LASTVAL -> functions.lastval();
            case SETVAL ->
                functions.setval(
                        (String) values.getFirst(), (Long) values.get(1), values.size() < 3 || (Boolean) values.get(2));
        };
    }

    @Override
    public void close() {
        input.close();
    }
}
