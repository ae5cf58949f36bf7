package dev.neki.server.workflows.reshard.importing;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.schema.ObjectDefinition;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/** Refuses to import from a database whose rows would mean something else in the cluster. */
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

    private SourceChecks() {}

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
            throw PostgresException.unsupported(
                    "the source has " + theirs + ", but database \"" + database + "\" has " + own,
                    "Import into a database like the source: "
                            + requireNonNull(fitting).sql() + ".");
        }
    }

    static void requireSameExtensionVersions(AdminTransaction source, AdminTransaction cluster, ShardId authoritative) {
        requireSame(
                source.rows(SourceServer.ID, EXTENSIONS),
                cluster.rows(authoritative, EXTENSIONS),
                (extension, versions) -> PostgresException.unsupported(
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
                (table, versions) -> PostgresException.unsupported(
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
