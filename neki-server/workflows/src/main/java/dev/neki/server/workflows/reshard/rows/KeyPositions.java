package dev.neki.server.workflows.reshard.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.Settings;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Places a transfer's rows, given as the text of their fields, among the key ranges. Its target must be sharded by a key. */
final class KeyPositions {
    private final Transfer transfer;
    private final int[] keyFields;

    KeyPositions(Transfer transfer) {
        this.transfer = transfer;
        this.keyFields = transfer.keys().columns().stream()
                .mapToInt(transfer.columns()::indexOf)
                .toArray();
    }

    long of(byte[] @Nullable [] fields) {
        if (!(transfer.content() instanceof Transfer.Rows(TablePlacement table))) {
            return Long.parseLong(new String(requireNonNull(fields[keyFields[0]]), UTF_8));
        }
        List<KeyValue> values = new ArrayList<>(keyFields.length);
        for (TablePlacement.KeyColumn part : table.key()) {
            values.add(keyValue(part.type(), fields[keyFields[values.size()]]));
        }
        return sharded().positionOf(values);
    }

    ShardId shardOf(byte[] @Nullable [] fields) {
        return sharded().shardAt(of(fields));
    }

    /** Whether a row of a move in place is among those that change their shard. */
    boolean moves(byte[] @Nullable [] fields) {
        return transfer.targets().contains(shardOf(fields));
    }

    private Placement.Sharded sharded() {
        return (Placement.Sharded) transfer.placement();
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
