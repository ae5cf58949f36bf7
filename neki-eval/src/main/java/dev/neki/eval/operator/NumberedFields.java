package dev.neki.eval.operator;

import dev.neki.eval.BigEndian;
import dev.neki.eval.Format;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowWriter;
import dev.neki.eval.type.Oid;
import java.util.List;
import java.util.stream.Stream;

/** Makes rows that have an integer and then some fields of another row, so that a shard's answer can be matched to that row. */
final class NumberedFields {
    static final Column NUMBER = new Column(Oid.INT4, Format.BINARY);

    private final List<Integer> fields;
    private final RowWriter writer = new RowWriter();
    private final Row written;

    NumberedFields(List<Integer> fields) {
        this.fields = fields;
        this.written = new Row(fields.size() + 1);
    }

    /** Returns the number that a row starts with. */
    static int numberOf(Row row) {
        return BigEndian.getInt(row.bytes(), row.offset(0));
    }

    List<Column> columns(List<Column> source) {
        return Stream.concat(Stream.of(NUMBER), fields.stream().map(source::get))
                .toList();
    }

    /** Returns a row that holds until the next call. */
    Row of(int number, Row source) {
        writer.sink().truncate(0);
        writer.beginRow(written.width());
        writer.sink().putInt(Integer.BYTES);
        writer.sink().putInt(number);
        for (int field : fields) {
            writer.copyFields(source, field, field + 1);
        }
        writer.endRow();
        written.point(writer.sink().array(), 0);
        return written;
    }
}
