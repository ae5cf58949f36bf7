package dev.neki.server.engine.portal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowWriter;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.plan.write.Destination;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.plancache.Preparer;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a cursor FOR UPDATE, read with columns of the router's own that say where each locked row lies. The client
 * gets them without those.
 */
public final class LockedRows {
    private final Portal portal;
    private final int visible;
    private final List<Source> sources;
    private final Row row;
    private boolean positioned;
    private boolean deleted;

    /** A locked table. From {@code first} on, a row has its {@code ctid}, its partition's name and its shard key. */
    private record Source(Relation table, TablePlacement placement, int first) {}

    private record Locked(TableRef used, Relation table) {}

    /** Where a row was when it was read. */
    public record Place(ShardId shard, String partition, String ctid) {}

    private LockedRows(Portal portal, int visible, List<Source> sources) {
        this.portal = portal;
        this.visible = visible;
        this.sources = sources;
        this.row = new Row(requireNonNull(portal.prepared().columns()).size());
    }

    /** Returns such rows for a cursor's portal, or null if it locks no table in which a row can be found again. */
    public static @Nullable LockedRows of(Portal plain, Preparer preparer, ExecutionContext context) {
        if (!(plain.prepared().text().syntax() instanceof Select select)) {
            return null;
        }
        int visible = requireNonNull(plain.prepared().columns()).size();
        Placements placements = context.schema().placements();
        List<String> added = new ArrayList<>();
        List<Source> sources = new ArrayList<>();
        for (Locked each : locked(select, context)) {
            TablePlacement placement = placements.of(each.table());
            sources.add(new Source(each.table(), placement, visible + added.size()));
            added.addAll(columns(each.used(), each.table(), placement));
        }
        if (sources.isEmpty()) {
            return null;
        }
        Stream<SelectItem> own = added.stream().map(sql -> new SelectItem(Parser.parseExpression(sql), "neki place"));
        NamedStatement wide = preparer.prepareInner(
                select.withItems(Stream.concat(select.items().stream(), own).toList()),
                plain.bindings().types());
        Bindings bindings = plain.bindings()
                .withResultFormats(IntStream.range(0, visible + added.size())
                        .mapToObj(field -> field < visible ? plain.bindings().resultFormat(field) : Format.BINARY)
                        .toList());
        return new LockedRows(plain.withStatement(wide, bindings), visible, sources);
    }

    /** Whether only the router could write at a cursor with this query, even if one shard has all of the cursor's rows. */
    public static boolean locksDistributedTable(Statement query, ExecutionContext context) {
        Placements placements = context.schema().placements();
        return query instanceof Select select
                && locked(select, context).stream()
                        .anyMatch(each -> placements.of(each.table()).shards().size() > 1);
    }

    private static List<Locked> locked(Select select, ExecutionContext context) {
        return tables(select.from())
                .filter(used -> select.with() == null && isLocked(used, select))
                .flatMap(
                        used -> Names.of(context).relation(used.name()).stream().map(table -> new Locked(used, table)))
                .filter(each -> canFindAgain(
                        each.table(),
                        select,
                        context.schema().placements(),
                        context.frame().role()))
                .toList();
    }

    /** Returns the portal that gives the rows. */
    Portal portal() {
        return portal;
    }

    /** Returns at least one row and at most so many, or null at the end. The last becomes the current one. */
    @Nullable
    RowBatch next(long most) {
        RowBatch rows = portal.next(most);
        positioned = rows != null;
        deleted = false;
        if (rows == null) {
            return null;
        }
        RowWriter writer = new RowWriter();
        for (int start = rows.start(); start < rows.end(); start = row.end()) {
            row.point(rows.bytes(), start);
            writer.beginRow(visible);
            writer.copyFields(row, 0, visible);
            writer.endRow();
        }
        row.point(Arrays.copyOfRange(row.bytes(), row.start(), row.end()), 0);
        return new RowBatch(writer.sink().array(), 0, writer.sink().length());
    }

    /** Whether the cursor locks rows of this table, and in one place only. */
    public boolean covers(Relation table) {
        return sources.stream().filter(source -> source.table().equals(table)).count() == 1;
    }

    /** Returns where the current row of such a table was, if the cursor is on a row. */
    public Optional<Place> place(Relation table) {
        return sources.stream()
                .filter(source -> positioned && source.table().equals(table))
                .findFirst()
                .map(source -> new Place(shard(source), text(source.first() + 1), text(source.first())));
    }

    /** Takes note that a DELETE has been sent for the current row. */
    public void markDeleted() {
        deleted = true;
    }

    public boolean isDeleted() {
        return deleted;
    }

    private ShardId shard(Source source) {
        if (!(source.placement().placement() instanceof Placement.Sharded sharded)) {
            return source.placement().shards().getFirst();
        }
        List<TablePlacement.KeyColumn> key = source.placement().key();
        List<Destination.KeyField> fields = IntStream.range(0, key.size())
                .mapToObj(part -> new Destination.KeyField(
                        source.first() + 2 + part, key.get(part).type()))
                .toList();
        return new Destination.ByKey(sharded, fields).shardOf(row);
    }

    private String text(int field) {
        return new String(row.bytes(), row.offset(field), row.length(field), UTF_8);
    }

    private static List<String> columns(TableRef used, Relation table, TablePlacement placement) {
        String name = used.alias() == null
                ? used.name().toSql()
                : Quoting.identifier(used.alias().name());
        String partition = table.kind() == Relation.Kind.PARTITIONED_TABLE
                ? name + ".tableoid::pg_catalog.regclass"
                : Quoting.string(Names.sql(table));
        return Stream.concat(
                        Stream.of(name + ".ctid::pg_catalog.text", partition + "::pg_catalog.text"),
                        placement.key().stream()
                                .map(part -> name + "."
                                        + Quoting.identifier(part.column().name())))
                .toList();
    }

    /** The primary key must tell the row, and the shard key its shard. A reference table that is read alone is locked in its first copy. */
    private static boolean canFindAgain(Relation table, Select select, Placements placements, String role) {
        Catalog catalog = placements.catalog();
        TablePlacement placement = placements.of(table);
        return table.primaryKey().filter(key -> !key.deferrable()).isPresent()
                && (table.kind() == Relation.Kind.PARTITIONED_TABLE
                        || catalog.children(table).isEmpty())
                && (placement.placement() instanceof Placement.Single
                        || (placement.placement() instanceof Placement.Reference
                                && Trees.findAll(select, TableRef.class).size() == 1)
                        || !placement.key().isEmpty())
                && catalog.hasPrivilege(role, table, "SELECT");
    }

    private static boolean isLocked(TableRef used, Select select) {
        String name = used.alias() == null ? used.name().name() : used.alias().name();
        return select.clauses().locking().stream()
                .anyMatch(clause -> clause.tables().isEmpty()
                        || clause.tables().stream()
                                .anyMatch(locked -> locked.name().name().equals(name)));
    }

    private static Stream<TableRef> tables(List<FromItem> items) {
        return items.stream().flatMap(item -> switch (item) {
            case TableRef table
            when table.alias() == null || table.alias().columns().isEmpty() -> Stream.of(table);
            case Join join when join.alias() == null -> tables(List.of(join.left(), join.right()));
            default -> Stream.empty();
        });
    }
}
