package dev.neki.planner.schema;

import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.RuleStatement.CreateRule;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgFunction;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Stores what the binder cannot take by itself: a rule, a trigger's condition, a domain's check, a standard function body. The
 * names of tables, functions and types are resolved now. Of columns, only those of OLD and NEW follow a rename.
 */
final class SyntaxQualifier {
    private final DatabaseDraft database;
    private final @Nullable RelationDraft row;
    private final Map<QualifiedName, RelationDraft> tables = new HashMap<>();
    private final Map<QualifiedName, Supplier<QualifiedName>> functions = new HashMap<>();
    private final Map<QualifiedName, Integer> types = new HashMap<>();
    private final Map<String, ColumnDraft> columns = new HashMap<>();

    /** Takes the table whose row OLD and NEW are. */
    SyntaxQualifier(DatabaseDraft database, @Nullable RelationDraft row) {
        this.database = database;
        this.row = row;
    }

    StoredSql store(Node syntax) {
        Set<QualifiedName> commonTables = Trees.findAll(syntax, CommonTable.class).stream()
                .map(table -> QualifiedName.of(table.name()))
                .collect(Collectors.toSet());
        Trees.walk(syntax, node -> {
            switch (node) {
                case TableRef table
                when !commonTables.contains(table.name()) ->
                    database.findRelation(table.name()).ifPresent(found -> tables.put(table.name(), found));
                case FunctionCall call -> resolve(call.name());
                case TypeName type ->
                    database.catalog()
                            .type(database.schemasFor(type.name()), type.name().name())
                            .filter(found -> database.objects.containsKey(found.oid()))
                            .ifPresent(found -> types.put(type.name(), found.oid()));
                case ColumnRef column
                when row != null && isOfRow(column) ->
                    row.findColumn(column.names().getLast()).ifPresent(found -> columns.put(found.name, found));
                default -> {}
            }
            return true;
        });
        Set<DraftObject> needs = new LinkedHashSet<>(tables.values());
        needs.addAll(columns.values());
        types.values().forEach(oid -> needs.addAll(database.drafts(oid)));
        Node subject = syntax instanceof CreateRule rule
                ? rule.table()
                : syntax instanceof CreateTrigger trigger ? trigger.table() : syntax;
        return new StoredSql(
                needs,
                SqlType.UNINFERRED,
                () -> Trees.rewrite(syntax, node -> current(node, subject)).toSql());
    }

    /** Which overload is meant takes binding, so a call is qualified only if all that it could mean are in one schema. */
    private void resolve(QualifiedName name) {
        List<String> path = database.schemasFor(name);
        List<PgFunction> visible = database.catalog().functions(name.name()).stream()
                .filter(function -> path.contains(function.schema()))
                .toList();
        if (visible.stream().map(PgFunction::schema).distinct().count() == 1
                && !visible.getFirst().isBuiltIn()) {
            PgFunction first = visible.getFirst();
            functions.put(name, () -> {
                PgFunction now = visible.size() == 1
                        ? database.catalog().findFunction(first.oid()).orElse(first)
                        : first;
                return QualifiedName.of(now.schema(), now.name());
            });
        }
    }

    @SuppressWarnings("ReferenceEquality") // The table after ON takes no alias, though an action may name it alike.
    private Node current(Node node, Node subject) {
        return switch (node) {
            case TableRef table
            when tables.containsKey(table.name()) -> {
                RelationDraft now = Objects.requireNonNull(tables.get(table.name()));
                TableRef renamed = table.withName(QualifiedName.of(now.schema.name(), now.name));
                yield node == subject
                                || table.alias() != null
                                || now.name.equals(table.name().name())
                        ? renamed
                        : renamed.withAlias(Alias.of(table.name().name()));
            }
            case FunctionCall call
            when functions.containsKey(call.name()) ->
                new FunctionCall(
                        Objects.requireNonNull(functions.get(call.name())).get(),
                        call.arguments(),
                        call.form(),
                        call.orderBy(),
                        call.withinGroup(),
                        call.filter(),
                        call.over(),
                        call.position());
            case TypeName type
            when types.containsKey(type.name()) ->
                database.catalog()
                        .findType(Objects.requireNonNull(types.get(type.name())))
                        .map(now -> new TypeName(
                                QualifiedName.of(now.schema(), now.name()),
                                type.modifiers(),
                                type.arrayBounds(),
                                type.setOf(),
                                type.columnType(),
                                type.position()))
                        .orElse(type);
            case ColumnRef column
            when isOfRow(column) && columns.containsKey(column.names().getLast()) ->
                new ColumnRef(
                        List.of(
                                column.names().getFirst(),
                                Objects.requireNonNull(
                                                columns.get(column.names().getLast()))
                                        .name),
                        false,
                        column.position());
            default -> node;
        };
    }

    private static boolean isOfRow(ColumnRef column) {
        return !column.star()
                && column.names().size() == 2
                && Set.of("old", "new").contains(column.names().getFirst());
    }
}
