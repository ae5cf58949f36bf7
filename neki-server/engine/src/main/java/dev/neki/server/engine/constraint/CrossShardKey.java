package dev.neki.server.engine.constraint;

import com.google.common.base.Strings;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.ColocatedKeys;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.ShardIndex;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A foreign key that the router enforces.
 *
 * @param addedColumns how many of its last columns are those of the shard key, as one of the {@link ColocatedKeys} has
 */
record CrossShardKey(ForeignKey definition, Side referrer, Side referenced, int addedColumns) {
    /**
     * One of the two tables.
     *
     * @param types how the router hashes each column's values, where it can
     */
    record Side(Relation table, TablePlacement placement, List<Attribute> columns, List<Optional<KeyType>> types) {
        static Side of(Placements placements, int relation, List<String> names) {
            Catalog catalog = placements.catalog();
            Relation table = catalog.relation(relation);
            List<Attribute> columns =
                    names.stream().map(name -> table.column(name).orElseThrow()).toList();
            List<Optional<KeyType>> types = columns.stream()
                    .map(column -> catalog.baseType(column.type()))
                    .map(placements::keyType)
                    .toList();
            return new Side(table, placements.of(table), columns, types);
        }

        List<String> names() {
            return columns.stream().map(Attribute::name).toList();
        }

        /** Returns the shards that hold each row once: of a reference table, the first. */
        List<ShardId> distinctShards() {
            return placement.placement() instanceof Placement.Reference
                    ? placement.shards().subList(0, 1)
                    : placement.shards();
        }

        /** Returns the one shard that can hold a key from either side, if the key includes this side's shard key. */
        Optional<ShardId> shardOf(Change key, Side source) {
            if (!(placement.placement() instanceof Placement.Sharded sharded)
                    || placement.key().isEmpty()) {
                return Optional.empty();
            }
            return valuesOf(
                            key,
                            source,
                            sharded.columns(),
                            placement.key().stream()
                                    .map(TablePlacement.KeyColumn::type)
                                    .toList())
                    .filter(values -> sharded.index() instanceof ShardIndex.Hash
                            || values.getFirst().isWhole())
                    .map(sharded::shardOf);
        }

        /** Returns what a key from either side says of these columns of this side, if it hashes as they do. */
        Optional<List<KeyValue>> valuesOf(Change key, Side source, List<String> wanted, List<KeyType> hashedAs) {
            List<byte @Nullable []> fields = Records.fields(key.hashed());
            List<KeyValue> values = new ArrayList<>();
            for (int part = 0; part < wanted.size(); part++) {
                int position = names().indexOf(wanted.get(part));
                KeyType type =
                        position < 0 ? null : source.types().get(position).orElse(null);
                if (type == null || !type.hashesLike(hashedAs.get(part))) {
                    return Optional.empty();
                }
                values.add(Records.value(fields.get(position), type));
            }
            return Optional.of(values);
        }
    }

    static CrossShardKey of(Placements placements, ForeignKey written) {
        ForeignKey key = new ColocatedKeys(placements).widened(written).orElse(written);
        return new CrossShardKey(
                key,
                Side.of(placements, key.relation(), key.columns()),
                Side.of(placements, key.referenced(), key.referencedColumns()),
                key.columns().size() - written.columns().size());
    }

    /** Ids sort as Postgres fires the keys' triggers. */
    String id() {
        return id(definition.oid());
    }

    static String id(int oid) {
        return "f" + Strings.padStart(Integer.toUnsignedString(oid), 10, '0');
    }

    String name() {
        return definition.name();
    }
}
