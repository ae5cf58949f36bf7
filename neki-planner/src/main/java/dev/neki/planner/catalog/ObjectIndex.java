package dev.neki.planner.catalog;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The lookup tables over one set of catalog objects. */
final class ObjectIndex {
    final Map<String, PgRole> roles;
    final Map<String, PgSchema> schemas;
    final Map<Integer, PgType> types;
    final Map<QualifiedName, PgType> typesByName;
    final Map<Integer, PgCollation> collations;
    final Map<QualifiedName, PgCollation> collationsByName;
    final Map<CastKey, PgCast> casts;
    final Map<Integer, PgOperator> operators;
    final Map<String, List<PgOperator>> operatorsByName;
    final Map<Integer, PgFunction> functions;
    final Map<String, List<PgFunction>> functionsByName;
    final Map<Integer, Relation> relations;
    final Map<QualifiedName, Relation> relationsByName;
    final Map<Integer, List<Relation>> children = new HashMap<>();
    final Map<Integer, List<ForeignKey>> referrers = new HashMap<>();

    /** How many types have each name, over all schemas. */
    final Map<String, Integer> typeNames = new HashMap<>();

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
        this.objects = objects;
        roles = by(objects.roles(), PgRole::name);
        schemas = by(objects.schemas(), PgSchema::name);
        types = by(objects.types(), PgType::oid);
        typesByName = by(objects.types(), type -> new QualifiedName(type.schema(), type.name()));
        objects.types().forEach(type -> typeNames.merge(type.name(), 1, Integer::sum));
        collations = by(objects.collations(), PgCollation::oid);
        collationsByName =
                by(objects.collations(), collation -> new QualifiedName(collation.schema(), collation.name()));
        casts = by(objects.casts(), cast -> new CastKey(cast.source(), cast.target()));
        operators = by(objects.operators(), PgOperator::oid);
        operatorsByName = objects.operators().stream()
                .collect(Collectors.groupingBy(PgOperator::name, Collectors.toUnmodifiableList()));
        functions = by(objects.functions(), PgFunction::oid);
        functionsByName = objects.functions().stream()
                .collect(Collectors.groupingBy(PgFunction::name, Collectors.toUnmodifiableList()));
        relations = by(objects.relations(), Relation::oid);
        relationsByName = by(objects.relations(), QualifiedName::of);
        for (Relation relation : objects.relations()) {
            for (int parent : relation.parents()) {
                children.computeIfAbsent(parent, unused -> new ArrayList<>()).add(relation);
            }
            for (ForeignKey key : relation.foreignKeys()) {
                referrers
                        .computeIfAbsent(key.referenced(), unused -> new ArrayList<>())
                        .add(key);
            }
        }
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
