package dev.neki.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which shards exist and where each table's rows are. It is immutable: an edit returns a new topology, or this one when
 * nothing changes. Edits change declarations only; whether existing rows allow them is for the caller to check.
 */
public final class Topology {
    /** The most shards that {@link #ofShards} splits the hash space between. */
    public static final int MAX_SHARDS = 4096;

    private final ObjectNode document;
    private final Layout layout;
    private final Placement.Single unsharded;

    Topology(ObjectNode document) {
        this.document = document;
        this.layout = TopologyReader.read(document);
        this.unsharded = new Placement.Single(layout.authoritative().shards().getFirst());
    }

    /** Reads a document, or throws {@link InvalidTopologyException}. */
    public static Topology fromJson(String json) {
        return fromJson(json.getBytes(UTF_8));
    }

    /** Reads the bytes of a document's file, or throws {@link InvalidTopologyException}. */
    public static Topology fromJson(byte[] json) {
        return new Topology(TopologyJson.read(json));
    }

    /** Returns {@code shard1} to {@code shardN} with equal hash ranges, and every table on {@code shard1}. */
    public static Topology ofShards(int count) {
        if (count < 1 || count > MAX_SHARDS) {
            throw new IllegalArgumentException(
                    "the number of shards must be from 1 to " + MAX_SHARDS + ", not " + count);
        }
        return of(IntStream.rangeClosed(1, count)
                .mapToObj(number -> "shard" + number)
                .toList());
    }

    /** Returns a topology with one shard, which others can join. */
    public static Topology ofShard(ShardId shard) {
        return of(List.of(shard.name()));
    }

    private static Topology of(List<String> names) {
        int count = names.size();
        ObjectNode document = TopologyJson.newObject().put("authoritative_shard_group", "metadata");
        ArrayNode groups = document.putArray("shard_groups");
        groups.addObject()
                .put("uid", "metadata")
                .putArray("key_ranges")
                .addObject()
                .put("shard_uid", names.getFirst());
        ArrayNode ranges = groups.addObject().put("uid", "main_shards").putArray("key_ranges");
        for (int shard = 1; shard <= count; shard++) {
            ObjectNode range = ranges.addObject().put("shard_uid", names.get(shard - 1));
            if (shard > 1) {
                range.put("start", bound(shard - 1, count));
            }
            if (shard < count) {
                range.put("end", bound(shard, count));
            }
        }
        return new Topology(document);
    }

    private static String bound(int before, int count) {
        String digits = HexFormat.of().toHexDigits((short) ((before << Short.SIZE) / count));
        return digits.endsWith("00") ? digits.substring(0, 2) : digits;
    }

    /** Returns the document, with the fields that this library does not interpret. */
    public String toJson() {
        return TopologyJson.write(document);
    }

    /** Returns the document itself, which the caller does not change. */
    ObjectNode document() {
        return document;
    }

    /** Returns the shard that supplies the schema and roles, and holds the tables that are not placed elsewhere. */
    public ShardId authoritativeShard() {
        return unsharded.shard();
    }

    /** Returns every shard, sorted. */
    public List<ShardId> shards() {
        return layout.shards();
    }

    /** Returns {@link #shards} with the authoritative one moved to the front. */
    public List<ShardId> shardsAuthoritativeFirst() {
        return shards().stream()
                .sorted(Comparator.comparing(shard -> !shard.equals(authoritativeShard())))
                .toList();
    }

    /** Returns a table's placement, declared or by default. For a partition, ask for its root. */
    public Placement placement(String database, String schema, String table) {
        return placement(new TableName(database, schema, table));
    }

    /** Returns a table's placement. System and temporary tables are always on the authoritative shard. */
    public Placement placement(TableName table) {
        String schema = table.schema();
        boolean system = schema.startsWith("pg_") || schema.equals("information_schema") || schema.equals("__neki");
        return system ? unsharded : layout.homeOf(table).placement();
    }

