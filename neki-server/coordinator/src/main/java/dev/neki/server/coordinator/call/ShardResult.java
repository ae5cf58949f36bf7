package dev.neki.server.coordinator.call;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.row.RowBatch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** All the rows of a call, and its command tag. */
public record ShardResult(List<RowBatch> batches, String tag) {
    /** Returns the number that ends the tag, or 0 if there is none. */
    public long count() {
        return CommandTags.count(tag);
    }

    /** Decodes rows that were asked for as text. */
    public List<List<@Nullable String>> text() {
        List<List<@Nullable String>> rows = new ArrayList<>();
        for (RowBatch batch : batches) {
            ByteBuffer buffer = ByteBuffer.wrap(batch.bytes(), batch.start(), batch.length());
            while (buffer.hasRemaining()) {
                rows.add(textRow(buffer));
            }
        }
        return rows;
    }

    /** Returns the first field of the first row, which must be there, as text. */
    public String value() {
        return Objects.requireNonNull(text().getFirst().getFirst());
    }

    private static List<@Nullable String> textRow(ByteBuffer buffer) {
        buffer.position(buffer.position() + 1 + Integer.BYTES);
        int width = buffer.getShort();
        List<@Nullable String> row = new ArrayList<>(width);
        for (int field = 0; field < width; field++) {
            int length = buffer.getInt();
            if (length < 0) {
                row.add(null);
            } else {
                byte[] value = new byte[length];
                buffer.get(value);
                row.add(new String(value, UTF_8));
            }
        }
        return row;
    }
}
