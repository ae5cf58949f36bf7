package dev.neki.server.engine.virtualcatalog;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.And;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Keeps the router's own objects out of what clients take for their database: the information schema, the tables of
 * publications, dumps, and lists without the system's schemas. They stay in {@code pg_catalog}, where tools look up the functions and views of {@code __neki}.
 */
final class OwnObjects {
    private static final String IS_NOT_OURS =
            " OPERATOR(pg_catalog.=) ANY ('{__neki,pg_neki,pg_neki_move}'::pg_catalog.name[]) IS NOT TRUE";
    private static final SelectItem DISGUISED_NAME = new SelectItem(
            Parser.parseExpression(
                    "CASE WHEN nspname OPERATOR(pg_catalog.=) '__neki' THEN 'pg___neki'::pg_catalog.name ELSE nspname END"),
            "nspname");

    private static final Expression IS_USERS_PUBLICATION =
            Parser.parseExpression("pubname OPERATOR(pg_catalog.!~) '^neki_(move_|stream$)'");

    private final Catalog catalog;
    private final List<String> path;
    private final Set<String> commonTables = new HashSet<>();
    private final Set<QualifiedName> targets = new HashSet<>();
    private final boolean readsSchemas;

    private OwnObjects(Statement statement, Catalog catalog, List<String> path) {
        this.catalog = catalog;
        this.path = path;
        Trees.findAll(statement, CommonTable.class).forEach(table -> commonTables.add(table.name()));
        Trees.findAll(statement, Modification.class)
                .forEach(write -> targets.add(write.table().name()));
        this.readsSchemas = Trees.findAll(statement, TableRef.class).stream()
                .anyMatch(table -> table.name().name().equals("pg_namespace")
                        && systemRelation(table.name()).isPresent());
    }

    /** Returns a statement that shows none of the router's objects, which is the given one if that needs no change. */
    static Statement hide(Statement statement, Catalog catalog, List<String> path) {
        OwnObjects hider = new OwnObjects(statement, catalog, path);
        if (statement instanceof Select select && hider.listsToDump(select, "pg_publication")) {
            return select.withWhere(IS_USERS_PUBLICATION);
        }
        return statement instanceof Select select && hider.listsToDump(select, "pg_namespace")
                ? disguised(select)
                : (Statement) Trees.rewrite(statement, hider::filter);
    }

    /** Every version of pg_dump reads all of such a table, with the catalog's own OID. */
    private boolean listsToDump(Select select, String catalogTable) {
        return select.where() == null
                && select.groupBy().isEmpty()
                && !select.distinct()
                && select.from().size() == 1
                && select.from().getFirst() instanceof TableRef table
                && systemRelation(table.name())
                        .filter(relation -> relation.name().equals(catalogTable))
                        .isPresent()
                && select.items().stream().anyMatch(item -> isColumn(item, "tableoid"));
    }

    /** pg_dump must be told of every schema that has objects, and skips those whose names start with {@code pg_}. */
    private static Select disguised(Select select) {
        return select.withItems(select.items().stream()
                .map(item -> isColumn(item, "nspname") ? DISGUISED_NAME : item)
                .toList());
    }

    private static boolean isColumn(SelectItem item, String name) {
        return item.alias() == null
                && item.expression() instanceof ColumnRef column
                && !column.star()
                && column.names().getLast().equals(name);
    }

    /** Tools such as JDBC's {@code getTables} and psql's {@code \dn} ask for the users' objects with this condition. */
    private boolean leavesOutSystemSchemas(OperatorCall condition) {
        return readsSchemas
                && condition.operator().name().equals("<>")
                && condition.left() instanceof ColumnRef column
                && !column.star()
                && column.names().getLast().equals("nspname")
                && "information_schema".equals(Substitution.constant(condition.right()));
    }

    private Node filter(Node node) {
        if (node instanceof OperatorCall condition && leavesOutSystemSchemas(condition)) {
            return new And(List.of(
                    condition,
                    new OperatorCall(condition.operator(), condition.left(), Literal.of(Placements.INTERNAL_SCHEMA))));
        }
        if (node instanceof TableRef table && table.sample() == null) {
            return filtered(table.name())
                    .<Node>map(rows -> new DerivedTable(
                            false,
                            rows,
                            Objects.requireNonNullElse(
                                    table.alias(), Alias.of(table.name().name()))))
                    .orElse(table);
        }
        // A subquery has no schema by which its columns could be named.
        if (node instanceof ColumnRef column && column.names().size() == (column.star() ? 2 : 3)) {
            List<String> names = column.names();
            if (filtered(QualifiedName.of(names.get(0), names.get(1))).isPresent()) {
                return new ColumnRef(names.subList(1, names.size()), column.star(), column.position());
            }
        }
        return node;
    }

    /** Returns the other rows of a view that lists objects, or what they use. */
    private Optional<Query> filtered(QualifiedName name) {
        return systemRelation(name)
                .filter(view -> !view.schemaColumns().isEmpty())
                .map(view -> view.schemaColumns().stream()
                        .map(column -> column + IS_NOT_OURS)
                        .collect(Collectors.joining(
                                " AND ",
                                "SELECT * FROM %s.%s WHERE ".formatted(view.schema(), Quoting.identifier(view.name())),
                                "")))
                .map(sql -> (Query) Parser.parse(sql).getFirst());
    }

    private Optional<Relation> systemRelation(QualifiedName name) {
        String schema = name.schema();
        return (schema == null && commonTables.contains(name.name())) || targets.contains(name)
                ? Optional.empty()
                : catalog.relation(schema == null ? path : List.of(schema), name.name())
                        .filter(Relation::isSystem);
    }
}
