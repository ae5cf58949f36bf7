package dev.neki.server.workflows.reshard;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.transaction.Futures;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.execution.Schema;
import dev.neki.server.engine.schema.SchemaInstaller;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a spare server the authoritative shard's roles and databases, and one database's schema.
 *
 * <p>It adds what is missing. It drops things only from a database without rows that has been a shard's, has begun to
 * become one, or has nothing but the cluster's objects. Any other difference is an error.
 */
record Provisioning(Cluster cluster, Interruptions interruptions, ShardId spare) {
    private static final String DROPS = """
            SELECT format('DROP PUBLICATION %I', pubname) FROM pg_publication
            UNION ALL SELECT format('DROP EXTENSION IF EXISTS %I CASCADE', extname) FROM pg_extension WHERE oid >= 16384
            UNION ALL SELECT format('DROP FOREIGN DATA WRAPPER IF EXISTS %I CASCADE', fdwname) FROM pg_foreign_data_wrapper
            UNION ALL SELECT format('DROP CAST IF EXISTS (%s AS %s) CASCADE', castsource::regtype, casttarget::regtype) FROM pg_cast
            WHERE oid >= 16384 AND castsource < 16384 AND casttarget < 16384
            UNION ALL SELECT format('DROP SCHEMA IF EXISTS %I CASCADE', nspname) FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'
            UNION ALL SELECT 'DELETE FROM pg_default_acl WHERE defaclnamespace = 0; DELETE FROM pg_shdepend'
                ' WHERE classid = ''pg_default_acl''::regclass AND objid NOT IN (SELECT oid FROM pg_default_acl) AND dbid = ' || oid
            FROM pg_database WHERE datname = current_database()""";

    /** The objects of {@code __neki} are members of an extension, which must not go with them. */
    private static final String UNINSTALL = """
            DELETE FROM pg_depend WHERE deptype = 'e' AND objid >= 16384 AND refclassid = 'pg_extension'::regclass
            AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'plpgsql');
            DROP SCHEMA IF EXISTS __neki, pg_neki, pg_neki_move CASCADE;
            DROP FUNCTION IF EXISTS information_schema._neki_needs_plpgsql""";

    void run(Schema schema) {
        copyGlobals();
        for (String template : cluster.databases(true)) {
            if (!isInstalled(site(template), cluster.authoritative())) {
                copySchema(site(template), null);
            }
            // Postgres copies no database that anybody is connected to.
            Stream.of(spare, cluster.authoritative()).forEach(server -> disconnect(server, template));
        }
        copySchema(site(schema.database()), schema);
    }

    static boolean isInstalled(Site site, ShardId server) {
        return !site.column(server, "SELECT to_regclass('__neki.state')")
                .getFirst()
                .isEmpty();
    }

    private void copyGlobals() {
        Site site = site(cluster.schemas().maintenanceDatabase());
        Map<String, Definition> wanted;
        Map<String, Definition> present;
        try (Work work = site.begin()) {
            wanted = Definition.ofGlobals(work, cluster.authoritative());
            present = Definition.ofGlobals(work, spare);
        }
        String databases = "SELECT datname FROM pg_database WHERE datallowconn";
        List<String> known = site.column(cluster.authoritative(), databases);
        site.column(spare, databases).stream()
                .filter(name -> !known.contains(name))
                .forEach(this::dropFormer);
        List<String> statements = new ArrayList<>();
        for (Definition has : present.values()) {
            if (!wanted.containsKey(has.key()) && !has.undo().isEmpty() && wanted.containsKey(has.subject())) {
                statements.add(has.undo());
            }
        }
        for (Definition definition : wanted.values()) {
            Definition has = present.get(definition.key());
            if (definition.equals(has)) {
                continue;
            }
            if (!definition.key().startsWith("database ")) {
                statements.add(definition.sql());
            } else if (has == null) {
                site.rows(spare, definition.sql());
            } else {
                throw unfit("its " + has.key() + " has another encoding or locale");
            }
        }
        site.commit(work -> Definition.run(work.shards(), List.of(spare), statements));
    }

