package dev.neki.server.engine.admin;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.OwnersScan;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.ShardIndex;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The view {@code __neki.tables}. It counts the rows of each table that the client may read in full. */
final class TableReport {
    private TableReport() {}

    record Line(
            String schemaName,
            String tableName,
            String placement,
            @Nullable String shardIndex,
            @Nullable List<String> shardKey,
            List<String> shards,
            @Nullable Long rows,
            @Nullable Map<String, Long> rowsPerShard,
            List<String> globalIndexes,
            @Nullable String problem) {}

    static List<Line> rows(ExecutionContext context) {
        Catalog catalog = context.schema().catalog();
        Placements placements = new Placements(catalog, context.schema().topology());
        return catalog.userObjects().relations().stream()
                .filter(table -> table.isTable()
                        && !table.isTemporary()
                        && !table.schema().equals(Placements.INTERNAL_SCHEMA))
                .map(table -> line(context, table, placements.of(table)))
                .toList();
    }

    private static Line line(ExecutionContext context, Relation table, TablePlacement placed) {
        Map<String, Long> counts = context.schema().catalog().childrenHaveOwnersRights(table) && mayRead(context, table)
                ? count(context, table, placed.shards())
                : null;
        // A table whose group has one shard so far is reported with the key that it will spread by.
        Optional<ShardIndex> index = context.schema()
                .topology()
                .shardIndex(Names.declared(context.schema().catalog().root(table), context.schema()))
                .filter(declared -> !(placed.placement() instanceof Placement.Reference));
        Long rows = null;
        if (counts != null) {
            rows = placed.placement() instanceof Placement.Sharded
                    ? counts.values().stream().mapToLong(Long::longValue).sum()
                    : counts.values().iterator().next();
        }
        return new Line(
                table.schema(),
                table.name(),
                switch (placed.placement()) {
                    case Placement.Single single -> index.isPresent() ? "sharded" : "unsharded";
                    case Placement.Reference reference -> "reference";
                    case Placement.Sharded spread -> "sharded";
                },
                index.map(TableReport::type).orElse(null),
                index.map(ShardIndex::columns).orElse(null),
                placed.shards().stream().map(ShardId::name).toList(),
                rows,
                counts,
                new GlobalKeys(new Placements(
                                context.schema().catalog(), context.schema().topology()))
                        .indexesOf(table).stream().map(GlobalIndex::name).toList(),
                placed.problem());
    }

    private static boolean mayRead(ExecutionContext context, Relation table) {
        String sql = "SELECT pg_catalog.has_table_privilege($1::pg_catalog.oid, 'SELECT')"
                + " AND pg_catalog.has_schema_privilege($2, 'USAGE') AND NOT pg_catalog.row_security_active($1::pg_catalog.oid)";
        return AdminRunner.ask(context, sql, Integer.toUnsignedString(table.oid()), table.schema())
                .equals("t");
    }

    private static Map<String, Long> count(ExecutionContext context, Relation table, List<ShardId> shards) {
        List<ShardRows> streams =
                new OwnersScan(table, true, "count(*)", "count bigint").open(context, shards, List.of());
        Map<String, Long> counts = new TreeMap<>();
        streams.forEach(rows ->
                counts.put(rows.shard().name(), Long.parseLong(rows.collect().value())));
        return counts;
    }

    private static String type(ShardIndex index) {
        return switch (index) {
            case ShardIndex.Hash hash -> "xxhash";
            case ShardIndex.Modulo modulo -> "modulo";
            case ShardIndex.Range range -> "range";
            case ShardIndex.Random random -> "random";
        };
    }
}
