package dev.neki.server.workflows.reshard.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.ByteSink;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.topology.ShardId;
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
        return switch (transfer.content()) {
            case Transfer.Rows rows -> new ShadowRowRouter(transfer, rows.placement(), sink);
            case Transfer.Entries entries ->
                (added, fields) -> {
                    long hash = Long.parseLong(new String(requireNonNull(fields[0]), UTF_8));
                    sink.accept(entries.index().entries().shardAt(hash), added, literal(fields));
                };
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