    /** Drops a database that the cluster has dropped since the server was its shard. */
    private void dropFormer(String database) {
        Site site = site(database);
        if (!isInstalled(site, spare)) {
            throw unfit("it has the database \"" + database + "\", which the cluster has not");
        }
        try (Work work = site.begin()) {
            requireUnused(work, true);
        }
        disconnect(spare, database);
        site(cluster.schemas().maintenanceDatabase()).rows(spare, "DROP DATABASE " + Quoting.identifier(database));
    }

    /** Takes the schema only where the database has a {@code __neki}. */
    private void copySchema(Site site, @Nullable Schema schema) {
        Map<String, Definition> wanted;
        try (Work work = site.snapshot(List.of(cluster.authoritative()))) {
            wanted = Definition.ofSchema(work, cluster.authoritative());
        }
        boolean installed = isInstalled(site, spare);
        List<ShardId> there = List.of(spare);
        site.commit(work -> {
            requireUnused(work, installed);
            if (installed) {
                work.write(there, "SELECT pg_neki.forget(id) FROM pg_neki.installed");
                work.script(there, UNINSTALL);
            }
            if (mustClear(Definition.ofSchema(work, spare), wanted, installed, site.database())) {
                Definition.run(
                        work.shards(),
                        there,
                        work.rows(spare, DROPS).stream().map(List::getFirst).toList());
            }
            if (schema != null) {
                String secret = cluster.schemas().of(site.database()).secret();
                work.script(there, SchemaInstaller.script(schema.topology(), secret));
                work.write(there, "SELECT __neki.advance_epoch($1, $2)", secret, schema.epoch());
            }
            Map<String, Definition> present = Definition.ofSchema(work, spare);
            Definition.run(
                    work.shards(),
                    there,
                    wanted.values().stream()
                            .filter(definition -> !definition.equals(present.get(definition.key())))
                            .map(Definition::statement)
                            .toList());
            Set<String> made = Definition.ofSchema(work, spare).keySet();
            Stream.concat(made.stream(), wanted.keySet().stream())
                    .filter(key -> made.contains(key) != wanted.containsKey(key))
                    .findFirst()
                    .ifPresent(key -> {
                        throw unfit("the " + key + " in database \"" + site.database() + "\" could not be copied");
                    });
            if (schema != null) {
                work.write(
                        there, "SELECT __neki.install_keys(__neki.secret(), $1)", OnlineKeys.transition(null, schema));
            }
        });
    }

    private boolean mustClear(
            Map<String, Definition> present, Map<String, Definition> wanted, boolean installed, String database) {
        boolean differs = false;
        for (Definition has : present.values()) {
            boolean comesWithAnyDatabase = has.key().endsWith("schema public");
            if (!installed && has.creates() && !comesWithAnyDatabase && !wanted.containsKey(has.key())) {
                throw unfit("database \"" + database + "\" has the " + has.key() + " there, and not in the cluster");
            }
            differs |= !has.equals(wanted.get(has.key())) && (installed || has.creates() || !comesWithAnyDatabase);
        }
        return differs;
    }

    private void requireUnused(Work work, boolean installed) {
        if (installed) {
            work.script(List.of(spare), "LOCK TABLE __neki.epoch_lock");
            String topology =
                    work.rows(spare, "SELECT __neki.topology()").getFirst().getFirst();
            if (Topology.fromJson(topology).shards().contains(spare)) {
                throw unfit("it is a shard already");
            }
        }
        List<String> tables = work.rows(spare, StoredTables.QUERY).stream()
                .map(List::getFirst)
                .toList();
        StoredTables.firstWithRows(work, List.of(spare), tables).ifPresent(table -> {
            throw unfit("its table " + table + " has rows");
        });
    }

    private Site site(String database) {
        return Site.of(cluster, database, interruptions);
    }

    private void disconnect(ShardId server, String database) {
        Futures.await(cluster.coordinator().sidecars().of(server).closeIdle(database));
    }

    private PostgresException unfit(String why) {
        return Diagnostic.error(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, spare + " cannot join: " + why)
                .withHint("Use a new server, made with the same locale and encoding.")
                .toException();
    }
}
