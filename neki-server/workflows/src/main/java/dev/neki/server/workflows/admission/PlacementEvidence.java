package dev.neki.server.workflows.admission;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.sidecar.Failures;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Tells from its contents whether a server without a recorded identity is the shard that it is taken for. Such a server
 * was stored by an earlier release, or has been through pg_upgrade, which drops the record.
 */
record PlacementEvidence(DirectSql sql, ServerTraits traits) {
    /** The epoch of a database in which no DDL has run. Later ones follow the clock, and so tell clusters apart. */
    private static final String FIRST_EPOCH = "1";

    private static final int ROWS_PER_TABLE = 20;
    private static final int ENOUGH_ROWS = 60;

    /** Reads the function's text, since a call would wait for a switch that is in doubt. */
    private static final String EPOCH = """
            SELECT substring(prosrc FROM '''([0-9]+)''') FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
            WHERE nspname = '__neki' AND proname = 'epoch' AND (SELECT rolsuper FROM pg_roles WHERE oid = nspowner)""";

    /** A table that is locked, as by a transaction in doubt, is passed over. */
    private static final String IMPATIENT =
            "SET LOCAL lock_timeout = '500ms'; SET LOCAL constraint_exclusion = off; SET LOCAL client_min_messages = error; ";

    /**
     * Lists tables with the names of their roots. It leaves out those whose indexes or statistics have expressions or a user's
     * types, since planning could run a user's code as a superuser. Even a built-in function may call some.
     */
    private static final String TABLES = """
            SELECT c.oid::regclass, n.nspname, root.relname
            FROM pg_class c JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid)
            JOIN pg_namespace n ON n.oid = root.relnamespace
            WHERE c.relkind = 'r' AND n.nspname !~ '^(pg_|__neki$|information_schema$)'
            AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = root.oid)
            AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
            AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND (indexprs IS NOT NULL OR indpred IS NOT NULL))
            AND NOT EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = c.oid AND stxexprs IS NOT NULL)
            AND NOT EXISTS (
                SELECT FROM pg_depend WHERE refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass, 'pg_type'::regclass)
                AND (classid, objid) IN (SELECT c.tableoid, indexrelid FROM pg_index WHERE indrelid = c.oid
                    UNION ALL SELECT tableoid, oid FROM pg_statistic_ext WHERE stxrelid = c.oid))
            ORDER BY c.relpages DESC, c.oid""";

    /** Returns the epoch of a database on a server, unless no router has used it there. */
    Optional<String> epoch(Server server, String database) {
        return sql.first(server, database, EPOCH);
    }

    /** Whether any of a server's databases has had DDL through a router. */
    boolean hasBeenUsed(Server server) {
        List<String> epochs = new ArrayList<>();
        sql.forEachDatabase(List.of(server), database -> epoch(server, database).ifPresent(epochs::add));
        return epochs.stream().anyMatch(epoch -> !epoch.equals(FIRST_EPOCH));
    }

    /** Whether two servers have had different DDL in some database, and the same in none. */
    boolean areStrangers(Server server, Server reference) {
        List<Boolean> agreements = new ArrayList<>();
        sql.forEachDatabase(List.of(server, reference), database -> {
            Optional<String> own = epoch(server, database);
            Optional<String> theirs = epoch(reference, database);
            if (own.isPresent()
                    && theirs.isPresent()
                    && !(own.equals(theirs) && own.get().equals(FIRST_EPOCH))) {
                agreements.add(own.equals(theirs));
            }
        });
        return !agreements.isEmpty() && !agreements.contains(true) && !traits.isDdlInDoubt(server, reference);
    }

