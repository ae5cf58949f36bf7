package dev.neki.server.engine.role;

import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.RoleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.engine.schema.Schemas;

/** Roles belong to no database, so a change of them in one concerns the catalogs of all others. */
public record RoleChange(Schemas schemas, String database) implements TransactionHook {
    /** Whether a statement makes such a change. */
    public static boolean follows(Statement statement) {
        return statement instanceof RoleStatement
                || statement instanceof PrivilegeStatement.GrantRole
                || statement instanceof PrivilegeStatement.RevokeRole
                || (statement instanceof ObjectStatement about && about.kind() == ObjectKind.ROLE);
    }

    @Override
    public void afterEnd(boolean committed) {
        if (committed) {
            schemas.inUse().stream()
                    .filter(other -> !other.name().equals(database))
                    .forEach(DatabaseSchema::expire);
        }
    }
}
