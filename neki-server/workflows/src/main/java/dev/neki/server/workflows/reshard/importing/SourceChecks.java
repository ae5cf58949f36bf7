package dev.neki.server.workflows.reshard.importing;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.QualifiedName;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Prerequisites;
import dev.neki.server.workflows.reshard.access.StoredTables;
import dev.neki.server.workflows.reshard.access.TableScan;
import dev.neki.server.workflows.reshard.rows.Checksums;
import dev.neki.server.workflows.reshard.schema.ObjectDefinition;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/** Refuses to import from a database whose rows cannot all be read, or would mean something else in the cluster. */
final class SourceChecks {
    private static final String LOCALE = """
            SELECT concat_ws(', ', 'encoding ' || pg_encoding_to_char(encoding), 'LC_COLLATE ' || datcollate, 'LC_CTYPE ' || datctype,
                CASE datlocprovider WHEN 'i' THEN 'ICU locale ' WHEN 'b' THEN 'builtin locale ' END
                    || coalesce(to_json(d) ->> 'datlocale', to_json(d) ->> 'daticulocale'),
                'ICU rules ' || (to_json(d) ->> 'daticurules'))
            FROM pg_database d WHERE datname = current_database()""";

    private static final String EXTENSIONS = "SELECT extname, extversion FROM pg_extension";

    /** Gives, for each table that is partitioned by ranges of text, the versions of the collations that order them. */
    private static final String RANGE_COLLATIONS = """
            SELECT partrelid::regclass, string_agg(coalesce(pg_collation_actual_version(used), 'none'), ', ' ORDER BY place)
            FROM pg_partitioned_table, unnest(partcollation::oid[]) WITH ORDINALITY AS c (used, place)
            WHERE partstrat = 'r' AND used <> 0 AND used <> 100 GROUP BY 1
            UNION ALL
            SELECT partrelid::regclass, coalesce(pg_database_collation_actual_version(d.oid), 'none')
            FROM pg_partitioned_table, pg_database d
            WHERE partstrat = 'r' AND 100 = ANY (partcollation::oid[]) AND datname = current_database()
            ORDER BY 1, 2""";

    /** Each row is a message and a hint. A superuser gets none. */
    private static final String MISSING_RIGHTS = """
            WITH relations AS (
                SELECT c.* FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                WHERE relkind IN ('r', 'p', 'S') AND nspname !~ '^(pg_|__neki$|information_schema$)'),
            owners (owner) AS (
                SELECT DISTINCT relowner::regrole FROM relations JOIN pg_roles r ON r.oid = relowner WHERE relkind = 'r' AND NOT rolsuper)
            SELECT format('role %I on the source %s', current_user, lack), format('There, use %s.', remedy) FROM (
                SELECT format('lacks the privilege %s on the database', privilege),
                    format('GRANT %s ON DATABASE %I TO %I', privilege, current_database(), current_user)
                FROM unnest(ARRAY['CREATE', 'TEMPORARY']) privilege WHERE NOT has_database_privilege(current_database(), privilege)
                UNION ALL SELECT format('may not use schema %s', relnamespace::regnamespace),
                    format('GRANT USAGE ON SCHEMA %s TO %I', relnamespace::regnamespace, current_user)
                FROM relations WHERE NOT has_schema_privilege(relnamespace, 'USAGE')
                UNION ALL SELECT format('does not own table %s', oid::regclass), format('GRANT %s TO %I', relowner::regrole, current_user)
                FROM relations r WHERE relkind <> 'S' AND NOT pg_has_role(relowner, 'USAGE')
                  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = r.oid AND deptype = 'e')
                UNION ALL SELECT format('cannot scan tables as their owner %s', owner), format('GRANT %s TO %I', owner, current_user)
                FROM owners WHERE NOT pg_has_role(owner, 'USAGE')
                  OR NOT pg_has_role(owner, CASE WHEN current_setting('server_version_num')::int < 160000 THEN 'MEMBER' ELSE 'SET' END)
                UNION ALL SELECT format('cannot give a temporary function to the tables'' owner %s', owner),
                    format('GRANT TEMPORARY ON DATABASE %I TO %s', current_database(), owner)
                FROM owners WHERE NOT has_database_privilege(owner, current_database(), 'TEMPORARY') AND NOT current_setting('is_superuser')::boolean
                UNION ALL SELECT format('may not read %s', oid::regclass), format('GRANT SELECT ON %s TO %I', oid::regclass, current_user)
                FROM relations WHERE NOT has_table_privilege(oid, 'SELECT')
                UNION ALL SELECT format('cannot see all rows of table %s', oid::regclass), format('ALTER ROLE %I BYPASSRLS', current_user)
                FROM relations WHERE row_security_active(oid)
            ) missing (lack, remedy)""";

