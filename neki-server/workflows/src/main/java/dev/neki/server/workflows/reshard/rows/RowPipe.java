package dev.neki.server.workflows.reshard.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.ByteSink;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.topology.ShardId;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Turns a source's rows, given as the text of their fields, into the rows of a shadow table, and routes each to its
 * shard.
 */
public interface RowPipe {
    /** Receives each row of the shadow table as a record literal. */
    interface Sink {
        void accept(ShardId shard, boolean added, byte[] literal);
    }

    void add(boolean added, byte[] @Nullable [] fields);

    /** Flushes any rows that are buffered. */
    default void finish() {}

    /** Returns the pipe for a transfer. The transaction is used only to evaluate the keys of a new global index. */
    static RowPipe of(Transfer transfer, AdminTransaction transaction, Sink sink) {
        if (transfer.inPlace()) {
            return ofMovingRows(transfer, sink);
        }
        return switch (transfer.content()) {
            case Transfer.Rows rows -> new ShadowRowRouter(transfer, rows.placement(), sink);
            case Transfer.Entries entries -> {
                KeyPositions positions = new KeyPositions(transfer);
                yield (added, fields) -> sink.accept(positions.shardOf(fields), added, literal(fields));
            }
            case Transfer.NewEntries entries ->
                new IndexEntryBuilder(
                        transfer,
                        entries,
                        transaction,
                        (added, entry) -> sink.accept(
                                entries.index().entries().shardAt(entry.hash()),
                                added,
                                entry.literal().getBytes(UTF_8)));
        };
    }

    /** Drops the rows that stay where they are, and gives the others their {@link Transfer#POSITION}. */
    private static RowPipe ofMovingRows(Transfer transfer, Sink sink) {
        KeyPositions positions = new KeyPositions(transfer);
        return (added, fields) -> {
            if (positions.moves(fields)) {
                byte[] @Nullable [] placed = Arrays.copyOf(fields, fields.length + 1);
                placed[fields.length] = Long.toString(positions.of(fields)).getBytes(UTF_8);
                sink.accept(transfer.targets().getFirst(), added, literal(placed));
            }
        };
    }

    static byte[] literal(byte[] @Nullable [] fields) {
        ByteSink out = new ByteSink();
        out.putByte('(');
        for (int index = 0; index < fields.length; index++) {
            if (index > 0) {
                out.putByte(',');
            }
            byte[] field = fields[index];
            if (field != null) {
                out.putByte('"');
                for (byte next : field) {
                    if (next == '"' || next == '\\') {
                        out.putByte('\\');
                    }
                    out.putByte(next);
                }
                out.putByte('"');
            }
        }
        out.putByte(')');
        return out.toArray();
    }
}
