package dev.neki.server.engine.schema;

import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.ObjectChange;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.Schema;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells, object by object, whether a change of the schema has left alone all that some plans rely on. It errs towards no. */
record SchemaDifference(Schema before, Schema after) {
    boolean spares(UsedObjects used) {
        List<ObjectChange<Relation>> relations = differing(ObjectChange.ofRelations(before.catalog(), after.catalog()));
        return !changesAllPlans()
                && used.relations().stream().allMatch(this::staysInPlace)
                && relations.stream().noneMatch(change -> affects(change, used))
                && changedFunctions().noneMatch(used::has)
                && !hasChangedType(used, relations);
    }

    /** A statement can use an operator, a cast or a role's rights without naming them. */
    private boolean changesAllPlans() {
        CatalogObjects old = before.catalog().userObjects();
        CatalogObjects now = after.catalog().userObjects();
        return before.moves() != after.moves()
                || !before.topology().shards().equals(after.topology().shards())
                || old.roles().stream()
                        .anyMatch(role ->
                                !after.catalog().role(role.name()).orElse(role).equals(role))
                || !old.casts().equals(now.casts())
                || !old.operators().equals(now.operators())
                || !old.collations().equals(now.collations());
    }

    private boolean staysInPlace(Relation table) {
        Optional<Relation> old = before.catalog().findRelation(table.oid());
        return old.map(before.placements()::of)
                .equals(after.catalog().findRelation(table.oid()).map(after.placements()::of));
    }

    /** The router's own relations follow the tables and keys that they serve. */
    private static boolean affects(ObjectChange<Relation> change, UsedObjects used) {
        Relation old = change.before();
        Relation now = change.after();
        if (change.versions().allMatch(relation -> relation.schema().equals(Placements.INTERNAL_SCHEMA))) {
            return false;
        }
        if (old != null && (used.relations().contains(old) || (!old.isTable() && used.mayName(old.name())))) {
            return true;
        }
        if (now == null) {
            return false;
        }
        boolean hasNewName =
                old == null || !old.name().equals(now.name()) || !old.schema().equals(now.schema());
        Stream<Integer> tiedTo =
                Stream.concat(now.parents().stream(), now.foreignKeys().stream().map(ForeignKey::referenced));
        return (hasNewName && used.hasRelationNamed(now.name())) || tiedTo.anyMatch(used::reachesDependentsOf);
    }

    /** The router's own hold the epoch, or follow what they serve. */
    private Stream<PgFunction> changedFunctions() {
        return differing(ObjectChange.ofFunctions(before.catalog(), after.catalog())).stream()
                .flatMap(ObjectChange::versions)
                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA));
    }

    /** A row type changes with its relation's columns, and an array type with its element. */
    private boolean hasChangedType(UsedObjects used, List<ObjectChange<Relation>> relations) {
        List<PgType> types = differing(ObjectChange.ofTypes(before.catalog(), after.catalog())).stream()
                .flatMap(ObjectChange::versions)
                .filter(type -> !type.isArray() && type.kind() != PgType.Kind.COMPOSITE)
                .toList();
        Stream<Integer> rowTypes = relations.stream()
                .filter(change ->
                        change.versions().map(Relation::columns).distinct().count() > 1)
                .flatMap(ObjectChange::versions)
                .map(Relation::rowType);
        return types.stream().anyMatch(type -> used.mayName(type.name()))
                || used.hasAnyType(
                        Stream.concat(types.stream().map(PgType::oid), rowTypes).collect(Collectors.toSet()));
    }

    private static <T> List<ObjectChange<T>> differing(List<ObjectChange<T>> changes) {
        return changes.stream().filter(ObjectChange::differs).toList();
    }
}