    private SourceChecks() {}

    /** The role needs no more than to own the tables, to publish them and to replicate. Postgres itself checks the last. */
    static void requireRights(AdminTransaction source) {
        Prerequisites.requireNone(source.scripts(SourceServer.ID), MISSING_RIGHTS);
    }

    /** A table that the role cannot publish is not copied, which is right if it has only what its extension has put there. */
    static void requireSameRowsOutOfReach(AdminTransaction source, AdminTransaction cluster, ShardId authoritative) {
        for (StoredTables.Table table : StoredTables.list(source, SourceServer.ID)) {
            TableScan checksum =
                    new TableScan(QualifiedName.of(table.schema(), table.name()), Checksums.query("TABLE source"));
            if (table.isOutOfReach()
                    && !checksum.rows(source, List.of(SourceServer.ID))
                            .containsValue(checksum.rows(cluster, List.of(authoritative))
                                    .get(authoritative))) {
                throw Prerequisites.unmet(
                        "the extension's table " + table.sqlName()
                                + " has other rows on the source, where the role does not own it",
                        "Give it the same rows in the cluster first.");
            }
        }
    }

    /**
     * Another collation would order and match text differently, and leave rows in partitions where no query looks for
     * them. A database's locale cannot change, so the hint says how to make one that fits.
     */
    static void requireSameLocale(
            AdminTransaction source, AdminTransaction cluster, ShardId authoritative, String database) {
        String theirs = source.rows(SourceServer.ID, LOCALE).getFirst().getFirst();
        String own = cluster.rows(authoritative, LOCALE).getFirst().getFirst();
        if (!spelling(theirs).equals(spelling(own))) {
            ObjectDefinition fitting = ObjectDefinition.ofGlobalsAs(source, SourceServer.ID, "imported")
                    .get("database imported");
            throw Prerequisites.unmet(
                    "the source has " + theirs + ", but database \"" + database + "\" has " + own,
                    "Import into a database like the source: "
                            + requireNonNull(fitting).sql() + ".");
        }
    }

    static void requireSameExtensionVersions(AdminTransaction source, AdminTransaction cluster, ShardId authoritative) {
        requireSame(
                source.rows(SourceServer.ID, EXTENSIONS),
                cluster.rows(authoritative, EXTENSIONS),
                (extension, versions) -> Prerequisites.unmet(
                        "extension \"" + extension + "\" has " + versions,
                        "Use ALTER EXTENSION ... UPDATE on the older one, or drop it here and import the schema again."));
    }

    /**
     * Indexes are built anew, so another version of a collation is harmless to them. But each row goes to the partition
     * that it had, and a new order may want it in another.
     */
    static void requireSamePartitionOrder(AdminTransaction source, AdminTransaction cluster, ShardId authoritative) {
        requireSame(
                source.rows(SourceServer.ID, RANGE_COLLATIONS),
                cluster.rows(authoritative, RANGE_COLLATIONS),
                (table, versions) -> Prerequisites.unmet(
                        "the collation that partitions table " + table + " has " + versions,
                        "Use servers with the source's version of the library, or copy the database with"
                                + " pg_dump --load-via-partition-root."));
    }

    /** Compares rows of a name and a version, for the names that both sides have. */
    private static void requireSame(
            List<List<String>> source,
            List<List<String>> cluster,
            BiFunction<String, String, PostgresException> refusal) {
        Map<String, String> own = byName(cluster);
        byName(source).forEach((name, version) -> {
            if (!own.getOrDefault(name, version).equals(version)) {
                throw refusal.apply(
                        name, "version " + version + " on the source, and " + own.get(name) + " in the cluster");
            }
        });
    }

    private static Map<String, String> byName(List<List<String>> rows) {
        return rows.stream()
                .collect(Collectors.toMap(List::getFirst, List::getLast, (first, second) -> first + ", " + second));
    }

    /**
     * The C library takes {@code en_US.UTF-8} and {@code en_US.utf8} for one locale. Its {@code C.UTF-8} and the one that is
     * built into Postgres 17 and later both order by code point, and both follow Unicode in case.
     */
    private static String spelling(String locale) {
        return locale.replaceAll("(?i)\\.utf-?8", ".utf8")
                .replace(
                        "LC_COLLATE C.utf8, LC_CTYPE C.utf8, builtin locale C.utf8",
                        "LC_COLLATE C.utf8, LC_CTYPE C.utf8");
    }
}
