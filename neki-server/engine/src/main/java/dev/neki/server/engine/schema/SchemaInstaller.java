package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.engine.execution.SqlFiles;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.security.SecureRandom;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Creates the schema {@code __neki} in a database. The authoritative shard gets it last, and so vouches for all. */
public final class SchemaInstaller {
    private static final int FORMAT = 1;
    private static final List<String> SCRIPTS = List.of(
            "core.sql",
            "reads.sql",
            "ddl.sql",
            "writes.sql",
            "keys.sql",
            "admin.sql",
            "servers.sql",
            "verify.sql",
            "activity.sql",
            "foreign.sql",
            "reshard.sql",
            "guards.sql");
    private static final List<String> RACE_LOST = List.of("42P06", SqlState.UNIQUE_VIOLATION);

    private final InternalSql sql;

    SchemaInstaller(InternalSql sql) {
        this.sql = sql;
    }

    /** Installs what is missing, and returns the database's secret. */
    String install(String database, Topology published, String maintenanceDatabase) {
        ShardId authoritative = published.authoritativeShard();
        String secret = secret(authoritative, database);
        if (secret != null) {
            renewIfUnreadable(database, authoritative, secret);
            adopt(database, authoritative, secret);
            return secret;
        }
        Topology topology = withCommittedShards(published, maintenanceDatabase);
        byte[] random = new byte[32];
        new SecureRandom().nextBytes(random);
        // Routers that install at the same time go in the same order, so all take the secret of the first shard.
        secret = HexFormat.of().formatHex(random);
        for (ShardId shard : topology.shards()) {
            if (!shard.equals(authoritative)) {
                secret = install(shard, database, topology, secret);
            }
        }
        return install(authoritative, database, topology, secret);
    }

    /** A control file that was rebuilt gives another mask. What it uncovers is as random as the old secret, and takes its place. */
    private void renewIfUnreadable(String database, ShardId authoritative, String secret) {
        String isReadable = "SELECT secret_hash = sha256(convert_to(__neki.secret(), 'UTF8')) FROM __neki.state";
        if (sql.script(authoritative, database, isReadable).value().equals("f")) {
            String renew =
                    "UPDATE __neki.state SET masked_secret = __neki.mask($1), secret_hash = sha256(convert_to($1, 'UTF8'))";
            Topology.fromJson(sql.script(authoritative, database, "SELECT __neki.topology()")
                            .value())
                    .shards()
                    .stream()
                    .sorted(Comparator.comparing(authoritative::equals))
                    .forEach(shard -> sql.query(shard, database, renew, Bindings.ofText(secret)));
        }
    }

    /** The store is behind if shards have joined or left while it was down. */
    private Topology withCommittedShards(Topology published, String maintenanceDatabase) {
        ShardId authoritative = published.authoritativeShard();
        if (secret(authoritative, maintenanceDatabase) == null) {
            return published;
        }
        Topology committed =
                Topology.fromJson(sql.script(authoritative, maintenanceDatabase, "SELECT __neki.topology()")
                        .value());
        return committed.shards().equals(published.shards()) ? published : published.withRangesOf(committed);
    }

    /** Gives a database that was copied or renamed the placement that its tables had under the old name. */
    private void adopt(String database, ShardId authoritative, String secret) {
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
                + " WHERE database <> current_database() RETURNING __neki.advance_epoch($2, $3)";
        Bindings bindings = Bindings.ofText(inherited.toJson(), secret, state.get(2));
        inherited.shards().stream()
                .sorted(Comparator.comparing(authoritative::equals))
                .forEach(shard -> sql.query(shard, database, update, bindings));
    }

    private String install(ShardId shard, String database, Topology topology, String secret) {
        try {
            sql.script(shard, database, script(topology, secret));
            return secret;
        } catch (PostgresException failure) {
            String existing = RACE_LOST.contains(failure.sqlState()) ? secret(shard, database) : null;
            if (existing == null) {
                throw failure;
            }
            return existing;
        }
    }

    /** Returns the statements that install it on one shard. */
    public static String script(Topology topology, String secret) {
        String scripts =
                SCRIPTS.stream().map(SchemaInstaller::read).collect(Collectors.joining("\n", "", read("undumped.sql")));
        return "%s INSERT INTO __neki.state VALUES (%d, __neki.mask(%3$s), sha256(convert_to(%3$s, 'UTF8')), current_database(), %4$s)"
                .formatted(scripts, FORMAT, Quoting.string(secret), Quoting.string(topology.toJson()));
    }

    private @Nullable String secret(ShardId shard, String database) {
        if (sql.script(shard, database, "SELECT pg_catalog.to_regclass('__neki.state') IS NULL")
                .value()
                .equals("t")) {
            return null;
        }
        List<@Nullable String> state = sql.script(shard, database, "SELECT format, __neki.secret() FROM __neki.state")
                .text()
                .getFirst();
        if (!Integer.toString(FORMAT).equals(state.get(0))) {
            throw new PostgresException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "the schema __neki of database \"%s\" on %s has format %s, and this release reads format %d"
                            .formatted(database, shard, state.get(0), FORMAT));
        }
        return state.get(1);
    }

    private static String read(String name) {
        return SqlFiles.read(SchemaInstaller.class, name);
    }
}
