package dev.neki.server.engine.write;

import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowWriter;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.batch.BinaryArray;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A batch of DataRow messages that can be read in any order, one array each. */
final class RowBuffer {
    private final List<byte[]> messages = new ArrayList<>();
    private final Row view;
    private long bytes;

    RowBuffer(int width) {
        view = new Row(width);
    }

    static RowBuffer of(ShardResult result, int width) {
        RowBuffer rows = new RowBuffer(width);
        for (RowBatch batch : result.batches()) {
            for (int start = batch.start(); start < batch.end(); ) {
                int end = RowBatch.endOfRow(batch.bytes(), start);
                rows.add(Arrays.copyOfRange(batch.bytes(), start, end));
                start = end;
            }
        }
        return rows;
    }

    /** Returns the bytes of a row's first fields, as a value that is equal for equal fields. */
    static ByteBuffer prefix(Row row, int fields) {
        return ByteBuffer.wrap(Arrays.copyOfRange(row.bytes(), row.position(0), row.position(fields)));
    }

    /** Returns the bytes of one field in the same way. */
    static ByteBuffer field(Row row, int field) {
        return ByteBuffer.wrap(Arrays.copyOfRange(row.bytes(), row.position(field), row.position(field + 1)));
    }

    void add(Row row) {
        add(Arrays.copyOfRange(row.bytes(), row.start(), row.end()));
    }

    void add(byte[] message) {
        messages.add(message);
        bytes += message.length;
    }

    int size() {
        return messages.size();
    }

    int width() {
        return view.width();
    }

    long bytes() {
        return bytes;
    }

    byte[] message(int index) {
        return messages.get(index);
    }

    /** Returns a view of a row, which is valid until the next call. */
    Row get(int index) {
        view.point(messages.get(index), 0);
        return view;
    }

    /** Returns the rows with only a range of their fields. */
    RowBuffer fields(int from, int to) {
        RowBuffer narrow = new RowBuffer(to - from);
        for (int index = 0; index < size(); index++) {
            RowWriter writer = new RowWriter();
            writer.beginRow(to - from);
            writer.copyFields(get(index), from, to);
            writer.endRow();
            narrow.add(writer.sink().toArray());
        }
        return narrow;
    }

    List<RowBatch> batches() {
        return messages.stream()
                .map(message -> new RowBatch(message, 0, message.length))
                .toList();
    }

    /** Replaces a row's first fields with all fields of a narrower row. */
    void replacePrefix(int index, Row prefix) {
        RowWriter writer = new RowWriter();
        writer.beginRow(width());
        writer.copyFields(prefix, 0, prefix.width());
        writer.copyFields(get(index), prefix.width(), width());
        writer.endRow();
        messages.set(index, writer.sink().toArray());
    }

    /** Returns one field of the chosen rows as an array. */
    BinaryArray array(List<Integer> chosen, int field, int elementType) {
        BinaryArray array = new BinaryArray(elementType);
        chosen.forEach(index -> array.add(get(index), field));
        return array;
    }

    /** Returns its first row, with the fields of another row in place of those with these numbers. */
    RowBuffer patched(List<Integer> fields, Row values) {
        RowWriter writer = new RowWriter();
        writer.beginRow(width());
        for (int field = 0; field < width(); field++) {
            int place = fields.indexOf(field);
            writer.copyFields(place < 0 ? get(0) : values, place < 0 ? field : place, (place < 0 ? field : place) + 1);
        }
        writer.endRow();
        RowBuffer patched = new RowBuffer(width());
        patched.add(writer.sink().toArray());
        return patched;
    }
}
