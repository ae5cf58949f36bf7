package dev.neki.server.workflows.reshard.rows;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.TableRef;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.List;

/**
 * Describes how one shadow table is filled. A shadow table is a hidden copy of a table, or of a global index's entries,
 * that holds the rows which a shard will have after the cutover.
 *
 * @param name the shadow table's name, without its schema
 * @param base the user's table that is moved or indexed
 * @param sourceName the table that is read, without its inheritance children
 * @param columns the columns that are read, none of them generated
 * @param sources the servers that are read, which together have each row once
 * @param tableName the table whose files the shadow replaces
 * @param targets the shards where the files are replaced, some of which may be left with no rows
 * @param expectedRows an estimate, for the progress report
 */
public record Transfer(
        String name,
        Relation base,
        QualifiedName sourceName,
        List<String> columns,
        List<ShardId> sources,
        QualifiedName tableName,
        List<ShardId> targets,
        Content content,
        long expectedRows,
        Method method) {
    /** The column in which the shadow of a move in place has each row's position among the key ranges. */
    public static final String POSITION = "__neki_position";

    /** How the rows get into the table. */
    public enum Method {
        /** The shadow has all the rows that its shard will have, and its files replace the table's. */
        REWRITE,
        /** The shadow has only the rows that its one target gains, which are inserted there and deleted on the sources. */
        IN_PLACE,
        /** The same for so few keys that a query can list them. */
        ONE_KEY_IN_PLACE
    }

    /** What a shadow table holds. The simple names of the implementations are stored as part of {@link #rule}. */
    public sealed interface Content {}

    /** The rows of a user's table. */
    public record Rows(TablePlacement placement) implements Content {}

    /** The entries that a global index has already. */
    public record Entries(GlobalIndex index) implements Content {}

    /**
     * The entries of a new global index, made from its table's rows.
     *
     * @param schema has the topology that needs the index
     */
    public record NewEntries(GlobalIndex index, Schema schema) implements Content {}

    public boolean inPlace() {
        return method != Method.REWRITE;
    }

    public Placement placement() {
        return switch (content) {
            case Rows rows -> rows.placement().placement();
            case Entries entries -> entries.index().entries();
            case NewEntries entries -> entries.index().entries();
        };
    }

    /**
     * Describes everything that the shadow's content depends on, apart from the source's rows and columns. It is stored
     * with the copy, which is discarded if the description changes.
     */
    public String rule() {
        Object where = placement() instanceof Placement.Sharded sharded
                ? List.of(sharded.index(), sharded.map().describe())
                : placement().shards();
        return List.of(
                        content.getClass().getSimpleName(),
                        columns,
                        sources,
                        targets,
                        where,
                        inPlace() ? POSITION : false)
                .toString();
    }

    /** Returns the transfer of only those rows that go from these shards to that one. */
    public Transfer inPlace(List<ShardId> losers, ShardId gainer, boolean oneKey) {
        Method how = oneKey ? Method.ONE_KEY_IN_PLACE : Method.IN_PLACE;
        long read = oneKey ? 0 : expectedRows * losers.size() / sources.size();
        return new Transfer(name, base, sourceName, columns, losers, tableName, List.of(gainer), content, read, how);
    }

    /** Returns this transfer, restricted to the columns that determine a row's shard. */
    public Transfer keys() {
        List<String> key = content instanceof Rows rows
                ? rows.placement().key().stream()
                        .map(part -> part.column().name())
                        .toList()
                : List.of("hash");
        return new Transfer(name, base, sourceName, key, sources, tableName, targets, content, expectedRows, method);
    }

    public QualifiedName shadowName() {
        return QualifiedName.of("pg_neki_move", name);
    }

    public String shadow() {
        return shadowName().toSql();
    }

    public String source() {
        return sourceName.toSql();
    }

    public String table() {
        return tableName.toSql();
    }

    /** Returns a query of the transfer's columns in a table, without its inheritance children. */
    public Select selectFrom(QualifiedName table) {
        return Select.of(
                columns.stream()
                        .map(column -> new SelectItem(ColumnRef.of(column), null))
                        .toList(),
                List.of(new TableRef(table, true, null, null)),
                null);
    }

    /** Returns the targets that get rows. */
    List<ShardId> receivers() {
        return targets.stream().filter(placement().shards()::contains).toList();
    }
}
