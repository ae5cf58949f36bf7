package dev.neki.server.engine.schema;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import com.google.common.graph.Traverser;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.TableName;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Tells whether a change of the schema has left alone all that a plan for some tables relies on. It errs towards no. */
record SchemaDifference(Schema before, Schema after) {
    /** Takes the tables that the plan reads or writes, itself or through views, functions and triggers. */
    boolean spares(Set<TableName> tables) {
        CatalogObjects old = before.catalog().userObjects();
        CatalogObjects now = after.catalog().userObjects();
        if (before.moves() != after.moves()
                || !before.topology().shards().equals(after.topology().shards())
                || !old.roles().equals(now.roles())
                || !old.casts().equals(now.casts())
                || !old.operators().equals(now.operators())
                || !old.collations().equals(now.collations())
                || !old.implicitCalls().equals(now.implicitCalls())
                || !namesKeepTheirMeaning(usersFunctions(old), usersFunctions(now), PgFunction::name)
                || !namesKeepTheirMeaning(ownTypes(before), ownTypes(after), PgType::name)) {
            return false;
        }
        Set<Relation> used = related(tables, before.catalog());
        // A plan does not say which views and sequences it goes through.
        old.relations().stream().filter(relation -> !relation.isTable()).forEach(used::add);
        Set<String> names = used.stream().map(Relation::name).collect(Collectors.toSet());
        return used.containsAll(related(tables, after.catalog()))
                && used.stream().allMatch(this::isUnchanged)
                && now.relations().stream()
                        .noneMatch(added -> names.contains(added.name())
                                && before.catalog().findRelation(added.oid()).isEmpty());
    }

    /** Whether all the old objects are still there, and no new one has the name of one, which it could hide or overload. */
    private static <T> boolean namesKeepTheirMeaning(List<T> old, List<T> now, Function<T, String> name) {
        Set<String> names = old.stream().map(name).collect(Collectors.toSet());
        return Set.copyOf(old)
                .equals(now.stream()
                        .filter(each -> names.contains(name.apply(each)))
                        .collect(Collectors.toSet()));
    }

    /** The router's own hold the epoch, or follow the tables and keys that they serve. */
    private static List<PgFunction> usersFunctions(CatalogObjects objects) {
        return objects.functions().stream()
                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA))
                .toList();
    }

    /** Leaves out the row types of tables, which come and go with those. */
    private static List<PgType> ownTypes(Schema schema) {
        Catalog catalog = schema.catalog();
        return catalog.userObjects().types().stream()
                .filter(type -> !type.isArray() && type.kind() != PgType.Kind.COMPOSITE)
                .toList();
    }

    /**
     * Returns the tables, their inheritance trees, all that their foreign keys' actions may reach, and the tables that any of
     * those refer to.
     */
    private static Set<Relation> related(Set<TableName> tables, Catalog catalog) {
        SetMultimap<Integer, Relation> dependents = HashMultimap.create();
        for (Relation relation : catalog.userObjects().relations()) {
            relation.foreignKeys().forEach(key -> dependents.put(key.referenced(), relation));
            relation.parents().forEach(parent -> {
                dependents.put(parent, relation);
                dependents.put(relation.oid(), catalog.relation(parent));
            });
        }
        List<Relation> named = tables.stream()
                .flatMap(table -> catalog.relation(table.schema(), table.name()).stream())
                .toList();
        Set<Relation> reached = Sets.newHashSet(Traverser.<Relation>forGraph(relation -> dependents.get(relation.oid()))
                .breadthFirst(named));
        List.copyOf(reached)
                .forEach(relation ->
                        relation.foreignKeys().forEach(key -> reached.add(catalog.relation(key.referenced()))));
        return reached;
    }

    private boolean isUnchanged(Relation old) {
        return after.catalog()
                .findRelation(old.oid())
                .filter(now -> now.hasDefinitionOf(old)
                        && before.placements().of(old).equals(after.placements().of(now)))
                .isPresent();
    }
}
