package dev.neki.server.workflows.reshard.access;

import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Optional;

/** Lists a server's tables directly, for spares and import sources, which the router's catalog does not describe. */
public final class StoredTables {
    private static final String QUERY = """
            SELECT c.oid::regclass, nspname, relname, greatest(reltuples, 0)::int8,
                to_json(ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '')),
                owned, owned AND NOT pg_has_role(relowner, 'USAGE')
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
                LATERAL (SELECT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')) e (owned)
            WHERE relkind = 'r' AND nspname !~ '^(pg_|__neki$|information_schema$)'
            AND (NOT owned OR relpersistence = 'p' OR c.oid IN (SELECT unnest(extconfig) FROM pg_extension))
            ORDER BY 2, 3""";

    /**
     * A table that has files.
     *
     * @param sqlName its name as SQL spells it
     * @param columnsJson an array of the names of the columns that are not generated
     * @param ofExtension whether an extension has made it, and may have put rows into it
     * @param isOutOfReach whether it is an extension's, and the role lacks its owner's rights, as on a managed server
     */
    public record Table(
            String sqlName,
            String schema,
            String name,
            long estimatedRows,
            String columnsJson,
            boolean ofExtension,
            boolean isOutOfReach) {}

    private StoredTables() {}

    /** Lists a server's tables, but for the system's and an extension's unlogged working tables. */
    public static List<Table> list(AdminTransaction transaction, ShardId server) {
        return transaction.rows(server, QUERY).stream()
                .map(row -> new Table(
                        row.get(0),
                        row.get(1),
                        row.get(2),
                        Long.parseLong(row.get(3)),
                        row.get(4),
                        row.get(5).equals("t"),
                        row.get(6).equals("t")))
                .toList();
    }

    /** Returns the names of the tables that no extension has made. */
    public static List<String> ofUsers(AdminTransaction transaction, ShardId server) {
        return list(transaction, server).stream()
                .filter(table -> !table.ofExtension())
                .map(Table::sqlName)
                .toList();
    }

    /** Returns one of these tables that has a row on one of these servers. */
    public static Optional<String> firstWithRows(
            AdminTransaction transaction, List<ShardId> servers, List<String> tables) {
        return tables.stream()
                .filter(table -> servers.stream().anyMatch(server -> hasRows(transaction, server, table)))
                .findFirst();
    }

    /**
     * A scan runs the code of the table's owner, which must not get a superuser's rights. So on a server without the current
     * helpers, any page counts as a row, unless no router has used the server and a superuser owns the table.
     */
    private static boolean hasRows(AdminTransaction transaction, ShardId server, String table) {
        String facts = """
                SELECT pg_relation_size(c.oid) > 0, to_regnamespace('__neki') IS NULL AND rolsuper, to_regproc('pg_neki.peek') IS NULL
                FROM pg_class c JOIN pg_roles r ON r.oid = relowner WHERE c.oid = $1::regclass""";
        List<String> found = transaction.rows(server, facts, table).getFirst();
        if (found.get(0).equals("f")) {
            return false;
        }
        if (found.get(1).equals("t")) {
            return !transaction
                    .rows(server, "SELECT FROM ONLY " + table + " LIMIT 1")
                    .isEmpty();
        }
        String peek =
                "SELECT FROM pg_neki.peek($1, 'SELECT true FROM source LIMIT 1', 'present boolean') AS (present boolean)";
        return found.get(2).equals("t")
                || !transaction.rows(server, peek, table).isEmpty();
    }
}
