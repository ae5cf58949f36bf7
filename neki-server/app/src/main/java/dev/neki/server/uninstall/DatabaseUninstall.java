package dev.neki.server.uninstall;

import static dev.neki.server.workflows.reshard.access.Prerequisites.requireNone;
import static dev.neki.server.workflows.reshard.access.Prerequisites.unmet;
import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.schema.SchemaInstaller;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Removes the router's objects from one database, in the caller's transaction.
 *
 * @param shard which shard the server is, if it has that record
 */
record DatabaseUninstall(SqlRunner sql, String database, Optional<ShardId> shard) {
    private static final String MOVED_AWAY = """
            SELECT format('the rows of database "%s" have moved to a cluster', current_database()),
                'Bring them back with `neki reshard back`.'
            FROM pg_namespace WHERE nspname = 'neki_moved' AND to_regnamespace('__neki') IS NULL""";

    private static final String WORKFLOWS = """
            SELECT 'a workflow is under way', 'Start a router, and let the workflow end or cancel it.'
            FROM __neki.workflow_log WHERE finished_at IS NULL""";

    private static final String SLOTS = """
            SELECT format('the cluster has the replication slot "%s", whose consumer would lose changes', name),
                'Let it catch up, and drop it through a router.'
            FROM __neki.stream_slots WHERE NOT temporary""";

    /** Partitions and inheritance children are placed as their parents are. */
    private static final String TABLES = """
            SELECT nspname, relname, c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p') AND nspname !~ '^(pg_|__neki$|information_schema$)'
              AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid)
            ORDER BY 1, 2""";

    /**
     * Notes the users' objects that depend on the router's. The router's hidden triggers and its publication are not among them, and neither is a
     * foreign-data wrapper that it has made for servers which are gone.
     */
    private static final String NOTE_DEPENDENTS = """
            CREATE TEMPORARY TABLE dependents ON COMMIT DROP AS
            SELECT DISTINCT classid, objid, objsubid, pg_describe_object(classid, objid, objsubid) AS description
            FROM pg_depend, pg_identify_object(refclassid, refobjid, 0) used, pg_identify_object(classid, objid, 0) dependent
            WHERE refobjid >= 16384 AND deptype = 'n' AND used.schema IN ('__neki', 'pg_neki')
              AND dependent.identity !~ '(^|^[^.]* (on|for) )(__neki|pg_neki|pg_neki_move)\\.'
              AND (classid, objid) NOT IN (
                SELECT tableoid, oid FROM pg_trigger WHERE tgisinternal
                UNION ALL SELECT tableoid, oid FROM pg_publication_rel WHERE prpubid IN (SELECT oid FROM pg_publication WHERE pubname = 'neki_stream')
                UNION ALL SELECT tableoid, oid FROM pg_foreign_data_wrapper WHERE oid NOT IN (SELECT srvfdw FROM pg_foreign_server))""";

    private static final String LOST_DEPENDENTS = """
            SELECT format('%s in database "%s" needs the router', description, current_database()), 'Drop it first.'
            FROM pg_temp.dependents WHERE description IS DISTINCT FROM pg_describe_object(classid, objid, objsubid) ORDER BY 1""";

    /** Returns whether the database had the router's objects, or throws if anything else would be lost with them. */
    boolean run() {
        requireNone(sql, MOVED_AWAY);
        if (!has("__neki.state")) {
            return false;
        }
        if (sql.rows("SELECT FROM pg_namespace WHERE nspname = 'pg_neki'").isEmpty()) {
            throw unmet(
                    "database \"" + database
                            + "\" has only a part of the router's objects, as after pg_upgrade or a restore",
                    "Start a router, which repairs that, and stop it again.");
        }
        // Clients may already use the server directly, and would queue behind a lock that is waited for.
        sql.rows(SchemaInstaller.SETTINGS + "SET LOCAL lock_timeout = '5s'; LOCK TABLE __neki.epoch_lock");
        requireNone(sql, WORKFLOWS);
        if (has("__neki.stream_slots")) {
            requireNone(sql, SLOTS);
        }
        requireAllRowsHere();
        sql.rows(NOTE_DEPENDENTS);
        sql.rows(SchemaInstaller.removal());
        requireNone(sql, LOST_DEPENDENTS);
        return true;
    }

    private boolean has(String table) {
        return !sql.rows("SELECT FROM pg_class WHERE oid = to_regclass('" + table + "')")
                .isEmpty();
    }

    private void requireAllRowsHere() {
        List<@Nullable String> state =
                sql.rows("SELECT database, topology FROM __neki.state").getFirst();
        // The placements of a database that has been copied or renamed may still be under its former name.
        String declaredName = requireNonNull(state.getFirst());
        Topology topology = Topology.fromJson(requireNonNull(state.getLast()));
        ShardId here = shard.or(() ->
                        topology.shards().size() == 1 ? Optional.of(topology.authoritativeShard()) : Optional.empty())
                .orElseThrow(() -> unmet(
                        "the server has no record of which shard it is",
                        "Start a router, which records that, and stop it again."));
        if (!topology.shards().contains(here)) {
            return;
        }
        if (!here.equals(topology.authoritativeShard())) {
            throw unmet(
                    "the server is " + here + ", and the cluster has rows on " + topology.authoritativeShard(),
                    "Uninstall there, or first take this shard out of the cluster with `neki reshard spread`.");
        }
        for (List<@Nullable String> table : sql.rows(TABLES)) {
            Placement placement =
                    topology.placement(declaredName, requireNonNull(table.get(0)), requireNonNull(table.get(1)));
            if (!(placement instanceof Placement.Reference)
                    && !placement.shards().equals(List.of(here))) {
                String name = requireNonNull(table.get(2));
                throw unmet(
                        "table " + name + " of database \"" + database + "\" has its rows on " + placement.shards(),
                        "Through a router, first call __neki.unshard_table(" + Quoting.string(name) + ").");
            }
        }
    }
}
