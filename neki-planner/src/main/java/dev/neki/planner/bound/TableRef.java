package dev.neki.planner.bound;

import org.jspecify.annotations.Nullable;

/**
 * The {@code pg_class} entry that a name resolves to.
 *
 * @param schema empty for a common table that is defined outside the query
 * @param reader null if Postgres reads the table with the statement's own rights and policies. Otherwise the role on
 *     whose behalf all of its rows are read; that role's policies then stand above the scan
 * @param access null unless a connector reads the table
 * @param through null unless it is the target of a write that the shards must get under a view's name
 */
public record TableRef(
        int oid,
        String schema,
        String name,
        @Nullable String reader,
        @Nullable ForeignAccess access,
        @Nullable NamedView through) {
    public TableRef(int oid, String schema, String name, @Nullable String reader, @Nullable ForeignAccess access) {
        this(oid, schema, name, reader, access, null);
    }

    public TableRef(int oid, String schema, String name) {
        this(oid, schema, name, null, null);
    }

    /** Returns it as the table beneath a view that a write must name. */
    public TableRef through(NamedView view) {
        return new TableRef(oid, schema, name, reader, access, view);
    }

    TableRef readBy(@Nullable String role) {
        return new TableRef(oid, schema, name, role, access);
    }
}
