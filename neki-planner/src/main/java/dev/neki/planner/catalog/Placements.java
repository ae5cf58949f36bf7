package dev.neki.planner.catalog;

import dev.neki.topology.KeyType;
import dev.neki.topology.Placement;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Places a catalog's relations by a topology. Partitions and inheritance children follow their parent. The system's relations, those
 * of {@code __neki}, temporary tables, foreign tables, sequences and materialized views lie on the authoritative shard.
 * A view has no rows of its own, and gets that shard too: place the tables beneath it instead.
 */
public record Placements(Catalog catalog, Topology topology) {
    /** The schema of the router's own tables and functions. */
    public static final String INTERNAL_SCHEMA = "__neki";

    /** Returns where a relation's rows are. */
    public TablePlacement of(Relation relation) {
        Placement placement = declared(relation);
        if (!(placement instanceof Placement.Sharded sharded)) {
            return new TablePlacement(placement, List.of(), null);
        }
        List<TablePlacement.KeyColumn> key = new ArrayList<>();
        for (String name : sharded.columns()) {
            String subject = "shard key column \"" + name + "\" of table \"" + relation.name() + "\"";
            Attribute column = relation.column(name).orElse(null);
            if (column == null) {
                return new TablePlacement(placement, List.of(), subject + " does not exist");
            }
            PgType type = catalog.baseType(column.type());
            Optional<KeyType> keyType = keyType(type).filter(sharded.index()::accepts);
            if (keyType.isEmpty()) {
                return new TablePlacement(
                        placement,
                        List.of(),
                        subject + " has type " + type.name() + ", which its shard index cannot place");
            }
            if (column.collation() != 0
                    && !catalog.collation(column.collation()).deterministic()) {
                return new TablePlacement(placement, List.of(), subject + " has a nondeterministic collation");
            }
            key.add(new TablePlacement.KeyColumn(column, keyType.get()));
        }
        return new TablePlacement(placement, key, null);
    }

    /** Returns where the rows are that a scan gives with those of the table's children. No key tells that if it {@link #hasStrayChild}. */
    public TablePlacement ofHierarchy(Relation relation) {
        TablePlacement own = of(relation);
        return own.key().isEmpty() || !hasStrayChild(relation)
                ? own
                : new TablePlacement(own.placement(), List.of(), null);
    }

    /** Whether a table that inherits from this one is placed in another way, as its first parent is. */
    public boolean hasStrayChild(Relation relation) {
        return relation.kind() == Relation.Kind.TABLE
                && !catalog.children(relation).isEmpty()
                && catalog.withDescendants(relation).stream()
                        .anyMatch(child ->
                                child.parents().size() > 1 && !declared(child).equals(declared(relation)));
    }

    private Placement declared(Relation relation) {
        if (!relation.isTable()
                || relation.isSystem()
                || relation.isTemporary()
                || relation.schema().equals(INTERNAL_SCHEMA)) {
            return new Placement.Single(topology.authoritativeShard());
        }
        if (!relation.parents().isEmpty()) {
            return declared(catalog.relation(relation.parents().getFirst()));
        }
        return isCopiedForExtension(relation)
                ? new Placement.Reference(topology.shards())
                : topology.placement(nameOf(relation));
    }

    /**
     * Whether a table is a reference table only because it is an extension's. CREATE EXTENSION fills it on every shard, and
     * the extension's functions read it wherever they run. A declaration in the topology has precedence, and so has a
     * default shard key that fits the table.
     */
    public boolean isCopiedForExtension(Relation table) {
        if (!table.ofExtension()
                || !table.parents().isEmpty()
                || topology.shards().size() == 1
                || topology.declaredTables().contains(nameOf(table))) {
            return false;
        }
        return !(topology.placement(nameOf(table)) instanceof Placement.Sharded sharded)
                || sharded.columns().stream()
                        .anyMatch(column -> table.column(column).isEmpty());
    }

    /** Returns the name by which the topology knows a table. */
    public TableName nameOf(Relation table) {
        return new TableName(catalog.database().name(), table.schema(), table.name());
    }

    /** Returns how the values of a base type are hashed, if they can be. */
    public Optional<KeyType> keyType(PgType type) {
        if (new Citext(catalog).isType(type)) {
            return Optional.of(KeyType.CITEXT);
        }
        return type.kind() == PgType.Kind.ENUM ? Optional.of(KeyType.TEXT) : KeyType.ofOid(type.oid());
    }
}
