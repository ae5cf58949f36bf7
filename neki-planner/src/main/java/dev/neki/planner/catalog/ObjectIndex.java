package dev.neki.planner.catalog;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The lookup tables over one set of catalog objects. */
final class ObjectIndex {
    final Map<String, PgRole> roles;
    final Map<String, PgSchema> schemas;
    final SegmentedMap<Integer, PgType> types;
    final SegmentedMap<QualifiedName, PgType> typesByName;
    final Map<Integer, PgCollation> collations;
    final Map<QualifiedName, PgCollation> collationsByName;
    final Map<CastKey, PgCast> casts;
    final Map<Integer, PgOperator> operators;
    final Map<String, List<PgOperator>> operatorsByName;
    final SegmentedMap<Integer, PgFunction> functions;
    final SegmentedMap<String, List<PgFunction>> functionsByName;
    final SegmentedMap<Integer, Relation> relations;
    final SegmentedMap<QualifiedName, Relation> relationsByName;
    final SegmentedMap<Integer, List<Relation>> children;
    final SegmentedMap<Integer, List<ForeignKey>> referrers;

    /** How many types have each name, over all schemas. */
    final SegmentedMap<String, Integer> typeNames;

    private final Map<Object, Object> carried = new ConcurrentHashMap<>();

    /** The latest value that any earlier index had in {@link #carried}. */
    private final Map<Object, Object> inherited = new HashMap<>();

    /** Null after a {@link CatalogEditor} has changed the tables. */
    private @Nullable CatalogObjects objects;

