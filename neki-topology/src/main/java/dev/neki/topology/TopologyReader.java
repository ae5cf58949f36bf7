package dev.neki.topology;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks a document and resolves every declaration in it to a placement. */
final class TopologyReader {
    static final int VERSION = 1;
    static final String IDLE_SHARDS = "idle_shards";
    static final String DEFAULT_GROUP = "default_shard_group";

    private final JsonPlace root;
    private final Map<String, JsonPlace> indexes;
    private final Map<String, ShardGroup> groups = new LinkedHashMap<>();
    private final Map<List<Object>, Placement> resolved = new HashMap<>();
    private final Map<TableName, Layout.Home> tables = new LinkedHashMap<>();
    private final Map<List<String>, Layout.Home> defaults = new HashMap<>();
    private final List<ShardId> shards;

    private TopologyReader(ObjectNode document) {
        root = new JsonPlace(document, "$")
                .withFields(
                        "version",
                        "authoritative_shard_group",
                        DEFAULT_GROUP,
                        "shard_indexes",
                        "shard_groups",
                        IDLE_SHARDS,
                        "databases");
        checkVersion(root);
        indexes = root.field("shard_indexes").members();
        indexes.values().forEach(index -> ShardIndexReader.read(index, index.field("columns")));
        root.field("shard_groups").elements().forEach(this::readGroup);
        shards = Stream.concat(
                        groups.values().stream().flatMap(group -> group.shards().stream()),
                        root.field(IDLE_SHARDS).elements().stream().map(shard -> new ShardId(shard.text())))
                .distinct()
                .sorted()
                .toList();
    }

    static Layout read(ObjectNode document) {
        return new TopologyReader(document).layout();
    }

    static void checkVersion(JsonPlace root) {
        JsonPlace version = root.field("version");
        if (!version.isAbsent() && version.node().intValue() != VERSION) {
            throw version.invalid("this release reads version " + VERSION + ", not " + version.node());
        }
    }

    private Layout layout() {
        JsonPlace name = root.field("authoritative_shard_group");
        ShardGroup authoritative = group(name);
        if (authoritative.shards().size() > 1) {
            throw name.invalid("the authoritative group must have one shard, but has " + authoritative.shards());
        }
        ShardGroup clusterGroup = readDefault(root, List.of(), authoritative);
        root.field("databases").members().forEach((database, place) -> {
            place.withFields(DEFAULT_GROUP, "schemas", "global_secondary_indexes");
            ShardGroup databaseGroup = readDefault(place, List.of(database), clusterGroup);
            place.field("schemas")
                    .members()
                    .forEach((schema, member) -> readSchema(database, schema, member, databaseGroup));
        });
        return new Layout(
                authoritative,
                shards,
                List.copyOf(groups.values()),
                tables,
                defaults,
                SecondaryIndexReader.read(root),
                ColocatedKeyReader.read(root));
    }

    private void readGroup(JsonPlace place) {
        JsonPlace indexName = place.withFields("uid", "name", "default_shard_index", "key_ranges")
                .field("default_shard_index");
        ShardIndex index = indexName.isGiven() ? index(indexName, null) : null;
        ShardGroup group = ShardGroup.read(place, index);
        if (groups.put(group.uid(), group) != null) {
            throw place.field("uid").invalid("the group " + JsonPlace.quote(group.uid()) + " is declared twice");
        }
        group.check();
    }

    private ShardGroup readDefault(JsonPlace scope, List<String> key, ShardGroup inherited) {
        JsonPlace name = scope.field(DEFAULT_GROUP);
        ShardGroup group = name.isGiven() ? group(name) : inherited;
        defaults.put(key, home(name, group, group.defaultIndex()));
        return group;
    }

    private void readSchema(String database, String schema, JsonPlace place, ShardGroup inherited) {
        place.withFields(DEFAULT_GROUP, "tables", "reference_tables");
        ShardGroup schemaGroup = readDefault(place, List.of(database, schema), inherited);
        place.field("tables")
                .members()
                .forEach((name, table) ->
                        tables.put(new TableName(database, schema, name), readTable(table, schemaGroup)));
        place.field("reference_tables").members().forEach((name, table) -> {
            table.withFields("shard_groups").field("shard_groups").elements().forEach(this::group);
            Placement copies =
                    shards.size() == 1 ? new Placement.Single(shards.getFirst()) : new Placement.Reference(shards);
            if (tables.put(new TableName(database, schema, name), new Layout.Home(copies, schemaGroup, null)) != null) {
                throw table.invalid("the table is also declared under \"tables\"");
            }
        });
    }

    private Layout.Home readTable(JsonPlace table, ShardGroup inherited) {
        JsonPlace groupName = table.withFields(
                        "shard_group", "shard_index", "primary_indexes", "secondary_indexes", ColocatedKeyReader.FIELD)
                .field("shard_group");
        ShardGroup group = groupName.isGiven() ? group(groupName) : inherited;
        List<ShardIndex> own = table.field("primary_indexes").elements().stream()
                .map(entry ->
                        index(entry.withFields("shard_index", "columns").field("shard_index"), entry.field("columns")))
                .toList();
        if (!own.isEmpty()) {
            return home(table, group, own.getFirst());
        }
        JsonPlace indexName = table.field("shard_index");
        return home(table, group, indexName.isGiven() ? index(indexName, null) : group.defaultIndex());
    }

    private Layout.Home home(JsonPlace place, ShardGroup group, @Nullable ShardIndex index) {
        if (group.shards().size() == 1) {
            return new Layout.Home(new Placement.Single(group.shards().getFirst()), group, index);
        }
        if (index == null) {
            throw place.invalid("the group " + JsonPlace.quote(group.uid())
                    + " has several shards, so it needs a default_shard_index, or the table primary_indexes");
        }
        Placement placement = resolved.computeIfAbsent(
                List.of(group.uid(), index), key -> new Placement.Sharded(index, group.mapFor(index)));
        return new Layout.Home(placement, group, index);
    }

    private ShardGroup group(JsonPlace name) {
        ShardGroup group = groups.get(name.text());
        if (group == null) {
            throw name.invalid("there is no group " + JsonPlace.quote(name.text()) + " in shard_groups");
        }
        return group;
    }

    private ShardIndex index(JsonPlace name, @Nullable JsonPlace columns) {
        JsonPlace index = indexes.get(name.text());
        if (index == null) {
            throw name.invalid("there is no index " + JsonPlace.quote(name.text()) + " in shard_indexes");
        }
        return ShardIndexReader.read(index, columns == null || columns.isAbsent() ? index.field("columns") : columns);
    }
}
