package dev.neki.planner.catalog;

import java.util.List;

/** A set of catalog objects. A catalog has two: Postgres's own, which snapshots share, and the users'. */
public record CatalogObjects(
        List<PgRole> roles,
        List<PgSchema> schemas,
        List<PgType> types,
        List<PgCollation> collations,
        List<PgCast> casts,
        List<PgOperator> operators,
        List<PgFunction> functions,
        List<Relation> relations,
        List<ImplicitCall> implicitCalls) {
    public static final CatalogObjects NONE = new CatalogObjects(
            List.of(), List.of(), List.of(), List.of(), List.of(), List.of(), List.of(), List.of(), List.of());

    public CatalogObjects {
        roles = List.copyOf(roles);
        schemas = List.copyOf(schemas);
        types = List.copyOf(types);
        collations = List.copyOf(collations);
        casts = List.copyOf(casts);
        operators = List.copyOf(operators);
        functions = List.copyOf(functions);
        relations = List.copyOf(relations);
        implicitCalls = List.copyOf(implicitCalls);
    }
}
