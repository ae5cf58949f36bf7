package dev.neki.server.engine.ddl;

import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.engine.schema.Schemas;

/** Roles belong to no database, so a change of them in one concerns the catalogs of all others. */
record RoleChange(Schemas schemas, String database) implements TransactionHook {
    @Override
    public void afterEnd(boolean committed) {
        if (committed) {
            schemas.inUse().stream()
                    .filter(other -> !other.name().equals(database))
                    .forEach(DatabaseSchema::expire);
        }
    }
}
