package dev.neki.server.workflows.reshard.rows;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.TableStatistics;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The transfers that one migration phase needs, for one version of the schema.
 *
 * @param after the same schema with the topology after the switch
 */
public record MovePlan(Schema schema, Schema after, List<Transfer> transfers) {
    /**
     * Plans the transfers of the rows and global index entries that the target topology places elsewhere. Only shards
     * that gain or lose keys take part.
     */
    public static MovePlan of(Schema schema, Topology target) {
        Schema after = new Schema(schema.database(), schema.epoch(), schema.moves(), schema.catalog(), target, 0, true);
        OnlineKeys.check(after);
        OnlineKeys.requireNoNewDeclaration(schema, after, false);
        Placements was = new Placements(schema.catalog(), schema.topology());
        List<Transfer> transfers = new ArrayList<>();
        for (Relation table : tables(schema)) {
            Placement from = was.of(table).placement();
            TablePlacement to = new Placements(schema.catalog(), target).of(table);
            List<ShardId> targets = changedShards(from, to.placement());
            List<ShardId> sources = sources(from, to.placement(), targets);
            if (!targets.isEmpty()) {
                transfers.add(rows(table, sources, targets, to, estimate(schema, table, from, sources)));
            }
        }
        for (GlobalIndex index : OnlineKeys.indexes(after).values()) {
            GlobalIndex earlier = OnlineKeys.indexes(schema).get(index.id());
            if (earlier == null) {
                Placement from = was.of(index.table()).placement();
                List<ShardId> sources = from instanceof Placement.Sharded
                        ? from.shards()
                        : List.of(from.shards().getFirst());
                transfers.add(newEntries(index, after, sources, estimate(schema, index.table(), from, sources)));
            } else if (!earlier.entries().equals(index.entries())) {
                transfers.add(entries(index, earlier.entries(), schema));
            }
        }
        transfers.removeIf(transfer -> transfer.targets().isEmpty());
        return new MovePlan(schema, after, transfers);
    }

    /** Returns the users' tables that store rows, which excludes partitioned parents, views and temporary tables. */
    public static List<Relation> tables(Schema schema) {
        return schema.catalog().userObjects().relations().stream()
                .filter(table -> table.kind() == Relation.Kind.TABLE
                        && !table.isTemporary()
                        && !table.schema().equals(Placements.INTERNAL_SCHEMA))
                .sorted(Comparator.comparing(Names::sql))
                .toList();
    }

    public static Transfer rows(
            Relation table, List<ShardId> sources, List<ShardId> targets, TablePlacement to, long rows) {
        List<String> columns = table.columns().stream()
                .filter(column -> !column.isGenerated())
                .map(Attribute::name)
                .toList();
        String name = "shadow_" + Integer.toUnsignedString(table.oid());
        return new Transfer(
                name,
                table,
                nameOf(table),
                columns,
                sources,
                nameOf(table),
                targets,
                new Transfer.Rows(to),
                rows,
                Transfer.Method.REWRITE);
    }

    public static Transfer newEntries(GlobalIndex index, Schema after, List<ShardId> sources, long rows) {
        Relation table = index.table();
        List<String> columns = index.watchedColumns().stream()
                .map(name -> table.column(name).orElseThrow())
                .flatMap(column -> column.isGenerated()
                        ? GlobalKeys.columnsIn(requireNonNull(column.defaultSql())).stream()
                        : Stream.of(column.name()))
                .distinct()
                .toList();
        return new Transfer(
                index.id(),
                table,
                nameOf(table),
                columns,
                sources,
                entryTable(index),
                index.entries().shards(),
                new Transfer.NewEntries(index, after),
                rows,
                Transfer.Method.REWRITE);
    }

    private static Transfer entries(GlobalIndex index, Placement.Sharded from, Schema schema) {
        List<String> columns = new ArrayList<>(List.of("hash", "owner"));
        for (int part = 1; index.rejectsConflicts() && part <= index.parts().size(); part++) {
            columns.add("k" + part);
        }
        List<ShardId> targets = changedShards(from, index.entries());
        List<ShardId> sources = sources(from, index.entries(), targets);
        return new Transfer(
                index.id(),
                index.table(),
                entryTable(index),
                columns,
                sources,
                entryTable(index),
                targets,
                new Transfer.Entries(index),
                estimate(schema, index.table(), from, sources),
                Transfer.Method.REWRITE);
    }

    public static QualifiedName entryTable(GlobalIndex index) {
        return QualifiedName.of("__neki", index.id());
    }

    private static QualifiedName nameOf(Relation table) {
        return QualifiedName.of(table.schema(), table.name());
    }

    private static List<ShardId> changedShards(Placement from, Placement to) {
        if (from instanceof Placement.Sharded was
                && to instanceof Placement.Sharded now
                && was.index().equals(now.index())) {
            List<ShardId> changed = was.map().shardsChangedIn(now.map());
            // A row without a key may be on any shard, so no shard's rows are known to stay.
            if (changed.isEmpty() || !was.columns().isEmpty()) {
                return changed;
            }
        }
        return union(from.shards(), to.shards()).stream()
                .filter(shard -> !(hasAllRows(from, shard) && hasAllRows(to, shard)))
                .toList();
    }

    private static boolean hasAllRows(Placement placement, ShardId shard) {
        return !(placement instanceof Placement.Sharded) && placement.shards().contains(shard);
    }

    /** Returns the shards to read. A reference table is read from one copy, and not at all if it only loses copies. */
    private static List<ShardId> sources(Placement from, Placement to, List<ShardId> targets) {
        if (to.shards().stream().noneMatch(targets::contains)) {
            return List.of();
        }
        return from instanceof Placement.Sharded
                ? from.shards().stream().filter(targets::contains).toList()
                : List.of(from.shards().getFirst());
    }

    private static long estimate(Schema schema, Relation table, Placement from, List<ShardId> sources) {
        double rows =
                schema.catalog().statistics(table).map(TableStatistics::rows).orElse(0.0);
        return (long) (rows
                * sources.size()
                / (from instanceof Placement.Sharded ? from.shards().size() : 1));
    }

    public static List<ShardId> union(List<ShardId> some, List<ShardId> others) {
        return Stream.concat(some.stream(), others.stream()).distinct().sorted().toList();
    }

    public Topology target() {
        return after.topology();
    }

    /** Returns the database's shards before and after the switch. */
    public List<ShardId> shards() {
        return union(schema.topology().shards(), target().shards());
    }

    public static List<ShardId> sourcesOf(Collection<Transfer> transfers) {
        return transfers.stream()
                .flatMap(transfer -> transfer.sources().stream())
                .distinct()
                .sorted()
                .toList();
    }
}
