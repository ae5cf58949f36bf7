package dev.neki.server.workflows.reshard.rows;

import dev.neki.eval.Format;
import dev.neki.eval.Settings;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.server.workflows.reshard.access.Prerequisites;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sends each row of a user's table to the shard of its key, or to every shard that gets a copy. */
final class ShadowRowRouter implements RowPipe {
    private final List<TablePlacement.KeyColumn> key;
    private final Sink sink;
    private final List<ShardId> receivers;
    private final int[] keyFields;
    private final Placement.@Nullable Sharded sharded;
    private final @Nullable String problem;

    ShadowRowRouter(Transfer transfer, TablePlacement placement, Sink sink) {
        this.key = placement.key();
        this.sink = sink;
        this.receivers = transfer.receivers();
        this.keyFields = key.stream()
                .mapToInt(part -> transfer.columns().indexOf(part.column().name()))
                .toArray();
        this.problem = IntStream.of(keyFields).anyMatch(field -> field < 0)
                ? "a generated column cannot be the shard key of table " + transfer.table()
                : placement.problem();
        // A table without a shard key is routed by a hash of the whole row, so that a later deletion reaches the shard
        // that got the row.
        this.sharded = placement.placement() instanceof Placement.Sharded spread
                ? key.isEmpty() ? spread.hashedBy(List.of("row")) : spread
                : null;
    }

    @Override
    public void add(boolean added, byte[] @Nullable [] fields) {
        if (problem != null) {
            throw Prerequisites.unmet(problem, "Name other columns as the shard key.");
        }
        byte[] literal = RowPipe.literal(fields);
        if (sharded == null) {
            receivers.forEach(shard -> sink.accept(shard, added, literal));
            return;
        }
        List<KeyValue> values = new ArrayList<>(key.size());
        for (TablePlacement.KeyColumn part : key) {
            values.add(keyValue(part.type(), fields[keyFields[values.size()]]));
        }
        sink.accept(sharded.shardOf(key.isEmpty() ? List.of(KeyValue.ofBytes(literal)) : values), added, literal);
    }

    /** Parses a key under the default settings, which are those of a workflow's connections. */
    private static KeyValue keyValue(KeyType type, byte @Nullable [] text) {
        if (text == null) {
            return KeyValue.NULL;
        }
        ValueType values = Types.get(type.oid());
        return type.fromBinary(values.encode(values.read(text, 0, text.length, Format.TEXT, Settings.DEFAULT)));
    }
}
