package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a database up to date whose shards have an earlier format, or have lost {@code pg_neki} to pg_upgrade.
 *
 * <ol>
 *   <li>Each shard runs the installer's scripts again, and notes that it needs repair. The authoritative shard goes first,
 *       so from then on routers of the earlier format refuse the database.
 *   <li>The catalog is read, each shard runs the {@link #REPAIRS}, and it clears the note. The authoritative shard goes
 *       last, so no router serves the database until all are done.
 * </ol>
 *
 * Each step is one transaction on one shard, which first checks that it is still due. So the upgrade may be killed at any
 * point, and any number of routers may run it at once.
 */
final class SchemaUpgrade {
    private static final Logger LOG = LoggerFactory.getLogger(SchemaUpgrade.class);

    /**
     * Each returns statements for one shard, which end with a semicolon and run as a superuser. They must bear repeating:
     * they run again after every pg_upgrade, and the schema may show what an earlier run has done.
     */
    private static final List<BiFunction<Schema, ShardId, String>> REPAIRS = List.of(
            (schema, shard) -> OnlineKeys.renewal(schema),
            (schema, shard) -> new StoredCodeWrappers(schema).script(),
            (schema, shard) -> new PlacementGuards(schema).script(shard),
            (schema, shard) -> SchemaInstaller.read("clock-from-format-1.sql"),
            (schema, shard) -> HiddenRowGuards.of(schema).script(shard));

    private static final String IS_OLD =
            "format < %d OR to_regnamespace('pg_neki') IS NULL".formatted(SchemaInstaller.FORMAT);

    /** Format 1 has no column for the note. */
    private static final String NEEDS_REPAIR = "(to_jsonb(state) -> 'needs_repair')::boolean";

    /**
     * A transaction in doubt keeps its locks until recovery ends it, and recovery may need a lock that the upgrade has. So
     * the upgrade lets go of its own every second.
     */
    private static final String LOCK = """
            SET LOCAL lock_timeout = '1s';
            LOCK TABLE __neki.epoch_lock IN EXCLUSIVE MODE;
            """;

    private static final int ATTEMPTS = 60;

    private final InternalSql sql;
    private final ShardId authoritative;
    private final String maintenanceDatabase;
    private final ShardCatalogs catalogs;

    SchemaUpgrade(InternalSql sql, ShardId authoritative, String maintenanceDatabase, ShardCatalogs catalogs) {
        this.sql = sql;
        this.authoritative = authoritative;
        this.maintenanceDatabase = maintenanceDatabase;
        this.catalogs = catalogs;
    }

    /** Upgrades a database that has been installed, if that is due. It then needs all of the database's shards. */
    void run(String database) {
        boolean due = isDue(authoritative, database);
        Topology topology = Topology.fromJson(
                sql.script(authoritative, database, "SELECT __neki.topology()").value());
        List<ShardId> shards = SchemaInstaller.authoritativeLast(topology);
        if (!due && shards.stream().noneMatch(shard -> !shard.equals(authoritative) && isKnownDue(shard, database))) {
            return;
        }
        LOG.info("upgrading the schema __neki of database {}", database);
        String reinstall = "IF (SELECT format FROM __neki.state) = 1 THEN %s END IF; %s"
                .formatted(
                        execute(SchemaInstaller.read("from-format-1.sql")),
                        execute(SchemaInstaller.objects() + "UPDATE __neki.state SET needs_repair = true, format = "
                                + SchemaInstaller.FORMAT));
        shards.reversed().forEach(shard -> step(shard, database, IS_OLD, reinstall));
        if (database.equals(maintenanceDatabase)) {
            upgradeOtherDatabases();
        }
        SqlRunner connection = text -> sql.script(authoritative, database, text).text();
        SchemaReader reader = new SchemaReader(database, catalogs);
        Schema schema =
                reader.schemaOf(reader.read(catalogs.builtIns(connection), connection, false, null, null), false);
        ExtensionTableRepair extensionTables = new ExtensionTableRepair(sql, schema);
        for (ShardId shard : shards) {
            String repairs = extensionTables.statements(shard)
                    + REPAIRS.stream()
                            .map(repair -> repair.apply(extensionTables.repaired(), shard))
                            .collect(Collectors.joining("\n"));
            step(shard, database, NEEDS_REPAIR, execute(repairs + "UPDATE __neki.state SET needs_repair = false"));
        }
    }

    /** Upgrades those too that no client may use for a long time. One that fails is tried again when it is first used. */
    private void upgradeOtherDatabases() {
        String query =
                "SELECT datname FROM pg_database WHERE datallowconn AND datname <> current_database() ORDER BY 1";
        for (List<@Nullable String> row :
                sql.script(authoritative, maintenanceDatabase, query).text()) {
            String database = requireNonNull(row.getFirst());
            try {
                if (SchemaInstaller.isInstalled(sql, authoritative, database)) {
                    run(database);
                }
            } catch (PostgresException failure) {
                LOG.warn("cannot yet upgrade database {}: {}", database, failure.getMessage());
            }
        }
    }

    private boolean isDue(ShardId shard, String database) {
        String query = "SELECT format, %s OR %s FROM __neki.state".formatted(IS_OLD, NEEDS_REPAIR);
        List<@Nullable String> state = sql.script(shard, database, query).text().getFirst();
        if (Integer.parseInt(requireNonNull(state.getFirst())) > SchemaInstaller.FORMAT) {
            throw new PostgresException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "the schema __neki of database \"%s\" on %s has format %s, and this release reads format %d"
                            .formatted(database, shard, state.getFirst(), SchemaInstaller.FORMAT));
        }
        return "t".equals(state.getLast());
    }

    /** A shard that is down must not keep a database from opening that needs no upgrade. */
    private boolean isKnownDue(ShardId shard, String database) {
        try {
            return sql.isServing(shard) && isDue(shard, database);
        } catch (PostgresException unreachable) {
            LOG.debug("cannot read the format of {} on {}: {}", database, shard, unreachable.getMessage());
            return false;
        }
    }

    /** Runs statements of PL/pgSQL in one transaction, if the row of {@code __neki.state} meets a condition. */
    private void step(ShardId shard, String database, String condition, String statements) {
        String block = "BEGIN IF (SELECT %s FROM __neki.state) THEN %s END IF; END".formatted(condition, statements);
        for (int attempt = 1; ; attempt++) {
            try {
                sql.script(shard, database, SchemaInstaller.SETTINGS + LOCK + "DO " + Quoting.string(block));
                return;
            } catch (PostgresException failure) {
                boolean blocked = List.of(SqlState.LOCK_NOT_AVAILABLE, SqlState.DEADLOCK_DETECTED)
                        .contains(failure.sqlState());
                if (!blocked || attempt == ATTEMPTS) {
                    throw new PostgresException(
                            failure.sqlState(),
                            "cannot upgrade database \"%s\" on %s: %s"
                                    .formatted(database, shard, failure.getMessage()));
                }
            }
        }
    }

    private static String execute(String script) {
        return "EXECUTE " + Quoting.string(script) + ";";
    }
}
