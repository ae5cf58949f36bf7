package dev.neki.server.workflows.reshard.schema;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.schema.SchemaInstaller;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.reshard.access.StoredTables;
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
public record SpareProvisioning(Cluster cluster, Interruptions interruptions, ShardId spare) {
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

    /** Leaves out what the router adds to a table, or rewrites in it. */
    private static final String EXTENSION_TABLES = """
            SELECT relation, object, __neki.printed_as_written(definition) FROM pg_neki.describe_schema()
            WHERE object !~ '^trigger __neki_' AND relation IN (
                SELECT nspname || '.' || relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                JOIN pg_depend ON (classid, objid) = (c.tableoid, c.oid) WHERE deptype = 'e' AND relkind IN ('r', 'p'))""";

    public void run(Schema schema) {
        copyGlobals();
        for (String template : cluster.databases(true)) {
            if (!isInstalled(connect(template), cluster.authoritative())) {
                copySchema(connect(template), null);
            }
            // Postgres copies no database that anybody is connected to.
            Stream.of(spare, cluster.authoritative()).forEach(server -> disconnect(server, template));
        }
        copySchema(connect(schema.database()), schema);
        cluster.coordinator().keys().forget(schema.database());
    }

    public static boolean isInstalled(AdminDatabase admin, ShardId server) {
        return !admin.column(server, "SELECT to_regclass('__neki.state')")
                .getFirst()
                .isEmpty();
    }

    private void copyGlobals() {
        AdminDatabase admin = connect(cluster.schemas().maintenanceDatabase());
        Map<String, ObjectDefinition> wanted;
        Map<String, ObjectDefinition> present;
        try (AdminTransaction transaction = admin.begin()) {
            wanted = ObjectDefinition.ofGlobals(transaction, cluster.authoritative());
            present = ObjectDefinition.ofGlobals(transaction, spare);
        }
        String databases = "SELECT datname FROM pg_database WHERE datallowconn";
        List<String> known = admin.column(cluster.authoritative(), databases);
        admin.column(spare, databases).stream()
                .filter(name -> !known.contains(name))
                .forEach(this::dropFormer);
        List<String> statements = new ArrayList<>();
        for (ObjectDefinition has : present.values()) {
            if (!wanted.containsKey(has.key()) && !has.undo().isEmpty() && wanted.containsKey(has.subject())) {
                statements.add(has.undo());
            }
        }
        for (ObjectDefinition definition : wanted.values()) {
            ObjectDefinition has = present.get(definition.key());
            if (definition.equals(has)) {
                continue;
            }
            if (!definition.key().startsWith("database ")) {
                statements.add(definition.sql());
            } else if (has == null) {
                admin.rows(spare, definition.sql());
            } else {
                throw cannotJoin("its " + has.key() + " has another encoding or locale");
            }
        }
        admin.commit(transaction -> ObjectDefinition.run(transaction.shards(), List.of(spare), statements));
    }

    /** Drops a database that the cluster has dropped since the server was its shard. */
    private void dropFormer(String database) {
        AdminDatabase admin = connect(database);
        if (!isInstalled(admin, spare)) {
            throw cannotJoin("it has the database \"" + database + "\", which the cluster has not");
        }
        try (AdminTransaction transaction = admin.begin()) {
            requireUnused(transaction, true);
        }
        disconnect(spare, database);
        connect(cluster.schemas().maintenanceDatabase()).rows(spare, "DROP DATABASE " + Quoting.identifier(database));
    }

