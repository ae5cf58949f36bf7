package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.plpgsql.Target;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.engine.context.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stores values in variables, and in their fields and elements. */
record Targets(Activation run, Scope scope) {
    /** Converts a value to a target's type, and stores it. */
    void assign(Target target, Value value) {
        Scope.Match match = scope.require(target.name(), run.catalog());
        Variable variable = match.variable();
        variable.requireAssignable();
        List<Selector> path = Stream.concat(
                        match.fields().stream().map(Selector.Field::new), target.selectors().stream())
                .toList();
        variable.set(
                path.isEmpty() ? casts().to(variable.type(), value) : replace(variable, variable.row(), path, value));
    }

    /** Stores a row that a statement has given, or NULLs if it has given none. */
    void assignResult(List<Target> targets, List<ColumnDescription> columns, @Nullable List<@Nullable String> row) {
        if (row != null) {
            SqlType first = scope.require(targets.getFirst().name(), run.catalog())
                    .variable()
                    .type();
            boolean whole = targets.size() == 1 && isRowVariable(targets.getFirst());
            if (!(whole && first.isAnonymousRecord())) {
                new ExtraChecks(run)
                        .compareWidths(whole ? first.columns(run.catalog()).size() : targets.size(), columns.size());
            }
        }
        assignRow(targets, Value.row(columns, row, run.host()));
    }

    /** Stores a row: whole if the one target is a row variable, and otherwise a column in each target. */
    void assignRow(List<Target> targets, Value row) {
        if (targets.size() == 1 && isRowVariable(targets.getFirst())) {
            assign(targets.getFirst(), row);
            return;
        }
        List<Value.Field> fields = row.isNull() ? List.of() : row.fields(run.catalog());
        for (int index = 0; index < targets.size(); index++) {
            assign(targets.get(index), index < fields.size() ? fields.get(index).value() : Value.nullOf(SqlType.TEXT));
        }
    }

    private boolean isRowVariable(Target target) {
        Scope.Match match = scope.require(target.name(), run.catalog());
        return match.fields().isEmpty() && match.variable().type().isRow(run.catalog());
    }

    /** Returns a container with the part at the end of a path replaced. */
    private Value replace(Variable variable, Value container, List<Selector> path, Value value) {
        if (path.isEmpty()) {
            return casts().to(container.type(), value);
        }
        Value changed = path.getFirst() instanceof Selector.Field field
                ? replaceField(variable, container, field.name(), path.subList(1, path.size()), value)
                : replaceElement(variable, container, path, value);
        // A domain over the container checks it again.
        return casts().to(container.type(), changed);
    }

    private Value replaceField(Variable variable, Value row, String name, List<Selector> rest, Value value) {
        Catalog catalog = run.catalog();
        List<Value.Field> fields = new ArrayList<>(row.type().isRow(catalog) ? row.fields(catalog) : List.of());
        int index = fields.stream().map(Value.Field::name).toList().indexOf(name);
        if (index < 0) {
            throw variable.noField(name);
        }
        fields.set(
                index, new Value.Field(name, replace(variable, fields.get(index).value(), rest, value)));
        return Value.row(SqlType.of(catalog.baseType(row.type().oid()).oid()), fields);
    }

    private Value replaceElement(Variable variable, Value container, List<Selector> path, Value value) {
        Catalog catalog = run.catalog();
        PgType type = catalog.baseType(container.type().oid());
        if (!type.isArray()
                || catalog.type(type.element()).array() != type.oid()
                || path.stream().anyMatch(Selector.Slice.class::isInstance)) {
            return replaceOnShard(container, path, value);
        }
        List<Integer> subscripts = new ArrayList<>();
        while (subscripts.size() < path.size() && path.get(subscripts.size()) instanceof Selector.Subscript subscript) {
            String index = casts().to(SqlType.INTEGER, new Expressions(run, scope).evaluate(subscript.index()))
                    .text();
            if (index == null) {
                throw Errors.of("22004", "array subscript in assignment must not be null");
            }
            subscripts.add(Integer.valueOf(index));
        }
        ArrayLiteral array = ArrayLiteral.parse(
                requireNonNullElse(casts().print(container), "{}"),
                catalog.type(type.element()).delimiter());
        Value old = Value.of(new SqlType(type.element(), container.type().typmod(), 0), array.get(subscripts));
        Value element = replace(variable, old, path.subList(subscripts.size(), path.size()), value);
        return Value.of(
                new SqlType(type.oid(), container.type().typmod(), 0),
                array.with(subscripts, element.text()).print());
    }

    /** Has Postgres assign to a slice, or to a subscript of another type than an array, such as {@code jsonb}. */
    private Value replaceOnShard(Value container, List<Selector> path, Value value) {
        String selectors = path.stream()
                .map(selector -> switch (selector) {
                    case Selector.Subscript subscript -> "[" + bound(subscript.index()) + "]";
                    case Selector.Slice slice -> "[" + bound(slice.lower()) + ":" + bound(slice.upper()) + "]";
                    default -> selector.toSql();
                })
                .collect(joining());
        SqlType base = SqlType.of(run.catalog().baseType(container.type().oid()).oid());
        // A string or a NULL that has become text stands for a literal, which takes the type that is wanted.
        String assigned =
                value.type().oid() == Oid.TEXT || value.type().equals(SqlType.LITERAL) ? literal(value) : typed(value);
        return Value.of(
                base,
                run.host()
                        .computeInBlock(
                                "v %s := %s;".formatted(typeName(base), literal(container)),
                                "v" + selectors + " := " + assigned + ";",
                                "v"));
    }

    private String bound(@Nullable Expression bound) {
        return bound == null
                ? ""
                : bound instanceof Literal ? bound.toSql() : typed(new Expressions(run, scope).evaluate(bound));
    }

    private String typed(Value value) {
        return literal(value) + "::" + typeName(value.type());
    }

    private static String literal(Value value) {
        return value.text() == null ? "NULL" : Quoting.string(value.text());
    }

    private String typeName(SqlType type) {
        return Names.typeName(run.catalog().type(type.oid())).toSql();
    }

    private Casts casts() {
        return new Casts(run.host());
    }
}
