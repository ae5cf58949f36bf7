package dev.neki.planner.plan.write;

import dev.neki.eval.row.Row;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Which shard a row of a write's source goes to. */
public sealed interface Destination {
    /** Returns the choice in words, for EXPLAIN. */
    String describe();

    /** All of these shards, the first before the others: the copies of a reference table, or the only shard. */
    record Each(List<ShardId> shards) implements Destination {
        public Each {
            shards = List.copyOf(shards);
        }

        @Override
        public String describe() {
            return new ShardSelector.Fixed(shards).describe();
        }
    }

    /** The shard of the key in these binary fields; any shard if the table has no key. */
    record ByKey(Placement.Sharded placement, List<KeyField> key) implements Destination {
        public ByKey {
            key = List.copyOf(key);
        }

        public ShardId shardOf(Row row) {
            List<KeyValue> values = new ArrayList<>(key.size());
            for (KeyField part : key) {
                int start = row.offset(part.field());
                int length = row.length(part.field());
                values.add(
                        length < 0
                                ? KeyValue.NULL
                                : part.type().fromBinary(Arrays.copyOfRange(row.bytes(), start, start + length)));
            }
            return placement.shardOf(values);
        }

        @Override
        public String describe() {
            return key.isEmpty() ? "at random" : "by key (" + String.join(", ", placement.columns()) + ")";
        }
    }

    /** One field of a key. */
    record KeyField(int field, KeyType type) {}

    /** The shard whose position in the list, from 0, is in an integer field. */
    record Numbered(List<ShardId> shards, int field) implements Destination {
        public Numbered {
            shards = List.copyOf(shards);
        }

        @Override
        public String describe() {
            return "where each row was read";
        }
    }
}
