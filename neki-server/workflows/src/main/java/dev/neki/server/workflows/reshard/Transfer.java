package dev.neki.server.workflows.reshard;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.engine.execution.Schema;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.stream.Collectors;

/**
 * How one shadow is filled.
 *
 * @param name the shadow's, without its schema
 * @param base the user's table that all this is about
 * @param source the table that is read, without its children
 * @param columns those of its columns that are read, none of them generated
 * @param sources the servers that together have each of the rows once
 * @param table the table whose files the shadow replaces
 * @param targets the shards where it does, some of which may be left with no rows
 * @param expectedRows an estimate
 * @param inPlace whether the shadow has only the rows that its one target gains, and replaces no files
 */
record Transfer(
        String name,
        Relation base,
        String source,
        List<String> columns,
        List<ShardId> sources,
        String table,
        List<ShardId> targets,
        Content content,
        long expectedRows,
        boolean inPlace) {

    /** What a shadow's rows are. */
    sealed interface Content {}

    /** The rows of a user's table. */
    record Rows(TablePlacement placement) implements Content {}

    /** The entries that a global index has already. */
    record Entries(GlobalIndex index) implements Content {}

    /**
     * The entries of a new global index, made from its table's rows.
     *
     * @param schema has the topology that needs the index
     */
    record NewEntries(GlobalIndex index, Schema schema) implements Content {}

    Placement placement() {
        return switch (content) {
            case Rows rows -> rows.placement().placement();
            case Entries entries -> entries.index().entries();
            case NewEntries entries -> entries.index().entries();
        };
    }

    /** Returns all that the shadow's content depends on besides the source's rows and the tables' shapes. */
    String rule() {
        Object where = placement() instanceof Placement.Sharded sharded
                ? List.of(sharded.index(), sharded.map().describe())
                : placement().shards();
        return List.of(content.getClass().getSimpleName(), columns, sources, targets, where, inPlace)
                .toString();
    }

    /** Returns the transfer of only those rows that go from these shards to that one. */
    Transfer inPlace(List<ShardId> losers, ShardId gainer) {
        return new Transfer(name, base, source, columns, losers, table, List.of(gainer), content, 0, true);
    }

    /** Returns the same transfer of only the columns that place a row. */
    Transfer keys() {
        List<String> key = content instanceof Rows rows
                ? rows.placement().key().stream()
                        .map(part -> part.column().name())
                        .toList()
                : List.of("hash");
        return new Transfer(name, base, source, key, sources, table, targets, content, expectedRows, inPlace);
    }

    String shadow() {
        return "pg_neki_move." + name;
    }

    String columnList() {
        return columns.stream().map(Quoting::identifier).collect(Collectors.joining(", "));
    }

    /** Returns the targets that get rows. */
    List<ShardId> receivers() {
        return targets.stream().filter(placement().shards()::contains).toList();
    }
}
