package dev.neki.server.workflows.advice;

import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the columns that hold the same thing, such as {@code accounts.id} and each table's {@code account_id}. Tables that are
 * sharded by columns of one family go together. Many applications declare no foreign keys, so names count too.
 */
final class KeyFamilies {
    private final Catalog catalog;
    private final List<Relation> tables;
    private final Map<String, List<Relation>> tablesByName;
    private final Map<Column, Column> references = new HashMap<>();

    /**
     * A column. A family is known by its origin: the column to which all its others lead.
     *
     * @param table null for the origin of a tenant that has no table
     */
    record Column(@Nullable Relation table, String name) {
        @Override
        public String toString() {
            return table == null ? name : table + "." + name;
        }
    }

    KeyFamilies(Catalog catalog, List<Relation> tables) {
        this.catalog = catalog;
        this.tables = tables;
        this.tablesByName = tables.stream().collect(Collectors.groupingBy(table -> plain(table.name())));
        tables.stream()
                .flatMap(table -> catalog.withDescendants(table).stream())
                .flatMap(part -> part.foreignKeys().stream())
                .forEach(this::link);
        tables.stream()
                .flatMap(KeyFamilies::columns)
                .filter(column -> !plain(column.name()).equals("id"))
                .collect(Collectors.groupingBy(Column::name))
                .values()
                .forEach(this::linkByName);
    }

    /** Returns the origin of a column's family, which is the column itself if it refers to nothing. */
    Column origin(Column column) {
        Set<Column> seen = new HashSet<>();
        Column last = column;
        while (seen.add(last) && references.containsKey(last)) {
            last = references.get(last);
        }
        return last;
    }

    /** Returns a table's columns that refer to another table. */
    List<String> linksOf(Relation table) {
        return columns(table)
                .filter(column -> !table.equals(origin(column).table()))
                .map(Column::name)
                .toList();
    }

    private static Stream<Column> columns(Relation table) {
        return table.columns().stream().map(Attribute::name).map(name -> new Column(table, name));
    }

    private void link(ForeignKey key) {
        Relation from = catalog.root(catalog.relation(key.relation()));
        Relation to = catalog.root(catalog.relation(key.referenced()));
        for (int part = 0; part < key.columns().size(); part++) {
            references.putIfAbsent(
                    new Column(from, key.columns().get(part)),
                    new Column(to, key.referencedColumns().get(part)));
        }
    }

    /** Links those of some columns with one name that have no foreign key. */
    private void linkByName(List<Column> namesakes) {
        for (Column column : namesakes) {
            if (!references.containsKey(column)) {
                meantBy(column, namesakes)
                        .filter(target -> !target.equals(column))
                        .ifPresent(target -> references.put(column, target));
            }
        }
    }

    /**
     * Guesses what {@code account_id} refers to: the primary key of {@code accounts}, else what its namesakes do, else, if a third of the
     * tables have it, a tenant that has no table.
     */
    private Optional<Column> meantBy(Column column, List<Column> namesakes) {
        String name = plain(column.name());
        if (!name.matches(".+(id|key)")) {
            return Optional.empty();
        }
        String thing = name.replaceFirst("(uuid|id|key)$", "");
        return Stream.of(thing, thing + "s", thing + "es", thing.replaceFirst("y$", "ies"))
                .flatMap(each -> tablesByName.getOrDefault(each, List.of()).stream())
                .filter(table -> column.table() != null
                        && table.schema().equals(column.table().schema()))
                .flatMap(table -> table.primaryKey().map(Index::columns).filter(key -> key.size() == 1).stream()
                        .map(key -> new Column(table, key.getFirst())))
                .findFirst()
                .or(() -> namesakes.stream()
                        .flatMap(other -> Stream.ofNullable(references.get(other)))
                        .findFirst())
                .or(() -> Optional.of(new Column(null, column.name()))
                        .filter(tenant -> namesakes.size() > 1 && 3 * namesakes.size() >= tables.size()));
    }

    /** Makes {@code line_item_id} and {@code lineItemId} alike. */
    private static String plain(String name) {
        return name.toLowerCase(Locale.ROOT).replace("_", "");
    }
}
