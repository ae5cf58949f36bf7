package dev.neki.eval.operator;

import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.row.RowWriter;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Replaces the fields of some columns, a batch at a time, so that a conversion can ask a server once for many rows. */
public final class ConvertColumns implements RowSource {
    private final RowSource input;
    private final List<Column> columns;
    private final Map<Integer, Conversion> conversions;
    private final RowWriter out = new RowWriter();

    /** Converts the fields of one column. */
    @FunctionalInterface
    public interface Conversion {
        /** Returns a field for each of these, in order. Null stands for NULL. */
        List<byte @Nullable []> apply(List<byte @Nullable []> fields);
    }

    /** Takes the columns that it gives, and a conversion for the index of each that changes. */
    public ConvertColumns(RowSource input, List<Column> columns, Map<Integer, Conversion> conversions) {
        this.input = input;
        this.columns = List.copyOf(columns);
        this.conversions = new TreeMap<>(conversions);
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        RowBatch batch = input.next();
        if (batch == null) {
            return null;
        }
        Map<Integer, Iterator<byte @Nullable []>> converted = new HashMap<>();
        conversions.forEach((index, conversion) ->
                converted.put(index, conversion.apply(batch.column(index)).iterator()));
        Row row = new Row(columns.size());
        for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
            row.point(batch.bytes(), offset);
            out.beginRow(columns.size());
            for (int index = 0; index < columns.size(); index++) {
                Iterator<byte @Nullable []> fields = converted.get(index);
                if (fields == null) {
                    out.copyFields(row, index, index + 1);
                } else {
                    out.putField(fields.next());
                }
            }
            out.endRow();
        }
        return out.take();
    }

    @Override
    public void close() {
        input.close();
    }
}
