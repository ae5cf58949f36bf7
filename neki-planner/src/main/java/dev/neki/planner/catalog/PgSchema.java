package dev.neki.planner.catalog;

import java.util.List;

/**
 * A schema. The connection's own temporary schema is called {@code pg_temp}; those of others are left out.
 *
 * @param users the roles that have USAGE on it; empty if every role has
 */
public record PgSchema(int oid, String name, List<String> users) {
    public static final String CATALOG = "pg_catalog";
    public static final String TEMPORARY = "pg_temp";

    public PgSchema {
        users = List.copyOf(users);
    }
}
