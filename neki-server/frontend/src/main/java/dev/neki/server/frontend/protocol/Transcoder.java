package dev.neki.server.frontend.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.BigEndian;
import dev.neki.eval.ByteSink;
import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.server.engine.context.ClientEncoding;
import dev.neki.server.engine.portal.Portal;
import java.nio.charset.Charset;
import java.util.List;

/** Converts rows from UTF-8, which the shards speak, to a client's other encoding. */
final class Transcoder {
    private Transcoder() {}

    static RowBatch toClient(RowBatch rows, Portal portal, Charset client) {
        List<ColumnDescription> columns = requireNonNull(portal.describe());
        ByteSink out = new ByteSink(rows.length());
        Row row = new Row(columns.size());
        for (int offset = rows.start(); offset < rows.end(); offset = row.end()) {
            row.point(rows.bytes(), offset);
            out.putByte('D');
            int start = out.reserve(Integer.BYTES);
            out.putShort(columns.size());
            for (int field = 0; field < columns.size(); field++) {
                byte[] value = row.copy(field);
                if (value == null) {
                    out.putInt(-1);
                    continue;
                }

                Format format = portal.bindings().resultFormat(field);
                byte[] converted =
                        ClientEncoding.convert(value, columns.get(field).typeOid(), format, UTF_8, client);
                out.putInt(converted.length);
                out.put(converted);
            }
            BigEndian.setInt(out.array(), start, out.length() - start);
        }
        return new RowBatch(out.array(), 0, out.length());
    }
}
