package dev.neki.server.workflows.stream.merge;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.ByteSink;
import dev.neki.eval.Format;
import dev.neki.pgwire.Text;
import dev.neki.server.engine.context.ClientEncoding;
import dev.neki.server.workflows.reshard.replication.PgOutput;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;

/** Writes names and rows in a consumer's encoding. The shards give them in UTF-8. */
record ConsumerEncoding(Charset charset) {
    void putString(ByteSink message, String text) {
        message.put(Text.encode(text, charset));
        message.putByte(0);
    }

    /** Writes the old and the new row of a change, each of which starts with a byte that says which it is. */
    void putRows(ByteSink message, ByteBuffer rows, PgOutput.Table table) {
        if (charset.equals(UTF_8)) {
            putRest(message, rows);
            return;
        }
        while (rows.hasRemaining()) {
            message.putByte(rows.get());
            message.putShort(rows.getShort());
            for (PgOutput.Column column : table.columns()) {
                byte form = rows.get();
                message.putByte(form);
                if (form == 't' || form == 'b') {
                    byte[] value = new byte[rows.getInt()];
                    rows.get(value);
                    byte[] converted = ClientEncoding.convert(
                            value, column.type(), form == 't' ? Format.TEXT : Format.BINARY, UTF_8, charset);
                    message.putInt(converted.length);
                    message.put(converted);
                }
            }
        }
    }

    /** Writes what a buffer has left, as it is. */
    static void putRest(ByteSink message, ByteBuffer rest) {
        message.put(rest.array(), rest.arrayOffset() + rest.position(), rest.remaining());
    }
}
