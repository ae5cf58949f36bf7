package dev.neki.server.engine.constraint;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import dev.neki.eval.type.ArrayText;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads and writes Postgres's anonymous records, in which keys travel. */
final class Records {
    private Records() {}

    /** Splits what {@code record_send} gives. */
    static List<byte @Nullable []> fields(byte[] binary) {
        ByteBuffer buffer = ByteBuffer.wrap(binary);
        List<byte @Nullable []> fields = new ArrayList<>();
        for (int left = buffer.getInt(); left > 0; left--) {
            buffer.position(buffer.position() + Integer.BYTES);
            int length = buffer.getInt();
            byte[] field = length < 0 ? null : new byte[length];
            if (field != null) {
                buffer.get(field);
            }
            fields.add(field);
        }
        return fields;
    }

    /** Joins fields as {@code record_send} does, but without their types. */
    static byte[] of(List<byte @Nullable []> fields) {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeInt(fields.size());
        for (byte[] field : fields) {
            out.writeInt(0);
            out.writeInt(field == null ? -1 : field.length);
            if (field != null) {
                out.write(field);
            }
        }
        return out.toByteArray();
    }

    static List<KeyValue> values(byte[] binary, List<KeyType> types) {
        List<byte @Nullable []> fields = fields(binary);
        return IntStream.range(0, types.size())
                .mapToObj(part -> value(fields.get(part), types.get(part)))
                .toList();
    }

    static KeyValue value(byte @Nullable [] field, KeyType type) {
        return field == null ? KeyValue.NULL : type.fromBinary(field);
    }

    /** Appends a comma and a field to a record's text. */
    static void append(StringBuilder text, @Nullable String field) {
        text.append(',');
        if (field != null) {
            text.append(ArrayText.inQuotes(field));
        }
    }
}
