package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;

/**
 * Keeps a role from changing the name of another role's relation by renaming its schema. The router's helpers name a table and its
 * types while they have the rights of its owner. No lock holds a schema's name, so the schema's owner could meanwhile give those
 * names to objects with code of its own.
 */
final class RenamedSchemas {
    private RenamedSchemas() {}

    static void check(SchemaEdit edit) {
        if (edit.statements().stream()
                .noneMatch(statement ->
                        statement instanceof ObjectStatement.Rename rename && rename.kind() == ObjectKind.SCHEMA)) {
            return;
        }
        Catalog catalog = edit.after().catalog();
        String role = edit.context().frame().role();
        for (Relation relation : catalog.userObjects().relations()) {
            boolean isRenamed = edit.earlier(relation)
                    .filter(earlier -> !earlier.schema().equals(relation.schema()))
                    .isPresent();
            if (isRenamed && !catalog.hasPrivilegesOf(role, relation.owner())) {
                throw PostgresException.unsupported(
                        "a schema cannot be renamed without the rights of the owner of its relation \""
                                + relation.name() + "\"",
                        "Rename it as a superuser, or as a member of the roles that own its relations.");
            }
        }
    }
}
