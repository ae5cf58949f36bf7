package dev.neki.server.workflows.reshard.rows;

import dev.neki.planner.catalog.TablePlacement;
import dev.neki.server.workflows.reshard.access.Prerequisites;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends each row of a user's table to the shard of its key, or to every shard that gets a copy. */
final class ShadowRowRouter implements RowPipe {
    private final boolean hasKey;
    private final Sink sink;
    private final List<ShardId> receivers;
    private final KeyPositions positions;
    private final Placement.@Nullable Sharded sharded;
    private final @Nullable String problem;

    ShadowRowRouter(Transfer transfer, TablePlacement placement, Sink sink) {
        this.hasKey = !placement.key().isEmpty();
        this.sink = sink;
        this.receivers = transfer.receivers();
        this.positions = new KeyPositions(transfer);
        this.problem = !transfer.columns().containsAll(transfer.keys().columns())
                ? "a generated column cannot be the shard key of table " + transfer.table()
                : placement.problem();
        // A table without a shard key is routed by a hash of the whole row, so that a later deletion reaches the shard
        // that got the row.
        this.sharded = placement.placement() instanceof Placement.Sharded spread
                ? hasKey ? spread : spread.hashedBy(List.of("row"))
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
        ShardId shard = hasKey ? positions.shardOf(fields) : sharded.shardOf(KeyValue.ofBytes(literal));
        sink.accept(shard, added, literal);
    }
}
