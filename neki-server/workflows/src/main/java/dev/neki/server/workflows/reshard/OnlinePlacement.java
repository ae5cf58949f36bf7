package dev.neki.server.workflows.reshard;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.CodeChange;
import dev.neki.server.engine.activity.StatementCounters;
import dev.neki.server.engine.activity.StatementStatistics;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.topology.Placement;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Objects;

/** Decides whether a table is placed anew by a workflow, or in the caller's transaction with the table locked. */
record OnlinePlacement(Cluster cluster, StatementStatistics statistics) {
    /** An unsharded table of this size moves in a transaction about as fast as a workflow switches. */
    private static final long SMALL_TABLE_BYTES = 8 << 20;

    private static final String SIZE = """
            SELECT coalesce(sum(pg_table_size(oid)) FILTER (WHERE pg_relation_size(oid) > 0), 0), bool_or(relpersistence = 'u'),
                current_setting('wal_level')
            FROM pg_class WHERE oid = ANY ($1::regclass[])""";

    boolean isWorthAWorkflow(Relation table, Schema schema, Topology target) {
        Placement now = schema.placements().of(table).placement();
        List<String> tables =
                schema.catalog().withDescendants(table).stream().map(Names::sql).toList();
        List<List<String>> sizes =
                AdminDatabase.of(cluster, schema.database(), new Interruptions())
                        .each(now.shards(), SIZE, tables)
                        .values()
                        .stream()
                        .map(List::getFirst)
                        .toList();
        long bytes =
                sizes.stream().mapToLong(row -> Long.parseLong(row.getFirst())).sum();
        if (bytes == 0 || sizes.stream().anyMatch(row -> row.get(1).equals("t"))) {
            return false;
        }
        return now instanceof Placement.Sharded
                || bytes > SMALL_TABLE_BYTES
                || (sizes.stream().allMatch(row -> row.getLast().equals("logical"))
                        && isUsedByCalledCode(schema, target));
    }

    /**
     * A function that waits for the table's lock would go on with the old placement, so a transaction that holds that lock
     * cannot commit. A workflow waits for such calls before it takes the lock.
     */
    private boolean isUsedByCalledCode(Schema schema, Topology target) {
        CodeChange change = new CodeChange(schema.placements(), new Placements(schema.catalog(), target));
        return cluster.schemas().hasSeveralClients(schema.database())
                && change.outdatesAny()
                && statistics.all().stream()
                        .filter(counters -> counters.key().database().equals(schema.database())
                                && counters.totals().calls() > 0)
                        .map(StatementCounters::sample)
                        .filter(Objects::nonNull)
                        .anyMatch(sample -> callsOutdatedCode(sample.sql(), change));
    }

    private static boolean callsOutdatedCode(String sql, CodeChange change) {
        try {
            return Parser.parse(sql).stream().anyMatch(change::outdates);
        } catch (SqlSyntaxException unreadable) {
            return false;
        }
    }
}
