package dev.neki.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.BigEndian;
import dev.neki.eval.ByteSink;
import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.Text;
import dev.neki.server.execution.TypeOids;
import dev.neki.server.statement.Portal;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Set;

/** Converts values between UTF-8, which the shards speak, and a client's other encoding. */
public final class Transcoder {
    /** The types whose binary form is text: name, text, json, xml, unknown, bpchar, varchar and jsonb. */
    private static final Set<Integer> TEXT_IN_BINARY = Set.of(19, 25, 114, 142, 705, 1042, 1043, 3802);

    /** Those that have text among lengths: their arrays, records, tsvector, tsquery and jsonpath. */
    private static final Set<Integer> TEXT_INSIDE =
            Set.of(1003, 1009, 199, 143, 1014, 1015, 3807, 2249, 2287, 3614, 3615, 4072);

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
                byte[] converted = convert(value, columns.get(field).typeOid(), format, UTF_8, client);
                out.putInt(converted.length);
                out.put(converted);
            }
            BigEndian.setInt(out.array(), start, out.length() - start);
        }
        return new RowBatch(out.array(), 0, out.length());
    }

    /** Converts one value of a type. */
    public static byte[] convert(byte[] value, int type, Format format, Charset from, Charset to) {
        if (format == Format.TEXT || TEXT_IN_BINARY.contains(type)) {
            return Text.encode(Text.decode(value, 0, value.length, from), to);
        }
        if ((TEXT_INSIDE.contains(type) || TypeOids.isUserDefined(type)) && !isAscii(value)) {
            throw PostgresException.unsupported(
                    "this type cannot be converted to the client's encoding in binary format",
                    "Use the text format, or set client_encoding to UTF8.");
        }
        return value;
    }

    private static boolean isAscii(byte[] value) {
        for (byte next : value) {
            if (next < 0) {
                return false;
            }
        }
        return true;
    }
}
