package dev.neki.server.workflows.reshard.access;

import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Optional;

/** Lists a server's tables directly, for spares and import sources, which the router's catalog does not describe. */
public final class StoredTables {
    /** Lists the users' tables that have files: name for SQL, schema, name, estimated rows, and the stored columns. */
    public static final String QUERY = """
            SELECT c.oid::regclass, nspname, relname, greatest(reltuples, 0)::int8,
                to_json(ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''))
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind = 'r' AND nspname !~ '^(pg_|__neki$|information_schema$)'
            AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
            ORDER BY 2, 3""";

    private StoredTables() {}

    /** Returns one of these tables that has a row on one of these servers. */
    public static Optional<String> firstWithRows(
            AdminTransaction transaction, List<ShardId> servers, List<String> tables) {
        return tables.stream()
                .filter(table -> transaction.each(servers, "SELECT FROM ONLY " + table + " LIMIT 1").values().stream()
                        .anyMatch(rows -> !rows.isEmpty()))
                .findFirst();
    }
}
