package dev.neki.server.workflows.reshard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.ByteSink;
import dev.neki.topology.ShardId;
import org.jspecify.annotations.Nullable;

/** Takes a source's rows, as the text of their fields, to the shards whose shadows are to have them. */
interface RowPipe {
    /** Takes a shadow's row as a record literal. */
    interface Sink {
        void accept(ShardId shard, boolean added, byte[] literal);
    }

    void add(boolean added, byte[] @Nullable [] fields);

    /** Passes on what it has held back. */
    default void finish() {}

    /** Takes a transaction in the cluster, for the work that only Postgres can do. */
    static RowPipe of(Transfer transfer, Work work, Sink sink) {
        return switch (transfer.content()) {
            case Transfer.Rows rows -> new RowRouter(transfer, rows.placement(), sink);
            case Transfer.Entries entries ->
                (added, fields) -> {
                    long hash = Long.parseLong(new String(requireNonNull(fields[0]), UTF_8));
                    sink.accept(entries.index().entries().shardAt(hash), added, literal(fields));
                };
            case Transfer.NewEntries entries ->
                new EntryMaker(
                        transfer,
                        entries,
                        work,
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