    /** Returns the global indexes that are declared for a table, and enabled. */
    public List<SecondaryIndex> secondaryIndexes(TableName table) {
        return List.copyOf(layout.secondaryIndexes().getOrDefault(table, List.of()));
    }

    /** Returns the referring columns of each of a table's foreign keys that is declared to stay within one shard key. */
    public List<List<String>> colocatedForeignKeys(TableName table) {
        return layout.colocatedForeignKeys().getOrDefault(table, List.of());
    }

    /** Whether any table has such a key. */
    public boolean hasColocatedForeignKeys() {
        return !layout.colocatedForeignKeys().isEmpty();
    }

    /** Returns the tables that the document names, in its order. They need not exist. */
    public Set<TableName> declaredTables() {
        return Collections.unmodifiableSet(layout.tables().keySet());
    }

    /** Hashes a table by the columns over the widest group, or spreads it at random when there are none. */
    public Topology withSharded(TableName table, List<String> columns) {
        return withRoomToSpread().edited(edit -> edit.shard(table, columns));
    }

    /** Copies a table to every shard. */
    public Topology withReference(TableName table) {
        return edited(edit -> edit.reference(table));
    }

    /** Keeps a table on the authoritative shard, whatever the defaults say. */
    public Topology withUnsharded(TableName table) {
        // A table in a group with a default index would get that index, and spread with the group.
        Topology base = layout.authoritative().defaultIndex() == null ? this : withRoomToSpread();
        return base.edited(edit -> edit.declare(table, base.layout.authoritative(), null));
    }

    /**
     * Does as {@link #withSharded}, {@link #withReference} and {@link #withUnsharded} for many tables, at the cost of one edit.
     *
     * @param sharded each table's shard key
     */
    public Topology withPlaced(
            Map<TableName, List<String>> sharded, Collection<TableName> copied, Collection<TableName> unsharded) {
        Topology base = withRoomToSpread();
        return base.edited(edit -> {
            sharded.forEach(edit::shard);
            copied.forEach(edit::reference);
            unsharded.forEach(table -> edit.declare(table, base.layout.authoritative(), null));
        });
    }

    /** Names a table in the document, with the placement that it has by default if it is not yet named there. */
    public Topology withDeclared(TableName table) {
        Layout.Home home = layout.homeOf(table);
        return declaredTables().contains(table)
                ? this
                : edited(edit -> edit.declare(table, home.group(), home.index()));
    }

    /** Gives the new name the placement that the old one has; for RENAME and SET SCHEMA. */
    public Topology withTableRenamed(TableName from, TableName to) {
        return edited(edit -> edit.renameTable(from, to));
    }

    /** Removes what is declared for a table, which is then placed by the defaults. */
    public Topology withUndeclared(TableName table) {
        return edited(edit -> edit.undeclare(table));
    }

    /** Gives a table the placement that another one has in a topology with the same shard groups and indexes. */
    public Topology withPlacementOf(TableName table, Topology source, TableName model) {
        TopologyEdit from = new TopologyEdit(source.document, source.layout);
        return edited(edit -> edit.placeLike(table, from, model));
    }

    /** Keeps what is declared for one database, and takes the other databases from another topology. */
    public Topology withOtherDatabasesOf(Topology other, String database) {
        return separatedLike(other)
                .edited(edit -> edit.takeOtherDatabases(other.separatedLike(this).document, database));
    }

    /** Follows the rename of a column, which matters only when it is in the table's key. */
    public Topology withColumnRenamed(TableName table, String from, String to) {
        return edited(edit -> edit.renameColumn(table, from, to));
    }

    /** Gives the new schema name the declarations that the old one has. */
    public Topology withSchemaRenamed(String database, String from, String to) {
        return edited(edit -> edit.renameSchema(database, from, to));
    }

    /** Gives the new database name the declarations that the old one has. */
    public Topology withDatabaseRenamed(String from, String to) {
        return edited(edit -> edit.renameDatabase(from, to));
    }

    /** Gives a new database its template's declarations, if the template has any. */
    public Topology withDatabaseCopied(String template, String database) {
        return edited(edit -> edit.copyDatabase(template, database));
    }

