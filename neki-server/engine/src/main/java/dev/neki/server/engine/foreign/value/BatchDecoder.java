package dev.neki.server.engine.foreign.value;

import dev.neki.eval.EvalException;
import dev.neki.eval.Settings;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowWriter;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** Writes the Arrow batches of one split as DataRow messages. A field that has no target is NULL. */
public final class BatchDecoder {
    private final String table;
    private final List<Target> targets;
    private final List<Column> columns;
    private final Settings settings;
    private final RowWriter out = new RowWriter();
    private long rows;

    private record Cells(
            Target target, FieldVector vector, IntFunction<Object> values, UnaryOperator<Object> fitting) {}

    /** Takes a target for each of the batches' vectors, and the rows' columns. */
    public BatchDecoder(String table, List<Target> targets, List<Column> columns, Settings settings) {
        this.table = table;
        this.targets = targets;
        this.columns = columns;
        this.settings = settings;
    }

    /** Returns how many rows it has written. */
    public long rows() {
        return rows;
    }

    /** Passes on a batch's rows, in pieces that the receiver may keep. */
    public void decode(VectorSchemaRoot batch, Consumer<RowBatch> receiver) {
        if (batch.getFieldVectors().size() != targets.size()) {
            throw new PostgresException(
                    "HV002",
                    "the connector sent " + batch.getFieldVectors().size() + " columns in place of " + targets.size());
        }
        @Nullable Cells[] fields = new Cells[columns.size()];
        for (int index = 0; index < targets.size(); index++) {
            Target target = targets.get(index);
            FieldVector vector = batch.getVector(index);
            if (vector.getField().getDictionary() != null) {
                throw target.misfit(table, "HV004", "the connector sent a dictionary", "Have it send the values.");
            }
            ArrowValues values = ArrowValues.of(vector);
            fields[target.field()] = new Cells(target, vector, values.values(), Fitting.of(values.type(), target));
        }
        for (int row = 0; row < batch.getRowCount(); row++, rows++) {
            out.beginRow(fields.length);
            for (int field = 0; field < fields.length; field++) {
                Cells cells = fields[field];
                out.putValue(cells == null ? null : value(cells, row), columns.get(field), settings);
            }
            out.endRow();
            if (out.isFull()) {
                flush(receiver);
            }
        }
        flush(receiver);
    }

    private @Nullable Object value(Cells cells, int row) {
        if (cells.vector().isNull(row)) {
            if (cells.target().notNull()) {
                throw cells.target()
                        .misfit(
                                table,
                                SqlState.NOT_NULL_VIOLATION,
                                "the source has a NULL",
                                "Drop the column's NOT NULL.");
            }
            return null;
        }
        try {
            return cells.fitting().apply(cells.values().apply(row));
        } catch (EvalException misfit) {
            throw cells.target().misfit(table, misfit.sqlState(), String.valueOf(misfit.getMessage()), misfit.hint());
        }
    }

    private void flush(Consumer<RowBatch> receiver) {
        RowBatch batch = out.take();
        if (batch != null) {
            receiver.accept(
                    new RowBatch(Arrays.copyOfRange(batch.bytes(), batch.start(), batch.end()), 0, batch.length()));
        }
    }
}
