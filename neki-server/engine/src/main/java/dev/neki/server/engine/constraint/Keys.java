package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.Sets;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Selection;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.AffectedRelations;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Schema;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The global indexes and cross-shard foreign keys of one schema, by id. */
final class Keys {
    private static final Cache<Schema, Keys> KNOWN =
            Caffeine.newBuilder().weakKeys().build();

    /** By database, the keys from which those of its next schema are made. */
    private static final Cache<String, Keys> LATEST =
            Caffeine.newBuilder().softValues().build();

    private static final Selection<Relation> WITH_DEFERRABLE_TRIGGERS =
            Selection.ofRelations(table -> table.triggers().stream().anyMatch(Trigger::deferrable));

    private final Placements placements;
    private final Map<String, GlobalIndex> indexes;
    private final Map<String, CrossShardKey> foreignKeys;
    private final Map<String, ForeignKey> localKeys;
    private final Set<String> postponable = ConcurrentHashMap.newKeySet();
    private final String deferrableIndexIds;
    private final boolean deferrable;
    private volatile boolean confirmed;

    private Keys(
            Placements placements,
            Map<String, GlobalIndex> indexes,
            Map<String, CrossShardKey> foreignKeys,
            Map<String, ForeignKey> localKeys) {
        this.placements = placements;
        this.indexes = indexes;
        this.foreignKeys = foreignKeys;
        this.localKeys = localKeys;
        deferrableIndexIds = indexes.values().stream()
                .filter(GlobalIndex::deferrable)
                .map(GlobalIndex::id)
                .collect(joining(",", "{", "}"));
        deferrable = indexes.values().stream().anyMatch(GlobalIndex::deferrable)
                || foreignKeys.values().stream()
                        .anyMatch(key -> key.definition().deferrable())
                || !WITH_DEFERRABLE_TRIGGERS.in(placements.catalog()).isEmpty();
    }

    /** Returns only the indexes of some tables, and the foreign keys from them. */
    static Keys ofTables(Placements placements, List<Relation> tables) {
        Map<String, GlobalIndex> indexes = new LinkedHashMap<>();
        Map<String, CrossShardKey> foreignKeys = new LinkedHashMap<>();
        Map<String, ForeignKey> localKeys = new HashMap<>();
        GlobalKeys keys = new GlobalKeys(placements);
        for (Relation table : tables) {
            keys.indexesOf(table).forEach(index -> indexes.put(index.id(), index));
            table.foreignKeys().stream()
                    .filter(key -> !keys.isLocal(key))
                    .map(key -> CrossShardKey.of(placements, key))
                    .forEach(key -> foreignKeys.put(key.id(), key));
            table.foreignKeys().stream()
                    .filter(keys::isLocal)
                    .forEach(key -> localKeys.put(CrossShardKey.id(key.oid()), key));
        }
        return new Keys(placements, indexes, foreignKeys, localKeys);
    }

    static Keys of(Schema schema) {
        return KNOWN.get(schema, Keys::find);
    }

    private static Keys find(Schema schema) {
        Keys latest = LATEST.getIfPresent(schema.database());
        Keys keys = latest == null
                ? ofTables(schema.placements(), schema.catalog().userObjects().relations())
                : latest.revisedFor(schema.placements());
        LATEST.put(schema.database(), keys);
        return keys;
    }

    private Keys revisedFor(Placements later) {
        AffectedRelations affected = AffectedRelations.between(placements, later);
        Keys added = ofTables(later, affected.after());
        if (affected.after().size() == later.catalog().userObjects().relations().size()) {
            return added;
        }
        Keys removed = ofTables(placements, affected.before());
        return new Keys(
                later,
                revised(indexes, removed.indexes, added.indexes),
                revised(foreignKeys, removed.foreignKeys, added.foreignKeys),
                revised(localKeys, removed.localKeys, added.localKeys));
    }

    private static <T> Map<String, T> revised(Map<String, T> all, Map<String, T> removed, Map<String, T> added) {
        if (removed.isEmpty() && added.isEmpty()) {
            return all;
        }
        Map<String, T> copy = new LinkedHashMap<>(all);
        Sets.difference(removed.keySet(), added.keySet()).forEach(copy::remove);
        copy.putAll(added);
        return copy;
    }

    Placements placements() {
        return placements;
    }

    Map<String, GlobalIndex> indexes() {
        return indexes;
    }

    /** Returns them as the text of an array. */
    String deferrableIndexIds() {
        return deferrableIndexIds;
    }

    Map<String, CrossShardKey> foreignKeys() {
        return foreignKeys;
    }

    /** Returns a foreign key that the shards check themselves, unless a statement postpones it. */
    Optional<CrossShardKey> local(String id) {
        return Optional.ofNullable(localKeys.get(id)).map(key -> CrossShardKey.of(placements, key));
    }

    Set<String> localIds() {
        return localKeys.keySet();
    }

    /** Returns a foreign key of either kind. */
    Optional<CrossShardKey> foreignKey(String id) {
        return Optional.ofNullable(foreignKeys.get(id)).or(() -> local(id));
    }

    /** Returns the ids of the local keys that are known to have their helpers on all shards. Add to it. */
    Set<String> postponable() {
        return postponable;
    }

    boolean isEmpty() {
        return indexes.isEmpty() && foreignKeys.isEmpty();
    }

    /** Whether deferred constraints or triggers may still record key changes at commit. */
    boolean hasDeferrable() {
        return deferrable;
    }

    /** Whether {@link #requireInstalled} has found all keys installed. */
    boolean areKnownInstalled() {
        return confirmed;
    }

    /** Throws if a key has no capture triggers on the shards, as when its table was created without the router. */
    void requireInstalled(ExecutionContext context) {
        Schema schema = context.schema();
        if (confirmed || schema.uncommitted() || isEmpty()) {
            return;
        }
        String sql =
                "SELECT id FROM pg_catalog.unnest($1::pg_catalog.text[]) AS id WHERE __neki.epoch() = $2 EXCEPT SELECT id FROM __neki.key_helpers WHERE placement <> '' OR id LIKE 'f%'";
        String ids = Stream.concat(
                        indexes.values().stream()
                                .filter(index -> !index.isBuilding())
                                .map(GlobalIndex::id),
                        foreignKeys.keySet().stream())
                .collect(joining(",", "{", "}"));
        ShardResult lacking = context.internalSql()
                .query(
                        schema.topology().authoritativeShard(),
                        schema.database(),
                        sql,
                        Bindings.ofText(ids, Long.toString(schema.epoch())));
        if (lacking.count() > 0) {
            GlobalIndex index = indexes.get(lacking.value());
            String name = index == null
                    ? requireNonNull(foreignKeys.get(lacking.value())).name()
                    : index.name();
            throw Diagnostic.error(
                            SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                            "constraint \"" + name
                                    + "\" does not hold across shards yet, because it was not made through the router")
                    .withHint("Run REINDEX DATABASE through the router.")
                    .toException();
        }
        confirmed = true;
    }
}
