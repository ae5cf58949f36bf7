package dev.neki.server.plpgsql;

import com.google.common.base.Suppliers;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Collate;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CurrentOf;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Indirection;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Returning;
import dev.neki.parser.ast.RowConstructor;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Subquery;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.Values;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCollation;
import dev.neki.server.coordinator.call.Bindings;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts parameters in place of the variables in one statement. */
final class Substitution {
    private final Scope scope;
    private final Catalog catalog;
    private final List<Bindings.Parameter> parameters = new ArrayList<>();
    private final Map<Scope.Match, Integer> numbers = new LinkedHashMap<>();

    /** What each replacement stands for. */
    private final IdentityHashMap<Node, Replaced> replaced = new IdentityHashMap<>();

    /**
     * A statement that is ready for the executor.
     *
     * @param sql prints the statement, once
     * @param sources the variable or field behind each parameter, if the statement has just been rewritten
     */
    record Bound(Statement statement, Supplier<String> sql, Bindings bindings, List<Scope.Match> sources) {
        Bound(Statement statement, Bindings bindings) {
            this(statement, statement::toSql, bindings, List.of());
        }

        Bound with(Bindings other) {
            return new Bound(statement, sql, other, List.of());
        }
    }

    /** A variable or a part of one, under the name that the statement gives it. */
    private record Replaced(Scope.Match source, String name, Value value, boolean star) {}

    private Substitution(Scope scope, Catalog catalog) {
        this.scope = scope;
        this.catalog = catalog;
    }

    /** Whether it is a statement that Postgres plans, and so one in which a variable can stand. */
    static boolean takesVariables(Statement statement) {
        return statement instanceof Query
                || statement instanceof Modification
                || statement instanceof Call
                || statement instanceof Explain
                || statement instanceof CreateTableAs
                || statement instanceof CursorStatement.Declare;
    }

    /** Replaces every reference to a variable, except those that are to stay columns. */
    static Bound apply(Statement statement, Scope scope, Catalog catalog, Set<Node> columns) {
        Substitution substitution = new Substitution(scope, catalog);
        Statement rewritten = (Statement)
                Trees.rewrite(statement, node -> columns.contains(node) ? node : substitution.replace(node));
        return new Bound(
                rewritten,
                Suppliers.memoize(rewritten::toSql),
                new Bindings(substitution.parameters, List.of()),
                List.copyOf(substitution.numbers.keySet()));
    }

    /** Returns the value of an expression that is no more than a variable or one of its fields. */
    static Optional<Value> valueOf(Expression expression, Scope scope, Catalog catalog) {
        return expression instanceof ColumnRef column && column.star()
                ? Optional.empty()
                : find(expression, scope, catalog).map(match -> valueOf(match, catalog));
    }

    /** Finds the variable that a node names, as {@code v}, {@code r.field}, {@code r.*} or {@code $1}, with or without a label. */
    static Optional<Scope.Match> find(Node node, Scope scope, Catalog catalog) {
        return switch (node) {
            case Parameter parameter -> scope.find(List.of("$" + parameter.number()), catalog);
            case ColumnRef column
            when !column.names().isEmpty() ->
                scope.find(column.names(), catalog)
                        .filter(match -> column.star()
                                ? match.fields().isEmpty()
                                        && match.variable().type().isRow(catalog)
                                : match.fields().size() <= 1);
            default -> Optional.empty();
        };
    }

    static Value valueOf(Scope.Match match, Catalog catalog) {
        Variable variable = match.variable();
        if (match.fields().isEmpty()) {
            return variable.value();
        }
        String field = match.fields().getFirst();
        return variable.row().field(field, catalog).orElseThrow(() -> variable.noField(field));
    }

    private Node replace(Node node) {
        return switch (node) {
            case ColumnRef column ->
                find(column, scope, catalog)
                        .<Node>map(match -> variable(
                                new Replaced(
                                        match,
                                        column.names().getLast(),
                                        column.star() ? match.variable().row() : valueOf(match, catalog),
                                        column.star()),
                                column.position()))
                        .orElse(column);
            case Parameter parameter -> {
                String name = "$" + parameter.number();
                Scope.Match match = find(parameter, scope, catalog)
                        .orElseThrow(() -> Errors.of("42P02", "there is no parameter " + name));
                yield variable(new Replaced(match, name, match.variable().value(), false), parameter.position());
            }
            case CurrentOf current ->
                new CurrentOf(
                        Cursors.nameOf(scope.find(List.of(current.cursor()), catalog), current.cursor()),
                        current.position());
            case Indirection path -> field(path);
            case Select select -> select.withItems(items(select.items()));
            case Returning returning -> new Returning(returning.aliases(), items(returning.items()));
            case RowConstructor row -> new RowConstructor(expand(row.fields()), row.explicit(), row.position());
            case Values values ->
                new Values(
                        values.with(), values.rows().stream().map(this::expand).toList(), values.clauses());
            default -> node;
        };
    }