    /** Copies one database's schema. {@code schema} is null for a template in which {@code __neki} is not installed. */
    private void copySchema(AdminDatabase admin, @Nullable Schema schema) {
        Map<String, ObjectDefinition> wanted;
        try (AdminTransaction transaction = admin.snapshot(List.of(cluster.authoritative()))) {
            wanted = ObjectDefinition.ofSchema(transaction, cluster.authoritative());
        }
        boolean installed = isInstalled(admin, spare);
        List<ShardId> there = List.of(spare);
        admin.commit(transaction -> {
            requireUnused(transaction, installed);
            if (installed) {
                transaction.script(there, SchemaInstaller.removal());
            }
            if (mustClear(ObjectDefinition.ofSchema(transaction, spare), wanted, installed, admin.database())) {
                ObjectDefinition.run(
                        transaction.shards(),
                        there,
                        transaction.rows(spare, DROPS).stream()
                                .map(List::getFirst)
                                .toList());
            }
            if (schema != null) {
                transaction.script(there, SchemaInstaller.script(schema.topology()));
                transaction.write(there, "SELECT pg_neki.start_epoch($1)", schema.epoch());
            }
            Map<String, ObjectDefinition> present = ObjectDefinition.ofSchema(transaction, spare);
            ObjectDefinition.run(
                    transaction.shards(),
                    there,
                    wanted.values().stream()
                            .filter(definition -> !definition.equals(present.get(definition.key())))
                            .map(ObjectDefinition::statement)
                            .toList());
            Set<String> made = ObjectDefinition.ofSchema(transaction, spare).keySet();
            Stream.concat(made.stream(), wanted.keySet().stream())
                    .filter(key -> made.contains(key) != wanted.containsKey(key))
                    .findFirst()
                    .ifPresent(key -> {
                        throw cannotJoin(
                                "the " + key + " in database \"" + admin.database() + "\" could not be copied");
                    });
            if (schema != null) {
                transaction.write(there, "SELECT pg_neki.run_script($1)", OnlineKeys.transition(null, schema));
                requireSameExtensionTables(transaction);
            }
        });
    }

    /** Of what users have changed on an extension's tables, only privileges and row security are copied. */
    private void requireSameExtensionTables(AdminTransaction transaction) {
        Set<List<String>> has = Set.copyOf(transaction.rows(spare, EXTENSION_TABLES));
        transaction.rows(cluster.authoritative(), EXTENSION_TABLES).stream()
                .filter(part -> !has.contains(part))
                .findFirst()
                .ifPresent(part -> {
                    throw Diagnostic.error(
                                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                                    "%s cannot join: the %s of the extension's table %s is not as the extension makes it"
                                            .formatted(spare, part.get(1), part.getFirst()))
                            .withHint("Undo that change, and make it again when the server has joined.")
                            .toException();
                });
    }

    private boolean mustClear(
            Map<String, ObjectDefinition> present,
            Map<String, ObjectDefinition> wanted,
            boolean installed,
            String database) {
        boolean differs = false;
        for (ObjectDefinition has : present.values()) {
            boolean comesWithAnyDatabase = has.key().endsWith("schema public");
            if (!installed && has.creates() && !comesWithAnyDatabase && !wanted.containsKey(has.key())) {
                throw cannotJoin(
                        "database \"" + database + "\" has the " + has.key() + " there, and not in the cluster");
            }
            differs |= !has.equals(wanted.get(has.key())) && (installed || has.creates() || !comesWithAnyDatabase);
        }
        return differs;
    }

    private void requireUnused(AdminTransaction transaction, boolean installed) {
        if (installed) {
            transaction.script(List.of(spare), "LOCK TABLE __neki.epoch_lock");
            String topology = transaction
                    .rows(spare, "SELECT __neki.topology()")
                    .getFirst()
                    .getFirst();
            if (Topology.fromJson(topology).shards().contains(spare)) {
                throw cannotJoin("it is a shard already");
            }
        }
        List<String> tables = StoredTables.ofUsers(transaction, spare);
        StoredTables.firstWithRows(transaction, List.of(spare), tables).ifPresent(table -> {
            throw cannotJoin("its table " + table + " has rows");
        });
    }

    private AdminDatabase connect(String database) {
        return AdminDatabase.of(cluster, database, interruptions);
    }

    private void disconnect(ShardId server, String database) {
        Futures.await(cluster.coordinator().sidecars().of(server).closeIdle(database));
    }

    private PostgresException cannotJoin(String why) {
        return Diagnostic.error(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, spare + " cannot join: " + why)
                .withHint("Use a new server, made with the same locale and encoding.")
                .toException();
    }
}
