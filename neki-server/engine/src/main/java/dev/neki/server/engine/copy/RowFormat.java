package dev.neki.server.engine.copy;

import dev.neki.eval.ByteSink;
import dev.neki.eval.row.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one of COPY's formats writes the fields of a row. A row is taken without the end of its line. */
sealed interface RowFormat permits TextFormat, CsvFormat, BinaryFormat {
    /** Returns the format of rows with these columns. */
    static RowFormat of(CopyOptions options, List<String> columns) {
        if (options.isBinary()) {
            return new BinaryFormat();
        }
        return options.isCsv() ? new CsvFormat(options, columns) : new TextFormat(options);
    }

    /** Finds as many of a row's fields as there is room for. */
    void split(byte[] bytes, int start, int end, Fields fields);

    /** Returns what a field gives to its type's input function, or null for NULL. */
    byte @Nullable [] value(Fields fields, int field);

    /** Writes a field that Postgres reads as exactly this value, and never as a marker. */
    void putExact(ByteSink out, byte @Nullable [] value);

    /** Writes a row as COPY TO does. */
    void putRow(ByteSink out, Row row);
}