    private Expression variable(Replaced reference, Position position) {
        Value value = reference.value();
        Expression replacement;
        if (!value.type().isAnonymousRecord()) {
            replacement = parameter(reference, position);
        } else if (value.isNull()) {
            replacement = new Cast(Literal.NULL, TypeName.system("record"));
        } else {
            // No parameter can carry an anonymous record, but a subquery gives one with its fields' names.
            Query fields = Select.of(fieldsOf(reference), List.of(), null);
            SelectItem whole =
                    new SelectItem(new Cast(new ColumnRef(List.of("record"), true), TypeName.system("record")), null);
            replacement = new Subquery(
                    Subquery.Kind.SCALAR,
                    Select.of(List.of(whole), List.of(new DerivedTable(false, fields, Alias.of("record"))), null));
        }
        replaced.put(replacement, reference);
        return replacement;
    }

    /** A variable has one number, so that Postgres finds an expression of GROUP BY again in the select list. */
    private Expression parameter(Replaced reference, Position position) {
        Value value = reference.value();
        int number = numbers.computeIfAbsent(reference.source(), absent -> {
            parameters.add(value.parameter());
            return parameters.size();
        });
        Parameter parameter = new Parameter(number, position);
        if (value.type().collation() == 0) {
            return parameter;
        }
        PgCollation collation = catalog.collation(value.type().collation());
        return new Collate(parameter, QualifiedName.of(collation.schema(), collation.name()), position);
    }

    /** Postgres cannot look into an anonymous record, except by the variable's own {@code r.field}. */
    private Expression field(Indirection path) {
        Replaced row = replaced.get(path.base());
        if (row == null || !row.value().type().isAnonymousRecord()) {
            return path;
        }
        throw path.selectors().getFirst() instanceof Selector.Field field
                ? Errors.diagnostic("42703", "could not identify column \"" + field.name() + "\" in record data type")
                        .withPosition(Math.max(0, path.position().offset()) + 1)
                        .toException()
                : unregistered();
    }

    private static PostgresException unregistered() {
        return Errors.of("42809", "record type has not been registered");
    }

    /** Expands {@code r.*}, and keeps the names that variables give to columns. */
    private List<SelectItem> items(List<SelectItem> items) {
        List<SelectItem> result = new ArrayList<>();
        for (SelectItem item : items) {
            Replaced reference = replaced.get(item.expression());
            if (reference != null && reference.star()) {
                if (reference.value().type().isAnonymousRecord()) {
                    throw unregistered();
                }
                result.addAll(fieldsOf(reference));
            } else {
                result.add(
                        item.alias() != null ? item : new SelectItem(item.expression(), columnName(item.expression())));
            }
        }
        return result;
    }

    private @Nullable String columnName(Expression expression) {
        Replaced reference = replaced.get(expression);
        if (reference != null) {
            return reference.name().startsWith("$") ? null : reference.name();
        }
        return switch (expression) {
            case Cast cast -> columnName(cast.operand());
            case Collate collate -> columnName(collate.operand());
            case Indirection path
            when path.selectors().stream()
                    .noneMatch(each -> each instanceof Selector.Field || each instanceof Selector.AllFields) ->
                columnName(path.base());
            default -> null;
        };
    }

    private List<Expression> expand(List<Expression> expressions) {
        return items(expressions.stream().map(each -> new SelectItem(each, "")).toList()).stream()
                .map(SelectItem::expression)
                .toList();
    }

    private List<SelectItem> fieldsOf(Replaced row) {
        List<SelectItem> items = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (Value.Field field : row.value().fields(catalog)) {
            // A record may have two fields of one name, which means the first.
            String key = names.add(field.name()) ? field.name() : field.name() + '\0' + items.size();
            items.add(new SelectItem(variable(part(row, field, key), Position.NONE), field.name()));
        }
        return items;
    }

    private static Replaced part(Replaced row, Value.Field field, String key) {
        List<String> path =
                Stream.concat(row.source().fields().stream(), Stream.of(key)).toList();
        return new Replaced(new Scope.Match(row.source().variable(), path), field.name(), field.value(), false);
    }
}
