package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprints;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.Schema;
import dev.neki.topology.TableName;
import java.util.List;
import java.util.Optional;

/** Goes between the names in a statement and the catalog's relations. */
public final class Names {
    private Names() {}

    /** Returns the schemas in which the session looks for a name. */
    public static List<String> path(ExecutionContext context) {
        return context.schema().catalog().searchPath(context.searchPath(), context.currentUser());
    }

    /** Returns the means to find what code does for the session. */
    static Footprints footprints(ExecutionContext context) {
        return new Footprints(context.schema().placements(), path(context), context.currentUser());
    }

    /** Finds the relation that a name means to the session. */
    public static Optional<Relation> relation(QualifiedName name, ExecutionContext context) {
        Catalog catalog = context.schema().catalog();
        String schema = name.schema();
        return schema == null ? catalog.relation(path(context), name.name()) : catalog.relation(schema, name.name());
    }

    /** Finds the table of the index that a name means to the session. */
    public static Optional<Relation> tableOfIndex(QualifiedName index, ExecutionContext context) {
        String schema = index.schema();
        List<Relation> tables = context.schema().catalog().userObjects().relations().stream()
                .filter(table ->
                        table.indexes().stream().anyMatch(own -> own.name().equals(index.name())))
                .toList();
        return (schema == null ? path(context) : List.of(schema))
                .stream()
                        .flatMap(each ->
                                tables.stream().filter(table -> table.schema().equals(each)))
                        .findFirst();
    }

    /** Returns a relation's name for SQL, with its schema. */
    public static String sql(Relation relation) {
        return QualifiedName.of(relation.schema(), relation.name()).toSql();
    }

    /** Returns the name by which the topology knows a table. */
    public static TableName declared(Relation table, Schema schema) {
        return new TableName(schema.database(), table.schema(), table.name());
    }
}
