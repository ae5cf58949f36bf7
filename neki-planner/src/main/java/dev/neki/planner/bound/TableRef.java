package dev.neki.planner.bound;

import org.jspecify.annotations.Nullable;

/**
 * The {@code pg_class} entry that a name resolves to.
 *
 * @param schema empty for a common table that is defined outside the query
 * @param reader null if Postgres reads the table with the statement's own rights and policies. Otherwise the role on
 *     whose behalf all of its rows are read; that role's policies then stand above the scan
 * @param access null unless a connector reads the table
 */
public record TableRef(
        int oid,
        String schema,
        String name,
        @Nullable String reader,
        @Nullable ForeignAccess access) {
    public TableRef(int oid, String schema, String name) {
        this(oid, schema, name, null, null);
    }

    TableRef readBy(@Nullable String role) {
        return new TableRef(oid, schema, name, role, access);
    }
}
