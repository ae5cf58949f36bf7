package dev.neki.server.engine.context;

import dev.neki.eval.Format;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.topology.ShardId;
import java.util.List;

/**
 * A query over all rows of a table that the client has not named, as when it lists or verifies every table. It runs as the
 * table's owner, since planning it runs code that the owner has chosen and the client has not.
 *
 * @param inherited whether it includes the rows of partitions and inheritance children
 * @param items the select list, over a table named {@code source}
 * @param columns the column definition list that fits it
 */
public record OwnersScan(Relation table, boolean inherited, String items, String columns) {
    /** Starts it on some shards, in one snapshot. */
    public List<ShardRows> open(ExecutionContext context, List<ShardId> shards, List<Format> formats) {
        String sql = "SELECT * FROM __neki.scan_table($1, $2, $3, $4, $5) AS found (" + columns + ")";
        Bindings bindings = Bindings.withPermit(
                        Names.sql(table), "SELECT " + items + " FROM source", columns, Boolean.toString(inherited))
                .withResultFormats(formats);
        List<ShardRows> streams = context.shards()
                .openTogether(shards.stream()
                        .map(shard -> ShardCall.read(shard, sql, bindings).with(ShardCall.Trait.ONCE))
                        .toList());
        streams.forEach(ShardRows::prefetch);
        return streams;
    }
}
