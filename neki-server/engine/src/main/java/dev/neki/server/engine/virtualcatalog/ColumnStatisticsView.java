package dev.neki.server.engine.virtualcatalog;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The view {@code pg_stats}. A table with rows off the authoritative shard has its shards' statistics, combined. */
record ColumnStatisticsView(ExecutionContext context) {
    static final String NAME = "pg_stats";

    private static final int ANYARRAY = 2277;

    /** A type and a collation, as SQL names them. */
    private record Ordering(String arrayType, @Nullable String collation) {
        static @Nullable Ordering of(CombinedColumn column) {
            ColumnPart part = column.parts().getFirst();
            return part.sortAs() == null ? null : new Ordering(part.sortAs(), part.collation());
        }
    }

    /**
     * Returns what reads the report, and the authoritative shard's own rows for all other tables. A list of values has
     * elements of type text, which print alike: reading them as a domain would run its checks.
     */
    static DerivedTable replacement(TableRef view, Catalog catalog) {
        List<Attribute> columns =
                catalog.relation("pg_catalog", NAME).orElseThrow().columns();
        TypeNames types = new TypeNames(catalog);
        String definitions = columns.stream()
                .map(column ->
                        column.name() + " " + (column.type() == ANYARRAY ? "pg_catalog.text[]" : types.name(column)))
                .collect(Collectors.joining(", "));
        String items = columns.stream()
                .map(column -> column.type() == ANYARRAY
                        ? "pg_catalog.array_in(pg_catalog.array_out(" + column.name() + "), 25, -1)"
                        : column.name())
                .collect(Collectors.joining(", "));
        String sql = """
                SELECT * FROM pg_catalog.pg_stats own WHERE NOT EXISTS (
                    SELECT FROM %1$s AS combined (schemaname pg_catalog.name, tablename pg_catalog.name)
                    WHERE combined.schemaname OPERATOR(pg_catalog.=) own.schemaname
                    AND combined.tablename OPERATOR(pg_catalog.=) own.tablename)
                UNION ALL SELECT %2$s FROM %1$s AS combined (%3$s)""".formatted("pg_catalog.jsonb_to_recordset(__neki.report('pg_stats'))", items, definitions);
        return new DerivedTable(
                false, (Query) Parser.parse(sql).getFirst(), requireNonNullElse(view.alias(), Alias.of(NAME)));
    }

    /** Returns the combined rows, as far as the client's statement can tell them from all. */
    List<CombinedColumn.Row> rows(Statement statement) {
        WantedStatistics wanted = new WantedStatistics(statement);
        List<String> tables = wanted.tables();
        Bindings bindings = Bindings.ofText(
                tables == null ? null : ShardRows.array(tables.stream()), Boolean.toString(wanted.needsLists()));
        Map<List<String>, TablePlacement> placements = placementsElsewhere();
        Map<List<Object>, List<ColumnPart>> parts = new LinkedHashMap<>();
        ShardRows.ask(context, "SELECT __neki.column_statistics($1, $2)", bindings)
                .forEach((shard, rows) -> rows.stream()
                        .map(row -> ShardRows.decode(row.getFirst(), ColumnPart.class))
                        .filter(part -> holds(shard, placements.get(List.of(part.schema(), part.table()))))
                        .forEach(part -> parts.computeIfAbsent(
                                        List.of(part.schema(), part.table(), part.column(), part.inherited()),
                                        absent -> new ArrayList<>())
                                .add(part)));
        List<CombinedColumn> columns =
                parts.values().stream().map(own -> combined(own, placements)).toList();
        Map<Ordering, Comparator<String>> orders = wanted.needsLists() ? orders(columns) : new HashMap<>();
        return columns.stream()
                .map(column -> column.row(orders.get(Ordering.of(column))))
                .toList();
    }

    private static boolean holds(ShardId shard, @Nullable TablePlacement table) {
        return table != null && table.shards().contains(shard);
    }

    private static CombinedColumn combined(List<ColumnPart> parts, Map<List<String>, TablePlacement> placements) {
        ColumnPart first = parts.getFirst();
        TablePlacement table = requireNonNull(placements.get(List.of(first.schema(), first.table())));
        return new CombinedColumn(parts, table.key().size() == 1 && table.isKeyColumn(first.column()));
    }

    /** Returns the tables and indexes of which the authoritative shard lacks some rows, by schema and name. */
    private Map<List<String>, TablePlacement> placementsElsewhere() {
        List<ShardId> authoritative = List.of(context.schema().topology().authoritativeShard());
        Map<List<String>, TablePlacement> placements = new HashMap<>();
        StoredObject.all(context.schema().catalog()).forEach(object -> {
            TablePlacement table = context.schema().placements().of(object.relation());
            if (!(table.placement() instanceof Placement.Reference)
                    && !table.shards().equals(authoritative)) {
                placements.put(List.of(object.relation().schema(), object.name()), table);
            }
        });
        return placements;
    }

    /** Has Postgres sort the columns' values, with one query for each type. */
    private Map<Ordering, Comparator<String>> orders(List<CombinedColumn> columns) {
        Map<Ordering, List<String>> values = new HashMap<>();
        for (CombinedColumn column : columns) {
            Ordering ordering = Ordering.of(column);
            // A type without an order has neither a histogram nor a correlation.
            if (ordering != null && column.parts().stream().anyMatch(part -> part.correlation() != null)) {
                column.parts().stream()
                        .flatMap(part -> Stream.concat(part.bounds().stream(), part.commonValues().stream()))
                        .forEach(values.computeIfAbsent(ordering, absent -> new ArrayList<>())::add);
            }
        }
        Map<Ordering, Comparator<String>> orders = new HashMap<>();
        values.forEach((ordering, unsorted) -> orders.put(ordering, order(ordering, unsorted)));
        return orders;
    }

    private Comparator<String> order(Ordering ordering, List<String> values) {
        String sql =
                "SELECT place FROM pg_catalog.unnest($1::%s) WITH ORDINALITY AS given (value, place) ORDER BY value%s"
                        .formatted(
                                ordering.arrayType(),
                                ordering.collation() == null ? "" : " COLLATE " + ordering.collation());
        Map<String, Integer> ranks = new HashMap<>();
        for (List<@Nullable String> row : ReportSettings.ask(context, sql, ShardRows.array(values.stream()))
                .text()) {
            ranks.putIfAbsent(values.get(Integer.parseInt(requireNonNull(row.getFirst())) - 1), ranks.size());
        }
        return Comparator.comparing(value -> ranks.getOrDefault(value, 0));
    }
}