    /**
     * Returns the shard to which most of a sample of the server's rows belong, if it has rows.
     *
     * @param reference the server that is taken for the authoritative shard
     */
    Optional<ShardId> ownerOfRows(Server server, Server reference) {
        Map<ShardId, Integer> sharded = new HashMap<>();
        List<ShardId> unsharded = new ArrayList<>();
        sql.forEachDatabase(List.of(server), database -> {
            if (total(sharded) >= ENOUGH_ROWS || epoch(server, database).isEmpty()) {
                return;
            }
            for (List<String> state : tryRows(server, database, "SELECT database, topology FROM __neki.state")) {
                Topology topology = Topology.fromJson(state.getLast());
                for (List<String> table : sql.rows(server, database, TABLES)) {
                    Placement placement = topology.placement(state.getFirst(), table.get(1), table.get(2));
                    if (placement instanceof Placement.Sharded byKey && total(sharded) < ENOUGH_ROWS) {
                        owners(server, database, table.getFirst(), byKey)
                                .forEach(owner -> sharded.merge(owner, 1, Integer::sum));
                    } else if (placement instanceof Placement.Single single
                            && sharded.isEmpty()
                            && unsharded.isEmpty()
                            && single.shard().equals(topology.authoritativeShard())
                            && hasRowsAlone(server, reference, database, table.getFirst())) {
                        unsharded.add(single.shard());
                    }
                }
            }
        });
        return sharded.entrySet().stream()
                .filter(votes -> 2 * votes.getValue() > total(sharded))
                .map(Map.Entry::getKey)
                .findFirst()
                .or(() -> unsharded.stream().findFirst());
    }

    /** Rows that the reference has too may be left from before there was a router, and prove nothing. */
    private boolean hasRowsAlone(Server server, Server reference, String database, String table) {
        String query = "SELECT EXISTS (SELECT FROM ONLY " + table + ")";
        return !server.equals(reference)
                && tryScan(server, database, table, query).equals(List.of(List.of("t")))
                && tryScan(reference, database, table, query).equals(List.of(List.of("f")));
    }

    private List<ShardId> owners(Server server, String database, String table, Placement.Sharded placement) {
        if (placement.columns().isEmpty()) {
            return List.of();
        }
        String key = placement.columns().stream().map(Quoting::identifier).collect(Collectors.joining(", "));
        String query = "SELECT encode(record_send(ROW(%s)), 'hex') FROM ONLY %s LIMIT %d"
                .formatted(key, table, ROWS_PER_TABLE);
        return tryScan(server, database, table, query).stream()
                .flatMap(row -> key(HexFormat.of().parseHex(row.getFirst()), placement).stream())
                .map(placement::shardOf)
                .toList();
    }

    /** Reads a record in binary: the number of fields, and for each its type, its length and its bytes. */
    private static Optional<List<KeyValue>> key(byte[] record, Placement.Sharded placement) {
        ByteBuffer fields = ByteBuffer.wrap(record);
        List<KeyValue> key = new ArrayList<>();
        for (int left = fields.getInt(); left > 0; left--) {
            Optional<KeyType> type = KeyType.ofOid(fields.getInt()).filter(placement.index()::accepts);
            int length = fields.getInt();
            if (type.isEmpty() || length < 0) {
                return Optional.empty();
            }
            byte[] value = new byte[length];
            fields.get(value);
            key.add(type.get().fromBinary(value));
        }
        return Optional.of(key);
    }

    /**
     * Runs a query on one of the {@link #TABLES}, whose owner may since have given its name to a view. So it first locks the table and
     * the name of its schema, which a standby cannot, and gives no rows unless the table is still listed.
     */
    private List<List<String>> tryScan(Server server, String database, String table, String query) {
        String check = """
                BEGIN
                    IF NOT pg_is_in_recovery() THEN
                        SET LOCAL synchronous_commit = off;
                        PERFORM FROM pg_namespace WHERE nspname = (parse_ident(%3$s))[1] FOR SHARE;
                        IF NOT FOUND THEN RAISE object_in_use; END IF;
                    END IF;
                    LOCK TABLE ONLY %1$s IN ACCESS SHARE MODE;
                    IF NOT EXISTS (SELECT FROM (%2$s) AS listed WHERE oid = %3$s::regclass) THEN RAISE object_in_use; END IF;
                END""".formatted(table, TABLES, Quoting.string(table));
        return tryRows(server, database, "DO " + Quoting.string(check) + "; " + query);
    }

    private List<List<String>> tryRows(Server server, String database, String query) {
        try {
            return sql.rows(server, database, IMPATIENT + query);
        } catch (PostgresException failure) {
            if (Failures.isUnavailable(failure.diagnostic())) {
                throw failure;
            }
            return List.of();
        }
    }

    private static int total(Map<ShardId, Integer> votes) {
        return votes.values().stream().mapToInt(Integer::intValue).sum();
    }
}
