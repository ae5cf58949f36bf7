package dev.neki.server.engine.context;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.TypeName;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprints;
import dev.neki.topology.TableName;
import java.util.List;
import java.util.Optional;

/**
 * Goes between the names in a statement and the catalog's objects, as one role with one search path sees them.
 *
 * @param searchPath the elements of {@code search_path}, unquoted, with {@code $user} as it is
 */
public record Names(Schema schema, String role, List<String> searchPath) {
    /** Returns the names of a running statement, in the schema as it is now. */
    public static Names of(ExecutionContext context) {
        return new Names(
                context.schema(), context.frame().role(), context.frame().searchPath());
    }

    /** Returns the schemas in which a name is looked for. */
    public List<String> path() {
        return schema.catalog().searchPath(searchPath, role);
    }

    /** Returns the means to find what code does. */
    public Footprints footprints() {
        return new Footprints(schema.placements(), path(), role);
    }

    /** Finds the relation that a name means. */
    public Optional<Relation> relation(QualifiedName name) {
        String namespace = name.schema();
        return namespace == null
                ? schema.catalog().relation(path(), name.name())
                : schema.catalog().relation(namespace, name.name());
    }

    /** Returns the default of the domain that a name means, if there is one. */
    public Optional<Expression> defaultOf(TypeName type) {
        return type(type).map(PgType::defaultSql).map(Parser::parseExpression);
    }

    /** Returns the type that a name means, unless it is written as an array. */
    public Optional<PgType> type(TypeName type) {
        String namespace = type.name().schema();
        return schema.catalog()
                .type(
                        namespace == null ? path() : List.of(namespace),
                        type.name().name())
                .filter(found -> type.arrayBounds().isEmpty());
    }

    /** Finds the table of the index that a name means. */
    public Optional<Relation> tableOfIndex(QualifiedName index) {
        String namespace = index.schema();
        List<Relation> tables = schema.catalog().userObjects().relations().stream()
                .filter(table ->
                        table.indexes().stream().anyMatch(own -> own.name().equals(index.name())))
                .toList();
        return (namespace == null ? path() : List.of(namespace))
                .stream()
                        .flatMap(each ->
                                tables.stream().filter(table -> table.schema().equals(each)))
                        .findFirst();
    }

    /** Returns a reference to a relation, with its schema. */
    public static TableRef reference(Relation relation) {
        return TableRef.of(QualifiedName.of(relation.schema(), relation.name()));
    }

    /** Returns a type's name, with its schema. */
    public static TypeName typeName(PgType type) {
        return Parser.parseTypeName(QualifiedName.of(type.schema(), type.name()).toSql());
    }

    /** Returns a relation's name for SQL, with its schema. */
    public static String sql(Relation relation) {
        return reference(relation).name().toSql();
    }

    /** Returns the name by which the topology knows a table. */
    public static TableName declared(Relation table, Schema schema) {
        return new TableName(schema.database(), table.schema(), table.name());
    }

    /** Throws 42501 unless the role may call the function or the procedure. */
    public void requireExecute(PgFunction routine) {
        if (!schema.catalog().mayExecute(role, routine)) {
            String kind = switch (routine.kind()) {
                case PROCEDURE -> "procedure";
                case AGGREGATE -> "aggregate";
                case FUNCTION, WINDOW -> "function";
            };
            throw new PostgresException(
                    SqlState.INSUFFICIENT_PRIVILEGE, "permission denied for " + kind + " " + routine.name());
        }
    }
}