    /**
     * Gives a range of keys to a shard. A shard that is left without ranges leaves the topology.
     *
     * @param group null for the group that {@link #withSharded} uses
     * @param start a bound as the document spells it, or null for an open one; so is {@code end}
     */
    public Topology withRange(@Nullable String group, @Nullable String start, @Nullable String end, ShardId shard) {
        return withRanges(RangeEdit.of(layout, group).assign(start, end, shard));
    }

    /** Splits a group's keys evenly between these shards, in this order. Idle shards that are not named leave. */
    public Topology withEvenRanges(@Nullable String group, List<ShardId> shards) {
        return withRanges(RangeEdit.of(layout, group).spread(shards)).withIdleShards(List.of());
    }

    /** Returns the index that places a table, which one on a single shard may have too. */
    public Optional<ShardIndex> shardIndex(TableName table) {
        return Optional.ofNullable(layout.homeOf(table).index());
    }

    /** Gives one key of a table's {@link #shardIndex} to a shard, and so that key of every table in its group. */
    public Topology withKeyOn(TableName table, List<KeyValue> key, ShardId shard) {
        ShardGroup group = layout.homeOf(table).group();
        ShardIndex index = shardIndex(table).orElseThrow();
        long position = new Placement.Sharded(index, group.mapFor(index)).positionOf(key);
        return withRanges(new RangeEdit(group, index).assign(position, shard));
    }

    /** Does the same for the {@linkplain Placement.Sharded#positionOf(List) positions} from a start to just below an end. */
    public Topology withPositionsOn(TableName table, long start, long end, ShardId shard) {
        return withRanges(
                new RangeEdit(layout.homeOf(table).group(), shardIndex(table).orElseThrow()).assign(start, end, shard));
    }

    /** Takes the key ranges of the groups that both have, and the other's idle shards. */
    public Topology withRangesOf(Topology other) {
        return separatedLike(other).edited(edit -> {
            edit.takeRanges(other.document);
            edit.setIdleShards(other.shards());
        });
    }

    /** Keeps these shards in the topology although no range may name them. They have the reference tables. */
    public Topology withIdleShards(Collection<ShardId> shards) {
        return edited(edit -> edit.setIdleShards(shards));
    }

    private Topology withRanges(RangeEdit ranges) {
        List<ShardId> idle = shards().stream()
                .filter(shard -> layout.groups().stream()
                        .noneMatch(group -> group.shards().contains(shard)))
                .toList();
        return withRoomToSpread().edited(edit -> {
            ranges.writeTo(edit.document());
            edit.setIdleShards(idle);
        });
    }

    /**
     * The authoritative group must keep its one shard. If it is also the group that tables are sharded over, as in a
     * document with one group, this makes a new group the authoritative one. No row's shard changes.
     */
    private Topology withRoomToSpread() {
        if (!layout.widestGroup().equals(layout.authoritative())) {
            return this;
        }
        String uid = Stream.iterate("metadata", taken -> taken + "_")
                .filter(name -> !layout.hasGroup(name))
                .findFirst()
                .orElseThrow();
        return edited(edit -> edit.separateAuthoritativeGroup(uid));
    }

    /** Each database has a topology of its own, so this repeats {@link #withRoomToSpread} if the other has had it. */
    private Topology separatedLike(Topology other) {
        String theirs = other.layout.authoritative().uid();
        return other.layout.hasGroup(layout.authoritative().uid()) && !layout.hasGroup(theirs)
                ? edited(edit -> edit.separateAuthoritativeGroup(theirs))
                : this;
    }

    private Topology edited(Consumer<TopologyEdit> change) {
        TopologyEdit edit = new TopologyEdit(document, layout);
        change.accept(edit);
        return edit.document().equals(document) ? this : new Topology(edit.document());
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Topology that && document.equals(that.document);
    }

    @Override
    public int hashCode() {
        return document.hashCode();
    }

    @Override
    public String toString() {
        return "Topology" + shards();
    }
}
