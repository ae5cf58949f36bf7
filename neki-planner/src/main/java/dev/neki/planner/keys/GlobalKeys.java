package dev.neki.planner.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Citext;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.GlobalIndex.Hashing;
import dev.neki.planner.keys.GlobalIndex.Part;
import dev.neki.topology.KeyType;
import dev.neki.topology.Placement;
import dev.neki.topology.SecondaryIndex;
import dev.neki.topology.ShardIndex;
import dev.neki.topology.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells which constraints the shards keep by themselves, and which need the router. */
public record GlobalKeys(Placements placements) {
    private static final int CSTRING = 2275;

    /** Returns the global indexes of a table. A partitioned table has none: each of its partitions has its own. */
    public List<GlobalIndex> indexesOf(Relation table) {
        if (table.kind() != Relation.Kind.TABLE || !(placements.of(table).placement() instanceof Placement.Sharded)) {
            return List.of();
        }
        TablePlacement rows = placements.of(table);
        Map<String, GlobalIndex> found = new LinkedHashMap<>();
        for (Index index : table.indexes()) {
            if ((index.unique() || index.exclusion()) && (index.valid() || index.building()) && !isLocal(index, rows)) {
                GlobalIndex global = index(index.name(), table, index, !index.exclusion(), index.keys());
                found.merge(global.id(), global, (first, second) -> first.isBuilding() ? second : first);
            }
        }
        for (SecondaryIndex declared : placements.topology().secondaryIndexes(rootName(table))) {
            boolean covered = found.values().stream()
                    .anyMatch(index -> index.predicateSql() == null
                            && !index.isExclusion()
                            && !index.deferrable()
                            && !index.isBuilding()
                            && index.parts().stream()
                                    .map(part -> part.key().column())
                                    .toList()
                                    .equals(declared.columns()));
            List<Index.Key> keys = declared.columns().stream()
                    .flatMap(name -> table.column(name).stream())
                    .map(column -> new Index.Key(column.name(), null, column.type(), column.collation(), 0, null))
                    .toList();
            if (!covered && keys.size() == declared.columns().size()) {
                GlobalIndex global = index(declared.name(), table, null, declared.unique(), keys);
                found.putIfAbsent(global.id(), global);
            }
        }
        return List.copyOf(found.values());
    }

    /** Whether two rows that conflict under a unique or exclusion index always lie on one shard. */
    public boolean isLocal(Index index, TablePlacement rows) {
        return !(rows.placement() instanceof Placement.Sharded)
                || (!rows.key().isEmpty()
                        && rows.key().stream()
                                .allMatch(part -> index.keys().stream()
                                        .anyMatch(key -> part.column().name().equals(key.column())
                                                && comparesAs(key, part.type()))));
    }

    /** Whether a referring row always lies on a shard that has the row that it refers to. */
    public boolean isLocal(ForeignKey key) {
        TablePlacement from = placements.of(catalog().relation(key.relation()));
        TablePlacement to = placements.of(catalog().relation(key.referenced()));
        return switch (to.placement()) {
            case Placement.Reference copies -> copies.shards().containsAll(from.shards());
            case Placement.Single single -> single.equals(from.placement());
            case Placement.Sharded sharded ->
                from.colocatedWith(to)
                        && IntStream.range(0, to.key().size()).allMatch(part -> {
                            int position = key.referencedColumns()
                                    .indexOf(to.key().get(part).column().name());
                            return position >= 0
                                    && key.columns()
                                            .get(position)
                                            .equals(from.key()
                                                    .get(part)
                                                    .column()
                                                    .name());
                        });
        };
    }

    /** Returns the columns that an index's expression reads; a whole row is an empty name. */
    public static List<String> columnsIn(String expressionSql) {
        return Trees.findAll(Parser.parseExpression(expressionSql), ColumnRef.class).stream()
                .map(column -> column.star() ? "" : column.names().getLast())
                .toList();
    }

