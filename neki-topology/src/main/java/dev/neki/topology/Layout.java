package dev.neki.topology;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a document resolves to.
 *
 * @param defaults the home of undeclared tables, by the path of the scope: empty, a database, or a database and schema
 */
record Layout(
        ShardGroup authoritative,
        List<ShardId> shards,
        List<ShardGroup> groups,
        Map<TableName, Home> tables,
        Map<List<String>, Home> defaults,
        Map<TableName, List<SecondaryIndex>> secondaryIndexes,
        Map<TableName, List<List<String>>> colocatedForeignKeys) {

    /** A placement with the group and index that it comes from, which an edit needs to declare it again. */
    record Home(
            Placement placement, ShardGroup group, @Nullable ShardIndex index) {}

    Home homeOf(TableName table) {
        Home declared = tables.get(table);
        return declared != null ? declared : defaultOf(table.database(), table.schema());
    }

    Home defaultOf(String database, String schema) {
        Home home = defaults.get(List.of(database, schema));
        return home != null ? home : defaultOf(database);
    }

    Home defaultOf(String database) {
        return defaults.getOrDefault(List.of(database), Objects.requireNonNull(defaults.get(List.<String>of())));
    }

    boolean hasGroup(String uid) {
        return groups.stream().anyMatch(group -> group.uid().equals(uid));
    }

    /** Returns the group with the most shards among those that split hashes. */
    ShardGroup widestGroup() {
        return groups.stream()
                .filter(ShardGroup::splitsHashes)
                .max(Comparator.<ShardGroup>comparingInt(group -> group.shards().size())
                        .thenComparing(group -> !group.equals(authoritative)))
                .orElse(authoritative);
    }
}
