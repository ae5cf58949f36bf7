package dev.neki.server.engine.context;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.ObjectChange;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * The relations whose definition, placement or keys may differ between two versions of a schema. What follows DDL looks only at
 * these, so that its cost does not grow with the catalog.
 *
 * <p>They are the relations that have been read again, and for each that differs its descendants and the tables that refer to any of
 * those. A change of the topology, or of an object that a key may be made of, affects all.
 *
 * @param before as they were, without the new ones
 * @param after as they are, without the dropped ones
 */
public record AffectedRelations(List<Relation> before, List<Relation> after) {
    public static AffectedRelations between(Schema before, Schema after) {
        return between(before.placements(), after.placements());
    }

    public static AffectedRelations between(Placements before, Placements after) {
        Catalog old = before.catalog();
        Catalog now = after.catalog();
        if (!before.topology().equals(after.topology()) || hasChangedOtherObjects(old, now)) {
            return new AffectedRelations(
                    old.userObjects().relations(), now.userObjects().relations());
        }
        Set<Integer> oids = new TreeSet<>(Integer::compareUnsigned);
        for (ObjectChange<Relation> change : ObjectChange.ofRelations(old, now)) {
            change.versions().forEach(relation -> oids.add(relation.oid()));
            Relation table = change.after();
            if (table != null && change.differs()) {
                for (Relation part : now.withDescendants(table)) {
                    oids.add(part.oid());
                    now.foreignKeysTo(part).forEach(key -> oids.add(key.relation()));
                }
            }
        }
        return new AffectedRelations(find(oids, old), find(oids, now));
    }

    /** An object that is new or has been dropped matters only to a relation that has changed with it. */
    private static boolean hasChangedOtherObjects(Catalog before, Catalog after) {
        CatalogObjects old = before.userObjects();
        CatalogObjects now = after.userObjects();
        return !before.database().equals(after.database())
                || !old.operators().equals(now.operators())
                || !old.casts().equals(now.casts())
                || !old.collations().equals(now.collations())
                || ObjectChange.ofTypes(before, after).stream().anyMatch(AffectedRelations::isAltered)
                || ObjectChange.ofFunctions(before, after).stream()
                        .filter(AffectedRelations::isAltered)
                        .flatMap(ObjectChange::versions)
                        .anyMatch(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA));
    }

    private static boolean isAltered(ObjectChange<?> change) {
        return change.before() != null && change.after() != null && change.differs();
    }

    private static List<Relation> find(Set<Integer> oids, Catalog catalog) {
        return oids.stream().flatMap(oid -> catalog.findRelation(oid).stream()).toList();
    }
}
