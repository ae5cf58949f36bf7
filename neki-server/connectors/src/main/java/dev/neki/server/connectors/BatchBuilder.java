package dev.neki.server.connectors;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.ForeignColumn;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Fills Arrow batches row by row, and gives each to a sink when it is full. */
public final class BatchBuilder implements AutoCloseable {
    private static final int MAX_ROWS = 2048;
    private static final int MAX_BYTES = 512 * 1024;

    private final BatchSink sink;
    private final VectorSchemaRoot batch;
    private int rows;
    private long bytes;
    private long flushedBytes;

    /** Takes the type in which each column is sent. */
    public BatchBuilder(List<ForeignColumn> columns, IntFunction<ArrowType> types, BatchSink sink) {
        List<Field> fields = IntStream.range(0, columns.size())
                .mapToObj(index -> Field.nullable(columns.get(index).name(), types.apply(index)))
                .toList();
        this.sink = sink;
        this.batch = VectorSchemaRoot.create(new Schema(fields), sink.allocator());
    }

    /** Sets a value of the present row: dates and timestamps as counts from 1970, and text as a string or in UTF-8. */
    public void set(int column, @Nullable Object value) {
        if (value == null) {
            return;
        }
        switch (batch.getVector(column)) {
            case BigIntVector vector -> vector.setSafe(rows, (Long) value);
            case BaseVariableWidthVector vector -> {
                byte[] content = value instanceof String text ? text.getBytes(UTF_8) : (byte[]) value;
                bytes += content.length;
                vector.setSafe(rows, content);
            }
            case Float8Vector vector -> vector.setSafe(rows, (Double) value);
            case Float4Vector vector -> vector.setSafe(rows, (Float) value);
            case DecimalVector vector ->
                vector.setSafe(rows, ((BigDecimal) value).setScale(vector.getScale(), RoundingMode.UNNECESSARY));
            case BitVector vector -> vector.setSafe(rows, (Boolean) value ? 1 : 0);
            case DateDayVector vector -> vector.setSafe(rows, Math.toIntExact((Long) value));
            case TimeStampVector vector -> vector.setSafe(rows, (Long) value);
            default ->
                throw new IllegalArgumentException(
                        "no value can be set in " + batch.getVector(column).getField());
        }
    }

    /** Ends the present row, whose values are NULL unless they were set. */
    public void endRow() {
        if (++rows == MAX_ROWS || bytes >= MAX_BYTES) {
            flush();
        }
    }

    /** Returns the length of all the text and binary values that it has had. */
    public long totalBytes() {
        return flushedBytes + bytes;
    }

    /** Gives the sink the rows that it has not had. */
    public void flush() {
        if (rows > 0) {
            batch.setRowCount(rows);
            sink.accept(batch);
            batch.getFieldVectors().forEach(FieldVector::reset);
            rows = 0;
            flushedBytes += bytes;
            bytes = 0;
        }
    }

    @Override
    public void close() {
        batch.close();
    }
}
