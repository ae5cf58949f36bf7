package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;

import dev.neki.server.engine.catalog.RecurringStatement;
import dev.neki.server.engine.catalog.SqlRunner;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The few values that tell whether what a connection sees of the schema has changed.
 *
 * @param topology as JSON
 * @param inSnapshot whether the snapshot shows the latest epoch, by whose names Postgres prints definitions
 * @param ownWrites see {@link #OWN_WRITES}
 */
record SchemaVersion(
        long epoch,
        String topology,
        long moves,
        boolean inSnapshot,
        @Nullable String ownWrites) {
    /**
     * A subquery whose value changes whenever the transaction writes to a system catalog, but not when it rolls back to
     * a savepoint. It is null if the transaction has written nothing, or if Postgres keeps no counts. The limit, which
     * is far above the number of Postgres's own relations, has them read by index whatever the statistics say.
     */
    static final String OWN_WRITES = """
            (SELECT pg_catalog.concat_ws(' ', pg_catalog.pg_current_xact_id_if_assigned(),
                pg_catalog.sum(pg_catalog.pg_stat_get_xact_tuples_inserted(oid)),
                pg_catalog.sum(pg_catalog.pg_stat_get_xact_tuples_updated(oid)),
                pg_catalog.sum(pg_catalog.pg_stat_get_xact_tuples_deleted(oid)))
            FROM (SELECT oid, relkind FROM pg_catalog.pg_class WHERE oid OPERATOR(pg_catalog.<) '12000' ORDER BY oid LIMIT 1000) own
             WHERE relkind OPERATOR(pg_catalog.=) 'r'
            HAVING pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL
                AND pg_catalog.current_setting('track_counts') OPERATOR(pg_catalog.=) 'on')""";

    private static final RecurringStatement QUERY = RecurringStatement.of("""
            SELECT epoch, __neki.topology(), __neki.moves(),
                pg_catalog.strpos(prosrc, pg_catalog.quote_literal(epoch)) OPERATOR(pg_catalog.>) 0, %s
            FROM __neki.epoch() epoch, pg_catalog.pg_proc
            WHERE oid OPERATOR(pg_catalog.=) '__neki.epoch'::pg_catalog.regproc::pg_catalog.oid""".formatted(OWN_WRITES));

    static SchemaVersion read(SqlRunner connection) {
        List<@Nullable String> row = connection.rows(List.of(QUERY)).getFirst();
        return new SchemaVersion(
                Long.parseLong(requireNonNull(row.get(0))),
                requireNonNull(row.get(1)),
                Long.parseLong(requireNonNull(row.get(2))),
                "t".equals(row.get(3)),
                row.get(4));
    }
}
