package dev.neki.planner.schema;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.sql.SqlWriter;
import dev.neki.planner.typing.Expressions;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Binds the queries and expressions of definitions, and keeps them bound as Postgres does: a star stays expanded, and a table,
 * column or function is still found after a rename.
 */
final class DefinitionBinder {
    private final DatabaseDraft database;

    /** A bound query with its result columns. */
    record StoredQuery(List<String> names, List<SqlType> types, StoredSql sql) {}

    DefinitionBinder(DatabaseDraft database) {
        this.database = database;
    }

    /** Binds a view's query. */
    StoredQuery query(Query query) {
        BoundStatement bound = database.binder().bind(query, List.of());
        References references = new References(database, bound.root(), bound.outputs());
        if (Trees.nodes(bound.root()).stream().anyMatch(Rel.Aggregate.class::isInstance)) {
            references.needs().addAll(keysThatGroupingNeeds(query, references.needs()));
        }
        return new StoredQuery(
                bound.names(),
                bound.outputs().stream().map(Column::type).toList(),
                new StoredSql(
                        references.needs(),
                        SqlType.RECORD,
                        () -> keepingReadOnly(
                                query,
                                writer().write(references.current(bound.root()), bound.outputs(), bound.names())
                                        .sql())));
    }

    /** A query may select an ungrouped column of a table whose primary key it groups by. It then depends on that key. */
    private List<IndexDraft> keysThatGroupingNeeds(Query query, Set<DraftObject> used) {
        return used.stream()
                .flatMap(object -> object instanceof RelationDraft table ? table.primaryKey().stream() : Stream.empty())
                .filter(key -> used.containsAll(key.columns()) && !bindsWithout(key, query))
                .toList();
    }

    private boolean bindsWithout(IndexDraft primaryKey, Query query) {
        Binder binder = database.binder();
        database.editor.put(primaryKey.table.outline(List.of()));
        try {
            binder.bind(query, List.of());
            return true;
        } catch (BindException ungrouped) {
            return false;
        } finally {
            primaryKey.table.publish();
        }
    }

    /** A view that has a WITH or a subquery in FROM cannot be written to, and must stay so where binding has flattened it. */
    private static String keepingReadOnly(Query written, String sql) {
        return !selectsFromOneTable(written)
                        && selectsFromOneTable(Parser.parse(sql).getFirst())
                ? "SELECT * FROM (" + sql + ") AS query"
                : sql;
    }

    private static boolean selectsFromOneTable(Statement query) {
        return query instanceof Select select
                && select.with() == null
                && select.from().size() == 1
                && select.from().getFirst() instanceof TableRef;
    }

    /** Binds an expression over a table's columns. */
    StoredSql expression(Expression expression, RelationDraft table) {
        return bind(expression, table, UnaryOperator.identity());
    }

    /** Binds a default, and converts it to the type of its column or parameter. */
    StoredSql defaultValue(Expression expression, SqlType type) {
        if (expression instanceof Literal) {
            return new StoredSql(Set.of(), type, expression::toSql);
        }
        UnaryOperator<Scalar> convert =
                value -> database.catalog().type(type.oid()).kind() == PgType.Kind.PSEUDO
                        ? value
                        : new Expressions(database.catalog()).assign(value, type);
        return database.sharedDefaults.get(
                expression.toSql(), type, database.path, () -> bind(expression, null, convert));
    }

    /** Binds what is stored for one table anew, for another that has the same columns. */
    StoredSql copy(StoredSql stored, RelationDraft table) {
        return expression(Parser.parseExpression(stored.sql()), table);
    }

    private StoredSql bind(Expression expression, @Nullable RelationDraft table, UnaryOperator<Scalar> convert) {
        Binder binder = database.binder();
        Ids ids = new Ids();
        Rel.Project bound;
        Scalar value;
        try {
            bound = binder.definition(
                    expression, table == null ? null : binder.catalog().relation(table.oid), ids);
            value = convert.apply(bound.assignments().getFirst().value());
        } catch (BindException unbound) {
            if (database.mayLack(unbound)) {
                return new SyntaxQualifier(database, table).store(expression);
            }
            throw unbound;
        }
        Rel root = new Rel.Project(bound.input(), List.of(ids.assign("value", value)));
        References references = new References(database, root, List.of());
        Set<DraftObject> needs = references.needs();
        if (table != null) {
            needs.remove(table);
        }
        return new StoredSql(needs, value.type(), () -> write(references, root, value, table));
    }

    /** In a subquery, a bare column could be taken for one of that query's own. So there the table's name stays in front. */
    private String write(References references, Rel root, Scalar value, @Nullable RelationDraft table) {
        if (table == null || !Scalars.hasSubquery(value)) {
            return writer().display(references.current(value));
        }
        Rel current = references.current(root);
        Select select = (Select)
                Parser.parse(writer().write(current, current.outputs()).sql()).getFirst();
        return select.items().getFirst().expression().toSql();
    }

    private SqlWriter writer() {
        return new SqlWriter(database.catalog());
    }
}
