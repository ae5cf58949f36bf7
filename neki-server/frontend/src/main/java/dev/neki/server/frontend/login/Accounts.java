package dev.neki.server.frontend.login;

import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.scram.ScramVerifier;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Looks up roles on the authoritative shard, or on another while that is down. Nothing is cached, so a change holds from the next login on. */
public final class Accounts {
    /**
     * Gives a row for each role that the client's is a member of, and one row if there is no such role. The fifth
     * column is unknown to clients and the same for all routers, which makes the salts of unknown roles look real. Anybody can get
     * such a salt and test guesses against it, so it comes from the control file's random nonce, as in Postgres, and not from a password.
     */
    private static final String LOOKUP = """
            WITH RECURSIVE membership(oid) AS (
              SELECT oid FROM pg_catalog.pg_authid WHERE rolname = $1::pg_catalog.name
              UNION
              SELECT m.roleid FROM pg_catalog.pg_auth_members m JOIN membership ON m.member = membership.oid)
            SELECT
              CASE WHEN r.rolvaliduntil IS NULL OR r.rolvaliduntil >= pg_catalog.now() THEN r.rolpassword END,
              CASE WHEN r.rolcanlogin IS NOT TRUE THEN 'NO_LOGIN'
                   WHEN d.oid IS NULL THEN 'NO_DATABASE'
                   WHEN d.datconnlimit = -2 THEN 'INVALID_DATABASE'
                   WHEN NOT d.datallowconn THEN 'CLOSED_DATABASE'
                   WHEN NOT pg_catalog.has_database_privilege(r.oid, d.oid, 'CONNECT') THEN 'NO_CONNECT'
                   ELSE 'WELCOME' END,
              coalesce(CASE WHEN NOT r.rolsuper THEN r.rolconnlimit END, -1),
              coalesce(CASE WHEN NOT r.rolsuper THEN d.datconnlimit END, -1),
              pg_catalog.sha256('mock salts' || nonce),
                r.oid,
              granted.rolname
            FROM pg_catalog.pg_read_binary_file('global/pg_control', 260, 24) nonce
            LEFT JOIN pg_catalog.pg_authid r ON r.rolname = $1::pg_catalog.name
            LEFT JOIN pg_catalog.pg_database d ON d.datname = $2::pg_catalog.name
            LEFT JOIN (membership JOIN pg_catalog.pg_authid granted USING (oid)) ON true
            """;

    /** A change of roles or privileges holds an exclusive lock until its commit has reached the shard. */
    private static final String SETTLED_EPOCH = """
            SELECT __neki.epoch() WHERE NOT EXISTS (
              SELECT FROM pg_catalog.pg_locks WHERE pid IS NULL AND locktype = 'relation' AND mode = 'ExclusiveLock')""";

    private final Coordinator coordinator;
    private final InternalSql sql;
    private final Schemas schemas;
    private volatile @Nullable String mockSecret;

    public Accounts(Coordinator coordinator, InternalSql sql, Schemas schemas) {
        this.coordinator = coordinator;
        this.sql = sql;
        this.schemas = schemas;
    }

    /** Blocks. */
    Account lookUp(String role, String database) {
        Schema schema = schemas.cached(database);
        ShardId authoritative = coordinator.authoritative();
        return schema == null
                ? lookUp(authoritative, role, database)
                : coordinator.onServing(
                        schema.topology().shards(),
                        shard -> lookUp(
                                shard.equals(authoritative) || isCurrent(shard, schema) ? shard : authoritative,
                                role,
                                database));
    }

    /** Whether a shard still belongs to the cluster, and has every change that the authoritative one has committed. */
    private boolean isCurrent(ShardId shard, Schema schema) {
        return sql.script(shard, schema.database(), SETTLED_EPOCH)
                .text()
                .equals(List.of(List.of(Long.toString(schema.epoch()))));
    }

    /** Reads the catalogs that all databases of a server share, through one database that always exists. */
    private Account lookUp(ShardId shard, String role, String database) {
        List<List<@Nullable String>> rows = sql.query(
                        shard, schemas.maintenanceDatabase(), LOOKUP, Bindings.ofText(role, database))
                .text();
        List<@Nullable String> row = rows.getFirst();
        Set<String> memberOf =
                rows.stream().map(List::getLast).filter(Objects::nonNull).collect(Collectors.toUnmodifiableSet());
        // Salts that changed with the shard would show which roles do not exist.
        String secret = mockSecret;
        if (secret == null || shard.equals(coordinator.authoritative())) {
            secret = Objects.requireNonNull(row.get(4));
            mockSecret = secret;
        }
        ScramVerifier mock = ScramVerifier.mock(role, Bytes.utf8(secret));
        return new Account(
                role,
                shard.equals(coordinator.authoritative()) ? String.valueOf(row.get(5)) : row.get(5) + " on " + shard,
                database,
                ScramVerifier.parse(Objects.requireNonNullElse(row.get(0), "")).orElse(mock),
                memberOf,
                Account.Admission.valueOf(Objects.requireNonNull(row.get(1))),
                Integer.parseInt(Objects.requireNonNull(row.get(2))),
                Integer.parseInt(Objects.requireNonNull(row.get(3))));
    }
}
