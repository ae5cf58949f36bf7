package dev.neki.topology;

import static dev.neki.topology.TopologyReader.DEFAULT_GROUP;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Changes a copy of a document in place, so that fields we do not interpret survive. */
final class TopologyEdit {
    private static final String TABLES = "tables";
    private static final String REFERENCE_TABLES = "reference_tables";

    private final ObjectNode document;
    private final Layout layout;

    TopologyEdit(ObjectNode original, Layout layout) {
        this.document = original.deepCopy();
        this.layout = layout;
    }

    ObjectNode document() {
        return document;
    }

    void shard(TableName table, List<String> columns) {
        declare(
                table,
                layout.widestGroup(),
                columns.isEmpty() ? new ShardIndex.Random() : new ShardIndex.Hash(columns));
    }

    void reference(TableName table) {
        undeclare(table);
        ArrayNode groups =
                child(schema(table), REFERENCE_TABLES).putObject(table.name()).putArray("shard_groups");
        layout.groups().forEach(group -> groups.add(group.uid()));
    }

    void declare(TableName table, ShardGroup group, @Nullable ShardIndex index) {
        remove(table, REFERENCE_TABLES);
        ObjectNode entry = child(child(schema(table), TABLES), table.name()).put("shard_group", group.uid());
        entry.remove(List.of("shard_index", "primary_indexes"));
        if (index != null) {
            entry.putArray("primary_indexes").addObject().put("shard_index", nameOf(index));
        }
    }

    void undeclare(TableName table) {
        remove(table, TABLES);
        remove(table, REFERENCE_TABLES);
    }

    /** Makes a new group, on the same shard, the authoritative one. It takes the old one's tables that have no index. */
    void separateAuthoritativeGroup(String uid) {
        ShardGroup former = layout.authoritative();
        document.put("authoritative_shard_group", uid)
                .withArrayProperty("shard_groups")
                .addObject()
                .put("uid", uid)
                .putArray("key_ranges")
                .addObject()
                .put("shard_uid", former.shards().getFirst().name());
        if (former.defaultIndex() == null) {
            for (List<String> path : layout.defaults().keySet()) {
                JsonNode database =
                        path.isEmpty() ? document : document.path("databases").path(path.getFirst());
                JsonNode scope =
                        path.size() < 2 ? database : database.path("schemas").path(path.getLast());
                if (scope instanceof ObjectNode fields
                        && former.uid().equals(fields.path(DEFAULT_GROUP).textValue())) {
                    fields.put(DEFAULT_GROUP, uid);
                }
            }
        }
        layout.tables().forEach((table, home) -> {
            if (home.group().equals(former)
                    && schema(table).path(TABLES).path(table.name()) instanceof ObjectNode entry) {
                entry.put("shard_group", home.index() == null ? uid : former.uid());
            }
        });
    }

    void renameTable(TableName from, TableName to) {
        placeLike(to, this, from);
    }

    /** Takes the model's declaration out of the source, and gives it to the table. */
    void placeLike(TableName to, TopologyEdit source, TableName model) {
        Layout.Home home = source.layout.homeOf(model);
        JsonNode placed = source.remove(model, TABLES);
        JsonNode copied = source.remove(model, REFERENCE_TABLES);
        undeclare(to);
        if (copied != null) {
            child(schema(to), REFERENCE_TABLES).set(to.name(), copied);
        } else if (placed != null) {
            child(schema(to), TABLES).set(to.name(), placed);
            child(child(schema(to), TABLES), to.name())
                    .put("shard_group", home.group().uid());
        } else if (!home.equals(layout.defaultOf(to.database(), to.schema()))) {
            declare(to, home.group(), home.index());
        }
    }

    void renameColumn(TableName table, String from, String to) {
        renameIndexedColumn(table, from, to);
        Layout.Home home = layout.homeOf(table);
        ShardIndex index = home.index();
        if (index == null || !index.columns().contains(from)) {
            return;
        }
        declare(
                table,
                home.group(),
                switch (index) {
                    case ShardIndex.Hash hash ->
                        new ShardIndex.Hash(hash.columns().stream()
                                .map(column -> column.equals(from) ? to : column)
                                .toList());
                    case ShardIndex.Modulo modulo -> new ShardIndex.Modulo(to, modulo.modulus());
                    case ShardIndex.Range range -> new ShardIndex.Range(to);
                    case ShardIndex.Random random -> random;
                });
    }

    private void renameIndexedColumn(TableName table, String from, String to) {
        JsonNode database = document.path("databases").path(table.database());
        List<JsonNode> declarations = new ArrayList<>();
        JsonNode entry =
                database.path("schemas").path(table.schema()).path(TABLES).path(table.name());
        entry.path("secondary_indexes").forEach(declarations::add);
        entry.path(ColocatedKeyReader.FIELD).forEach(declarations::add);
        layout.secondaryIndexes()
                .getOrDefault(table, List.of())
                .forEach(index -> declarations.add(
                        database.path("global_secondary_indexes").path(index.name())));
        for (JsonNode declaration : declarations) {
            if (declaration.path("columns") instanceof ArrayNode columns) {
                for (int position = 0; position < columns.size(); position++) {
                    if (columns.get(position).asText().equals(from)) {
                        columns.set(position, to);
                    }
                }
            }
        }
    }

