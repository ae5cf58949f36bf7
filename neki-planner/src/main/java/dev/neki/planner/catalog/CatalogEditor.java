package dev.neki.planner.catalog;

import java.util.List;
import java.util.stream.Stream;

/**
 * Changes the users' objects of a catalog in place, each change in constant time, so that a script's statements can be bound
 * one after another. It keeps no track of inheritance children or of referring foreign keys. Not thread-safe.
 */
public final class CatalogEditor {
    private final Catalog base;
    private final ObjectIndex index;

    public CatalogEditor(Catalog base) {
        this.base = base;
        this.index = new ObjectIndex(base.userObjects());
    }

    /** Returns a view of the objects as they are now, which is no snapshot: do not use it after the next change. */
    public Catalog view() {
        return base.over(index);
    }

    public void put(PgRole role) {
        index.roles.put(role.name(), role);
        index.changed();
    }

    public void put(PgSchema schema) {
        index.schemas.put(schema.name(), schema);
        index.changed();
    }

    /** Adds a type, in place of any with its OID. The other kinds of object are put in the same way. */
    public void put(PgType type) {
        remove(type.oid());
        index.add(type);
    }

    public void put(PgCollation collation) {
        remove(collation.oid());
        index.collations.put(collation.oid(), collation);
        index.collationsByName.put(new QualifiedName(collation.schema(), collation.name()), collation);
    }

    public void put(PgCast cast) {
        index.casts.put(new ObjectIndex.CastKey(cast.source(), cast.target()), cast);
        index.changed();
    }

    public void put(PgOperator operator) {
        remove(operator.oid());
        index.operators.put(operator.oid(), operator);
        index.operatorsByName.merge(operator.name(), List.of(operator), CatalogEditor::concat);
    }

    public void put(PgFunction function) {
        remove(function.oid());
        index.add(function);
    }

    public void put(Relation relation) {
        remove(relation.oid());
        index.add(relation);
    }

    public void removeSchema(String name) {
        index.schemas.remove(name);
        index.changed();
    }

    public void removeCast(int source, int target) {
        index.casts.remove(new ObjectIndex.CastKey(source, target));
        index.changed();
    }

    /** Removes the type, collation, operator, function or relation with an OID, if there is one. */
    public void remove(int oid) {
        index.changed();
        PgType type = index.types.get(oid);
        if (type != null) {
            index.remove(type);
        }
        PgCollation collation = index.collations.remove(oid);
        if (collation != null) {
            index.collationsByName.remove(new QualifiedName(collation.schema(), collation.name()));
        }
        PgOperator operator = index.operators.remove(oid);
        if (operator != null) {
            index.operatorsByName.computeIfPresent(operator.name(), (name, all) -> without(all, operator));
        }
        PgFunction function = index.functions.get(oid);
        if (function != null) {
            index.remove(function);
        }
        Relation relation = index.relations.get(oid);
        if (relation != null) {
            index.remove(relation);
        }
    }

    private static <T> List<T> concat(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private static <T> List<T> without(List<T> all, T removed) {
        return all.stream().filter(each -> !each.equals(removed)).toList();
    }
}