    private GlobalIndex index(
            String name, Relation table, @Nullable Index backing, boolean unique, List<Index.Key> keys) {
        TablePlacement rows = placements.of(table);
        Placement.Sharded sharded = (Placement.Sharded) rows.placement();
        List<Part> parts = keys.stream().map(key -> part(table, key)).toList();
        String predicate = backing == null ? null : backing.predicateSql();
        Set<String> columns = new LinkedHashSet<>();
        List<Object> identity = new ArrayList<>(List.of(table.oid(), unique, String.valueOf(predicate)));
        for (Part part : parts) {
            String column = part.key().column();
            columns.addAll(column == null ? columnsIn(part.sql()) : List.of(column));
            identity.add(List.of(
                    column == null
                            ? part.sql()
                            : table.column(column).orElseThrow().number(),
                    part.type().oid(),
                    part.key().collation(),
                    part.key().equality(),
                    part.hashing()));
        }
        if (predicate != null) {
            columns.addAll(columnsIn(predicate));
        }
        identity.add(backing == null ? "declared" : List.of(backing.nullsNotDistinct(), backing.deferrable()));
        rows.key()
                .forEach(part -> identity.add(List.of(
                        part.column().number(), part.type(), part.column().typmod())));
        identity.add(
                switch (sharded.index()) {
                    case ShardIndex.Hash hash -> "xxhash";
                    case ShardIndex.Modulo modulo -> modulo.modulus();
                    case ShardIndex.Range range -> "range";
                    case ShardIndex.Random random -> "random";
                });
        String id = "u"
                + UUID.nameUUIDFromBytes(identity.toString().getBytes(UTF_8))
                        .toString()
                        .replace("-", "");
        return new GlobalIndex(
                id, name, table, rows, backing, unique, parts, List.copyOf(columns), sharded.hashedBy(List.of("hash")));
    }

    private Part part(Relation table, Index.Key key) {
        String column = key.column();
        // An index stores a name as a C string.
        int declared = column != null
                ? table.column(column).orElseThrow().type()
                : key.type() == CSTRING ? KeyType.NAME.oid() : key.type();
        PgType type = catalog().baseType(declared);
        if (KeyType.ofOid(type.oid())
                .filter(keyType -> comparesAs(key, keyType))
                .isPresent()) {
            return new Part(key, type, Hashing.ROUTER);
        }
        return new Part(
                key, type, hashAgrees(key, type) && hashesAlikeEverywhere(type) ? Hashing.POSTGRES : Hashing.NONE);
    }

    /** Whether values that the index calls equal are hashed alike as shard keys of this type. */
    private boolean comparesAs(Index.Key key, KeyType type) {
        if (key.collation() != 0 && !catalog().collation(key.collation()).deterministic()) {
            return false;
        }
        if (key.equality() == 0) {
            return true;
        }
        PgOperator operator = catalog().operator(key.equality());
        if (type == KeyType.CITEXT) {
            return new Citext(catalog()).isEquality(operator.function());
        }
        return Catalog.isBuiltInOid(operator.oid())
                && operator.name().equals("=")
                && (catalog().type(operator.left()).name().equals("anyenum")
                        || KeyType.ofOid(operator.left())
                                .filter(type::hashesLike)
                                .isPresent());
    }

    /** Whether the index compares by the equality that the type's own hash is made for. */
    private boolean hashAgrees(Index.Key key, PgType type) {
        if (key.equality() == 0) {
            return true;
        }
        PgOperator operator = catalog().operator(key.equality());
        return operator.canHash()
                && (operator.left() == type.oid()
                        || catalog().type(operator.left()).kind() == PgType.Kind.PSEUDO
                        || (operator.left() == KeyType.TEXT.oid() && type.oid() == KeyType.VARCHAR.oid()));
    }

    /** An enum's hash is that of an OID, which differs between shards. */
    private boolean hashesAlikeEverywhere(PgType type) {
        return switch (type.kind()) {
            case BASE ->
                type.isArray()
                        ? hashesAlikeEverywhere(catalog().type(type.element()))
                        : type.indexMethods().contains("hash")
                                || KeyType.ofOid(type.oid()).isPresent();
            case DOMAIN -> hashesAlikeEverywhere(catalog().type(type.base()));
            case RANGE -> hashesAlikeEverywhere(catalog().type(type.subtype()));
            case MULTIRANGE -> hashesAlikeEverywhere(catalog().type(type.range()));
            // A composite type can gain an attribute, which would change every hash.
            case COMPOSITE, ENUM, PSEUDO -> false;
        };
    }

    private TableName rootName(Relation table) {
        return table.partition()
                ? rootName(catalog().relation(table.parents().getFirst()))
                : new TableName(catalog().database().name(), table.schema(), table.name());
    }

    private Catalog catalog() {
        return placements.catalog();
    }
}
