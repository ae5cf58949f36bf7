package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.TriggerPrologue;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.engine.context.SqlFiles;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Creates the router's schemas in a database. The authoritative shard gets them last, and so vouches for all.
 *
 * <p>The same scripts install a shard and, run again by {@link SchemaUpgrade}, bring one up to date that has an earlier
 * format or has been through pg_upgrade. To add to them:
 *
 * <ul>
 *   <li><b>Objects</b> go in a file that is listed in {@code SCRIPTS}. Every statement must bear repeating: CREATE OR
 *       REPLACE, IF NOT EXISTS, ON CONFLICT DO NOTHING. Tables go in {@code __neki}, and so does what a client's connection
 *       names. Functions that only our own SECURITY DEFINER functions or superusers call go in {@code pg_neki}; only
 *       function bodies that are strings may name those. Write no GRANT: {@code privileges.sql} sets them all.
 *   <li><b>A table</b> needs a primary key if its rows are updated or deleted, since a publication FOR ALL TABLES demands that.
 *       Its first rows go in {@code first-rows.sql}. Logical decoding skips it, unless {@code publications.sql} says otherwise.
 *   <li><b>A change to format 1's objects</b> that those scripts cannot make goes in {@code from-format-1.sql}.
 *   <li><b>A change that needs the catalog or the topology</b>, such as to users' stored code, goes in {@code
 *       SchemaUpgrade.REPAIRS}.
 *   <li><b>A function with more rights than its caller</b> takes a permit or a signature, as {@code permits.sql} explains.
 * </ul>
 */
public final class SchemaInstaller {
    static final int FORMAT = 2;

    private static final List<String> SCRIPTS = List.of(
            "core.sql",
            "permits.sql",
            "guards.sql",
            "ddl.sql",
            "writes.sql",
            "tickets.sql",
            "keys.sql",
            "postponed-keys.sql",
            "admin.sql",
            "servers.sql",
            "hidden-rows.sql",
            "verify.sql",
            "activity.sql",
            "statistics.sql",
            "restore-points.sql",
            "foreign.sql",
            "reshard.sql",
            "streams.sql",
            "reads.sql",
            "row-locks.sql",
            "calls.sql",
            "wrappers.sql",
            "rules.sql",
            "clock.sql",
            "triggers.sql",
            "event-triggers.sql",
            "policies.sql",
            "hashes.sql",
            "placement.sql",
            "running-code.sql",
            "backslashes.sql",
            "publications.sql",
            "first-rows.sql",
            "privileges.sql");

    /** No event trigger hears of the scripts, and no default of the database affects them. */
    public static final String SETTINGS = """
            SET LOCAL session_replication_role = replica; SET LOCAL search_path = pg_catalog, pg_temp;
            SET LOCAL default_tablespace = ''; SET LOCAL default_table_access_method = heap;
            SET LOCAL client_min_messages = warning;
            """;

    private static final List<String> RACE_LOST = List.of("42P06", SqlState.UNIQUE_VIOLATION);

    private final InternalSql sql;
    private final String maintenanceDatabase;
    private final SchemaUpgrade upgrade;

    SchemaInstaller(InternalSql sql, String maintenanceDatabase, SchemaUpgrade upgrade) {
        this.sql = sql;
        this.maintenanceDatabase = maintenanceDatabase;
        this.upgrade = upgrade;
    }

    /** Installs what is missing, and upgrades what is old. */
    void install(String database, Topology published) {
        ShardId authoritative = published.authoritativeShard();
        if (isInstalled(sql, authoritative, database)) {
            upgrade.run(database);
            adopt(database, authoritative);
            return;
        }
        Topology topology = withCommittedShards(published);
        boolean allNew = true;
        for (ShardId shard : authoritativeLast(topology)) {
            allNew &= create(shard, database, topology);
        }
        if (!allNew) {
            // The router that was here before may have been of an earlier release.
            upgrade.run(database);
        }
    }

    /** Returns the statements that install one shard, as a superuser. */
    public static String script(Topology topology) {
        return SETTINGS + "CREATE SCHEMA __neki;\n" + objects()
                + "INSERT INTO __neki.state (format, database, topology) VALUES (%d, current_database(), %s)"
                        .formatted(FORMAT, Quoting.string(topology.toJson()));
    }

    /** Returns the statements that remove the router's objects from one database of one server, whatever their format. */
    public static String removal() {
        return read("uninstall.sql");
    }

    static String objects() {
        return SCRIPTS.stream()
                .map(SchemaInstaller::read)
                .collect(Collectors.joining("\n"))
                .replace(":prologue", Quoting.string(TriggerPrologue.PROLOGUE))
                .replace(":event_prologue", Quoting.string(TriggerPrologue.EVENT_PROLOGUE));
    }

    static boolean isInstalled(InternalSql sql, ShardId shard, String database) {
        return sql.script(shard, database, "SELECT to_regclass('__neki.state') IS NOT NULL")
                .value()
                .equals("t");
    }

    static List<ShardId> authoritativeLast(Topology topology) {
        return topology.shards().stream()
                .sorted(Comparator.comparing(topology.authoritativeShard()::equals))
                .toList();
    }

    /** The store is behind if shards have joined or left while it was down. */
    private Topology withCommittedShards(Topology published) {
        ShardId authoritative = published.authoritativeShard();
        if (!isInstalled(sql, authoritative, maintenanceDatabase)) {
            return published;
        }
        Topology committed =
                Topology.fromJson(sql.script(authoritative, maintenanceDatabase, "SELECT __neki.topology()")
                        .value());
        return committed.shards().equals(published.shards()) ? published : published.withRangesOf(committed);
    }

    /** Gives a database that was copied or renamed the placement that its tables had under the old name. */
    private void adopt(String database, ShardId authoritative) {
        String query = "SELECT database, topology, greatest(__neki.epoch() + 1,"
                + " (extract(epoch FROM clock_timestamp()) * 1000000)::bigint) FROM __neki.state";
        List<@Nullable String> state =
                sql.script(authoritative, database, query).text().getFirst();
        String former = requireNonNull(state.get(0));
        if (former.equals(database)) {
            return;
        }
        Topology inherited = Topology.fromJson(requireNonNull(state.get(1))).withDatabaseCopied(former, database);
        String update = "UPDATE __neki.state SET database = current_database(), topology = $1"
                + " WHERE database <> current_database() RETURNING pg_neki.start_epoch($2)";
        Bindings bindings = Bindings.ofText(inherited.toJson(), state.get(2));
        authoritativeLast(inherited).forEach(shard -> sql.query(shard, database, update, bindings));
    }

    /** Returns false if the shard needs repair, or has been installed already, as by a router that starts at the same time. */
    private boolean create(ShardId shard, String database, Topology topology) {
        try {
            // Extensions that are already there may have other rows in their tables on each server.
            String noteExtensionTables = """
                    ; UPDATE __neki.state SET needs_repair = true WHERE EXISTS (SELECT FROM pg_depend JOIN pg_class c ON c.oid = objid
                        WHERE classid = 'pg_class'::regclass AND deptype = 'e' AND relkind IN ('r', 'p'));
                    SELECT 'needs repair' FROM __neki.state WHERE needs_repair""";
            return !sql.script(shard, database, script(topology) + noteExtensionTables)
                    .text()
                    .contains(List.of("needs repair"));
        } catch (PostgresException failure) {
            if (RACE_LOST.contains(failure.sqlState()) && isInstalled(sql, shard, database)) {
                return false;
            }
            throw failure;
        }
    }

    static String read(String name) {
        return SqlFiles.read(SchemaInstaller.class, name);
    }
}
