package dev.neki.server.workflows.reshard.replication;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.server.coordinator.call.ShardRows;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads the pieces that pgoutput's messages are made of. Each method moves its buffer past what it has read. */
public final class PgOutput {
    /** Stands for a value that is stored out of line and has not changed. It differs from an empty one by its identity. */
    static final byte[] UNCHANGED = new byte[0];

    private PgOutput() {}

    /**
     * A Relation message.
     *
     * @param identity the table's {@code relreplident}
     */
    public record Table(long oid, String schema, String name, byte identity, List<Column> columns) {}

    /** A column of a Relation message. The flags say whether it is part of the replica identity. */
    public record Column(byte flags, String name, int type, int typmod) {}

    /** Passes on each message of {@link ReplicationSlots#peek}. */
    public static void forEach(ShardRows messages, Consumer<ByteBuffer> reader) {
        Row row = new Row(1);
        for (RowBatch batch = messages.next(); batch != null; batch = messages.next()) {
            for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
                row.point(batch.bytes(), offset);
                reader.accept(ByteBuffer.wrap(row.bytes(), row.offset(0), row.length(0)));
            }
        }
    }

    /** Reads a Relation message, after its first byte. */
    public static Table table(ByteBuffer message) {
        long oid = Integer.toUnsignedLong(message.getInt());
        String schema = string(message);
        String name = string(message);
        byte identity = message.get();
        List<Column> columns = new ArrayList<>();
        for (int left = message.getShort(); left > 0; left--) {
            columns.add(new Column(message.get(), string(message), message.getInt(), message.getInt()));
        }
        return new Table(oid, schema, name, identity, columns);
    }

    /** Reads a row's values. */
    public static byte[] @Nullable [] tuple(ByteBuffer message) {
        byte[] @Nullable [] fields = new byte[message.getShort()][];
        for (int index = 0; index < fields.length; index++) {
            byte form = message.get();
            if (form == 't' || form == 'b') {
                byte[] value = new byte[message.getInt()];
                message.get(value);
                fields[index] = value;
            } else if (form == 'u') {
                fields[index] = UNCHANGED;
            }
        }
        return fields;
    }

    /** Reads a string that ends with a zero byte. */
    public static String string(ByteBuffer message) {
        int start = message.position();
        int end = start;
        while (message.get(end) != 0) {
            end++;
        }
        message.position(end + 1);
        return new String(message.array(), message.arrayOffset() + start, end - start, UTF_8);
    }
}