    void renameSchema(String database, String from, String to) {
        if (document.path("databases").path(database).path("schemas") instanceof ObjectNode schemas) {
            replace(schemas, to, schemas.remove(from));
        }
    }

    void renameDatabase(String from, String to) {
        if (document.path("databases") instanceof ObjectNode databases) {
            replace(databases, to, databases.remove(from));
        }
    }

    void copyDatabase(String template, String database) {
        // A database made from an undeclared template keeps what is declared for its own name.
        if (document.path("databases").path(template) instanceof ObjectNode declared) {
            child(document, "databases").set(database, declared.deepCopy());
        }
    }

    void takeOtherDatabases(ObjectNode other, String database) {
        for (Map.Entry<String, JsonNode> declared : other.path("databases").properties()) {
            if (!declared.getKey().equals(database)) {
                child(document, "databases")
                        .set(declared.getKey(), declared.getValue().deepCopy());
                takeWhatItNames(other, declared.getValue());
            }
        }
    }

    private void takeWhatItNames(ObjectNode other, JsonNode declared) {
        Set<String> named = new HashSet<>();
        List.of("shard_index", "shard_group", "default_shard_group")
                .forEach(field -> named.addAll(declared.findValuesAsText(field)));
        declared.findValues("shard_groups").forEach(groups -> groups.forEach(group -> named.add(group.asText())));
        ArrayNode groups = document.withArrayProperty("shard_groups");
        for (JsonNode group : other.path("shard_groups")) {
            String uid = group.path("uid").asText();
            if (named.contains(uid) && !groups.findValuesAsText("uid").contains(uid)) {
                groups.add(group.deepCopy());
                named.add(group.path("default_shard_index").asText());
            }
        }
        for (Map.Entry<String, JsonNode> index : other.path("shard_indexes").properties()) {
            if (named.contains(index.getKey())) {
                child(document, "shard_indexes")
                        .putIfAbsent(index.getKey(), index.getValue().deepCopy());
            }
        }
    }

    void setIdleShards(Collection<ShardId> shards) {
        ArrayNode idle = document.putArray(TopologyReader.IDLE_SHARDS);
        shards.stream()
                .filter(shard -> document.path("shard_groups").findValuesAsText("shard_uid").stream()
                        .noneMatch(shard.name()::equals))
                .distinct()
                .sorted()
                .forEach(shard -> idle.add(shard.name()));
        if (idle.isEmpty()) {
            document.remove(TopologyReader.IDLE_SHARDS);
        }
    }

    void takeRanges(ObjectNode other) {
        for (JsonNode theirs : other.path("shard_groups")) {
            group(document, theirs.path("uid").asText())
                    .ifPresent(own ->
                            own.set("key_ranges", theirs.path("key_ranges").deepCopy()));
        }
    }

    static Optional<ObjectNode> group(ObjectNode document, String uid) {
        return document.path("shard_groups")
                .valueStream()
                .filter(group -> group.path("uid").asText().equals(uid))
                .map(ObjectNode.class::cast)
                .findFirst();
    }

    private static void replace(ObjectNode parent, String name, @Nullable JsonNode value) {
        if (value == null) {
            parent.remove(name);
        } else {
            parent.set(name, value);
        }
    }

    /** Finds the index among those declared, or declares it under a free name. */
    private String nameOf(ShardIndex index) {
        ObjectNode indexes = child(document, "shard_indexes");
        for (Map.Entry<String, JsonPlace> declared :
                new JsonPlace(indexes, "$").members().entrySet()) {
            JsonPlace place = declared.getValue();
            if (ShardIndexReader.read(place, place.field("columns")).equals(index)) {
                return declared.getKey();
            }
        }
        String type = switch (index) {
            case ShardIndex.Hash hash -> "xxhash";
            case ShardIndex.Modulo modulo -> "modulo";
            case ShardIndex.Range range -> "range";
            case ShardIndex.Random random -> "random";
        };
        String stem = index.columns().isEmpty() ? type : type + "_" + String.join("_", index.columns());
        String name = stem;
        for (int suffix = 2; indexes.has(name); suffix++) {
            name = stem + "_" + suffix;
        }
        ObjectNode entry = indexes.putObject(name).put("type", type);
        index.columns().forEach(entry.putArray("columns")::add);
        if (index instanceof ShardIndex.Modulo modulo) {
            entry.putObject("index_params").put("modulus", Long.toString(modulo.modulus()));
        }
        return name;
    }

    private @Nullable JsonNode remove(TableName table, String section) {
        JsonNode tables = document.path("databases")
                .path(table.database())
                .path("schemas")
                .path(table.schema())
                .path(section);
        return tables instanceof ObjectNode declared ? declared.remove(table.name()) : null;
    }

    private ObjectNode schema(TableName table) {
        ObjectNode database = child(child(document, "databases"), table.database());
        return child(child(database, "schemas"), table.schema());
    }

    private static ObjectNode child(ObjectNode parent, String name) {
        return parent.get(name) instanceof ObjectNode child ? child : parent.putObject(name);
    }
}
