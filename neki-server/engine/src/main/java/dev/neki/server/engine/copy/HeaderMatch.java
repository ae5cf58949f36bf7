package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.Text;
import java.util.Arrays;
import java.util.List;

/** Checks a header line as HEADER MATCH does. */
record HeaderMatch(CopyOptions options, List<String> columns) implements LineScanner.Header {
    @Override
    public void check(byte[] bytes, int start, int end) {
        if (!options.matchesHeader()) {
            return;
        }
        RowFormat format = RowFormat.of(options, List.of());
        int delimiters = 0;
        for (int at = start; at < end; at++) {
            delimiters += bytes[at] == options.delimiter() ? 1 : 0;
        }
        Fields fields = new Fields(delimiters + 1);
        format.split(bytes, start, end, fields);
        if (fields.count() != columns.size()) {
            throw RowScanner.malformed("wrong number of fields in header line: got %d, expected %d"
                    .formatted(fields.count(), columns.size()));
        }
        for (int field = 0; field < columns.size(); field++) {
            byte[] name = format.value(fields, field);
            if (!Arrays.equals(name, columns.get(field).getBytes(UTF_8))) {
                String got = name == null
                        ? "null value (\"" + new String(options.nullMarker(), UTF_8) + "\")"
                        : "\"" + Text.decode(name, 0, name.length, UTF_8).replace('\0', ' ') + "\"";
                throw RowScanner.malformed("column name mismatch in header line field %d: got %s, expected \"%s\""
                        .formatted(field + 1, got, columns.get(field)));
            }
        }
    }
}
