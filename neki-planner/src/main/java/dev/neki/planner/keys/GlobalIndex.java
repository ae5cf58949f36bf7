package dev.neki.planner.keys;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An index over all shards of one table or partition. Each row with a key has one entry, which lies on the shard of the
 * key's hash and holds the position of the row's shard key.
 *
 * @param id names the table of entries. It stays the same for as long as rows and entries correspond in the same way
 * @param backing the unique or exclusion index that each shard has on its own rows; null if the topology declares this one
 * @param unique whether equal keys conflict. It is false for an {@link #isExclusion exclusion constraint}
 * @param columns those that the key and the predicate read
 * @param entries places the entries
 */
public record GlobalIndex(
        String id,
        String name,
        Relation table,
        TablePlacement rows,
        @Nullable Index backing,
        boolean unique,
        List<Part> parts,
        List<String> columns,
        Placement.Sharded entries) {
    public GlobalIndex {
        parts = List.copyOf(parts);
        columns = List.copyOf(columns);
    }

    /** Who hashes a part of the key. Keys that conflict must hash alike; others may. */
    public enum Hashing {
        /** The router, as it would a shard key. */
        ROUTER,
        /** Postgres, whose hash the router then takes for the value. */
        POSTGRES,
        /** Nobody, since no hash is known to agree with the index's equality on every shard. */
        NONE
    }

    /**
     * One part of the key.
     *
     * @param type its type beneath any domains
     */
    public record Part(Index.Key key, PgType type, Hashing hashing) {
        /** Returns the part as an expression over the table's columns. */
        public String sql() {
            String column = key.column();
            return column == null ? requireNonNull(key.expressionSql()) : Quoting.identifier(column);
        }

        /** Returns the type of the value that the router hashes. */
        public KeyType hashedAs() {
            return hashing == Hashing.ROUTER ? KeyType.ofOid(type.oid()).orElseThrow() : KeyType.INT4;
        }
    }

    /** Returns the parts that decide where an entry lies. */
    public List<Part> hashedParts() {
        return parts.stream().filter(part -> part.hashing() != Hashing.NONE).toList();
    }

    /** Returns the hash of a key, given the values of its {@link #hashedParts}. */
    public long hash(List<KeyValue> values) {
        return values.isEmpty() ? 0 : entries.positionOf(values);
    }

    /** Returns the shard of the row that an entry points to. */
    public ShardId shardOfRow(long owner) {
        return ((Placement.Sharded) rows.placement()).shardAt(owner);
    }

    public @Nullable String predicateSql() {
        return backing == null ? null : backing.predicateSql();
    }

    public boolean nullsNotDistinct() {
        return backing != null && backing.nullsNotDistinct();
    }

    /** Whether two keys conflict under the operators of an exclusion constraint, and not by being equal. */
    public boolean isExclusion() {
        return backing != null && backing.exclusion();
    }

    /** Whether it rejects rows, and so stores their keys. Lookups need only the hash. */
    public boolean rejectsConflicts() {
        return unique || isExclusion();
    }

    /** Whether some rows may still lack their entries. */
    public boolean isBuilding() {
        return backing != null && backing.building();
    }

    public boolean deferrable() {
        return backing != null && backing.deferrable();
    }

    /** Returns the columns whose change changes a row's entry. */
    public List<String> watchedColumns() {
        return Stream.concat(
                        columns.stream(),
                        rows.key().stream().map(part -> part.column().name()))
                .distinct()
                .toList();
    }

    /** Whether entries lead to their rows' shards after every statement. A deferred key's lag behind. */
    public boolean locatesRows() {
        return !rows.key().isEmpty() && !deferrable();
    }

    /** Whether the router can find the rows of a key from its values alone. */
    public boolean servesLookups() {
        return locatesRows()
                && !isBuilding()
                && !isExclusion()
                && parts.stream().allMatch(part -> part.hashing() == Hashing.ROUTER);
    }
}
