package dev.neki.server.engine.constraint;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.topology.KeyType;
import dev.neki.topology.Placement;
import java.util.List;

/**
 * One row's entry in a global index.
 *
 * @param owner the position of the row's shard key, or 0 if the table has none
 */
record Entry(long hash, long owner, JsonNode key) {
    static Entry of(GlobalIndex index, Change change) {
        List<KeyType> hashed =
                index.hashedParts().stream().map(GlobalIndex.Part::hashedAs).toList();
        List<KeyType> shardKey =
                index.rows().key().stream().map(TablePlacement.KeyColumn::type).toList();
        long owner = shardKey.isEmpty()
                ? 0
                : ((Placement.Sharded) index.rows().placement())
                        .positionOf(Records.values(change.shardKey(), shardKey));
        return new Entry(index.hash(Records.values(change.hashed(), hashed)), owner, change.key());
    }

    /** Returns the entry as the text of a row of the index's table. */
    String literal() {
        StringBuilder text = new StringBuilder("(").append(hash).append(',').append(owner);
        key.forEach(value -> Records.append(text, value.textValue()));
        return text.append(')').toString();
    }
}