    record CastKey(int source, int target) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof CastKey that && source == that.source && target == that.target;
        }

        /** OIDs are small and close together, so a record's own hash would often collide. */
        @Override
        public int hashCode() {
            return source * 0x9E37_79B1 + target;
        }
    }

    ObjectIndex(CatalogObjects objects) {
        this(objects, null);
    }

    /** Shares most of its tables with an earlier index, which must never be edited. */
    ObjectIndex(CatalogObjects objects, @Nullable ObjectIndex earlier) {
        roles = by(objects.roles(), PgRole::name);
        schemas = by(objects.schemas(), PgSchema::name);
        collations = by(objects.collations(), PgCollation::oid);
        collationsByName =
                by(objects.collations(), collation -> new QualifiedName(collation.schema(), collation.name()));
        casts = by(objects.casts(), cast -> new CastKey(cast.source(), cast.target()));
        operators = by(objects.operators(), PgOperator::oid);
        operatorsByName = objects.operators().stream()
                .collect(Collectors.groupingBy(PgOperator::name, Collectors.toUnmodifiableList()));
        types = copy(earlier, index -> index.types);
        typesByName = copy(earlier, index -> index.typesByName);
        typeNames = copy(earlier, index -> index.typeNames);
        functions = copy(earlier, index -> index.functions);
        functionsByName = copy(earlier, index -> index.functionsByName);
        relations = copy(earlier, index -> index.relations);
        relationsByName = copy(earlier, index -> index.relationsByName);
        children = copy(earlier, index -> index.children);
        referrers = copy(earlier, index -> index.referrers);
        CatalogObjects old = earlier == null ? CatalogObjects.NONE : earlier.objects();
        apply(ObjectChange.between(old.types(), objects.types(), PgType::oid), this::remove, this::add);
        apply(ObjectChange.between(old.functions(), objects.functions(), PgFunction::oid), this::remove, this::add);
        List<ObjectChange<Relation>> changes =
                ObjectChange.between(old.relations(), objects.relations(), Relation::oid);
        apply(changes, this::remove, this::add);
        relink(
                children,
                changes,
                Relation::oid,
                (child, link) -> child.parents().forEach(parent -> link.accept(parent, child)));
        relink(
                referrers,
                changes,
                ForeignKey::relation,
                (table, link) -> table.foreignKeys().forEach(key -> link.accept(key.referenced(), key)));
        if (earlier != null) {
            inherited.putAll(earlier.inherited);
            inherited.putAll(earlier.carried);
        }
        this.objects = objects;
    }

    private static <K, V> SegmentedMap<K, V> copy(
            @Nullable ObjectIndex earlier, Function<ObjectIndex, SegmentedMap<K, V>> table) {
        return earlier == null ? new SegmentedMap<>() : new SegmentedMap<>(table.apply(earlier));
    }

    /** All removals come first, since one object may have taken another's name. */
    private static <T> void apply(List<ObjectChange<T>> changes, Consumer<T> remove, Consumer<T> add) {
        changes.stream().map(ObjectChange::before).filter(Objects::nonNull).forEach(remove);
        changes.stream().map(ObjectChange::after).filter(Objects::nonNull).forEach(add);
    }

    /**
     * Updates a table of what points at each relation.
     *
     * @param source gives the OID of the relation that an entry comes from, by which the entries are sorted
     * @param links passes on each of a relation's entries, with the OID that it points at
     */
    private static <E> void relink(
            Map<Integer, List<E>> table,
            List<ObjectChange<Relation>> changes,
            ToIntFunction<E> source,
            BiConsumer<Relation, BiConsumer<Integer, E>> links) {
        Map<Integer, List<E>> edited = new HashMap<>();
        Function<Integer, List<E>> entriesOf = target ->
                edited.computeIfAbsent(target, absent -> new ArrayList<>(table.getOrDefault(target, List.of())));
        apply(
                changes,
                old -> links.accept(
                        old, (target, entry) -> entriesOf.apply(target).remove(entry)),
                now -> links.accept(
                        now, (target, entry) -> entriesOf.apply(target).add(entry)));
        edited.forEach((target, entries) -> {
            entries.sort(Comparator.comparingLong(entry -> Integer.toUnsignedLong(source.applyAsInt(entry))));
            table.put(target, entries);
        });
    }

    void add(PgType type) {
        types.put(type.oid(), type);
        typesByName.put(new QualifiedName(type.schema(), type.name()), type);
        typeNames.merge(type.name(), 1, Integer::sum);
    }

    void add(PgFunction function) {
        functions.put(function.oid(), function);
        functionsByName.merge(
                function.name(),
                List.of(function),
                (others, added) -> Stream.concat(others.stream(), added.stream())
                        .sorted(Comparator.comparingLong(each -> Integer.toUnsignedLong(each.oid())))
                        .toList());
    }

    /** Leaves {@link #children} and {@link #referrers} as they are. So does its removal. */
    void add(Relation relation) {
        relations.put(relation.oid(), relation);
        relationsByName.put(QualifiedName.of(relation), relation);
    }

    void remove(PgType type) {
        types.remove(type.oid());
        typesByName.remove(new QualifiedName(type.schema(), type.name()), type);
        typeNames.computeIfPresent(type.name(), (name, count) -> count == 1 ? null : count - 1);
    }

    void remove(PgFunction function) {
        functions.remove(function.oid());
        functionsByName.computeIfPresent(
                function.name(),
                (name, all) -> all.stream()
                        .filter(each -> each.oid() != function.oid())
                        .toList());
    }

    void remove(Relation relation) {
        relations.remove(relation.oid());
        relationsByName.remove(QualifiedName.of(relation));
    }

    /** See {@link Catalog#carriedOver}. */
    @SuppressWarnings("unchecked") // Each key has values of one type.
    <T> T carriedOver(Object key, Function<@Nullable T, T> update) {
        Object known = carried.get(key);
        // Making one value may ask for another, which computeIfAbsent does not allow.
        return (T)
                (known != null
                        ? known
                        : carried.merge(key, update.apply((T) inherited.get(key)), (first, second) -> first));
    }

    CatalogObjects objects() {
        if (objects == null) {
            objects = new CatalogObjects(
                    sorted(roles, Comparator.comparing(PgRole::name)),
                    sorted(schemas, Comparator.comparingInt(PgSchema::oid)),
                    sorted(types, Comparator.comparingInt(PgType::oid)),
                    sorted(collations, Comparator.comparingInt(PgCollation::oid)),
                    sorted(casts, Comparator.comparingInt(PgCast::source).thenComparingInt(PgCast::target)),
                    sorted(operators, Comparator.comparingInt(PgOperator::oid)),
                    sorted(functions, Comparator.comparingInt(PgFunction::oid)),
                    sorted(relations, Comparator.comparingInt(Relation::oid)),
                    List.of());
        }
        return objects;
    }

    void changed() {
        objects = null;
        carried.clear();
    }

    private static <V> List<V> sorted(Map<?, V> table, Comparator<V> order) {
        return table.values().stream().sorted(order).toList();
    }

    private static <K, V> Map<K, V> by(List<V> values, Function<V, K> key) {
        Map<K, V> map = HashMap.newHashMap(values.size());
        values.forEach(value -> map.put(key.apply(value), value));
        return map;
    }
}
