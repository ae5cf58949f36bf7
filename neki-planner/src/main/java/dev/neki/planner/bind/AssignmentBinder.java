package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Assignment;
import dev.neki.parser.ast.ColumnTarget;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.RowConstructor;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.Subquery;
import dev.neki.planner.bound.Modification.Target;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery.SharedRow;
import dev.neki.planner.bound.Subquery.Single;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Binds the columns that INSERT and SET write, and converts values for them. */
record AssignmentBinder(ExpressionBinder expressions, WriteTarget table) {
    /** A column, or a part of one, and the type of what is stored there. */
    record Place(Target target, SqlType type, SqlType declared) {}

    /** Returns the places of an INSERT's values: those listed, or else the table's first columns. */
    List<Place> places(List<ColumnTarget> listed, int count) {
        List<ColumnTarget> columns = listed.isEmpty()
                ? table.columnNames().stream()
                        .limit(count)
                        .map(ColumnTarget::of)
                        .toList()
                : listed;
        if (columns.size() != count) {
            throw new BindException(
                    BindException.SYNTAX_ERROR,
                    count > columns.size()
                            ? "INSERT has more expressions than target columns"
                            : "INSERT has more target columns than expressions");
        }
        List<Place> places = columns.stream().map(this::place).toList();
        requireDistinct(places.stream().map(Place::target).toList(), "42701");
        return places;
    }

    /** Binds a row in which DEFAULT and stars may stand. */
    List<Scalar> row(List<Expression> items) {
        List<Scalar> values = new ArrayList<>();
        for (Expression item : items) {
            if (item instanceof DefaultValue) {
                values.add(new Scalar.Default(SqlType.UNINFERRED));
            } else {
                values.addAll(new NameBinder(expressions).spread(List.of(item)));
            }
        }
        return values;
    }

    List<Scalar> convert(List<Scalar> values, List<Place> places) {
        if (values.size() != places.size()) {
            throw new BindException(BindException.SYNTAX_ERROR, "number of columns does not match number of values");
        }
        return IntStream.range(0, values.size())
                .mapToObj(index -> convert(values.get(index), places.get(index)))
                .toList();
    }

    List<Write> writes(List<Scalar> values, List<Place> places) {
        List<Scalar> converted = convert(values, places);
        return IntStream.range(0, places.size())
                .mapToObj(index -> new Write(places.get(index).target, converted.get(index)))
                .toList();
    }

    List<Write> set(List<Assignment> assignments) {
        List<Write> writes = new ArrayList<>();
        for (Assignment assignment : assignments) {
            List<Place> places = assignment.targets().stream().map(this::place).toList();
            writes.addAll(writes(values(assignment), places));
        }
        requireDistinct(writes.stream().map(Write::target).toList(), BindException.SYNTAX_ERROR);
        return List.copyOf(writes);
    }

    private List<Scalar> values(Assignment assignment) {
        Expression value = assignment.value();
        if (!assignment.multiple()) {
            return value instanceof DefaultValue ? row(List.of(value)) : List.of(expressions.bind(value));
        }
        if (value instanceof RowConstructor row) {
            return row(row.fields());
        }
        if (!(value instanceof Subquery subquery && subquery.kind() == Subquery.Kind.SCALAR)) {
            throw new BindException(
                    BindException.NOT_SUPPORTED,
                    "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression");
        }
        // The subquery is repeated for each column. That is the same unless it is volatile.
        Integer sharedId = null;
        List<Scalar> values = new ArrayList<>();
        BoundQuery query;
        do {
            query = new SubqueryBinder(expressions).query(subquery.query());
            if (query.columns().size() != assignment.targets().size()) {
                throw new BindException(
                        BindException.SYNTAX_ERROR, "number of columns does not match number of values");
            }
            if (sharedId == null
                    && query.columns().size() > 1
                    && Trees.volatility(query.rel()) == Volatility.VOLATILE) {
                sharedId = expressions.binding().ids().next();
            }
            values.add(new Single(
                    query.rel(),
                    query.columns().get(values.size()),
                    sharedId == null ? null : new SharedRow(sharedId, query.columns())));
        } while (values.size() < query.columns().size());
        return values;
    }

    private Scalar convert(Scalar value, Place place) {
        if (value instanceof Scalar.Default) {
            return new Scalar.Default(place.type);
        }
        // A parameter gets the column's own type, even where the value is then converted to a plainer one.
        Scalar typed = value instanceof Scalar.Parameter && value.type().oid() == Oid.UNKNOWN
                ? expressions.conversions().implicit(value, place.declared.oid())
                : value;
        return expressions.conversions().assign(typed, place.type, "column \"" + place.target.name() + "\"");
    }

    private Place place(ColumnTarget syntax) {
        Attribute column = table.column(syntax.name());
        SqlType type = Binder.typeOf(column);
        List<Selector> selectors = syntax.selectors();
        Template.Builder path = Template.builder();
        int index = 0;
        while (index < selectors.size()) {
            if (selectors.get(index) instanceof Selector.Field field) {
                path.text("." + Quoting.identifier(field.name()));
                type = fieldType(type, field.name());
                index++;
            } else if (selectors.get(index) instanceof Selector.AllFields) {
                throw new BindException(BindException.NOT_SUPPORTED, "row expansion via \"*\" is not supported here");
            } else {
                Subscripts.Applied applied = new Subscripts(expressions).append(path, type, selectors, index);
                type = applied.type();
                index = applied.end();
            }
        }
        return new Place(
                new Target(column.number(), column.name(), selectors.isEmpty() ? null : path.build()),
                withoutLengths(type),
                type);
    }

    /**
     * SQL has no cast that fails on a string that is too long inside an array, as storing the array must. So the value
     * stays a plain array, and the lengths and domains are left to the shard's own assignment.
     */
    private SqlType withoutLengths(SqlType type) {
        Catalog catalog = expressions.binding().catalog();
        int element = type.isInferred() ? catalog.baseType(type.oid()).element() : 0;
        PgType strings = element == 0 ? null : catalog.baseType(element);
        return strings != null
                        && Set.of(Oid.VARCHAR, Oid.BPCHAR, Oid.BIT, Oid.VARBIT).contains(strings.oid())
                ? SqlType.of(strings.array()).withCollation(type.collation())
                : type;
    }

    private SqlType fieldType(SqlType row, String name) {
        return new RowShapes(expressions.binding())
                .of(row).orElse(List.of()).stream()
                        .filter(field -> field.name().equals(name))
                        .findFirst()
                        .orElseThrow(() -> new BindException(
                                BindException.UNDEFINED_COLUMN, "cannot assign to missing field \"" + name + "\""))
                        .type();
    }

    private static void requireDistinct(List<Target> targets, String sqlState) {
        Set<Integer> seen = new HashSet<>();
        for (Target target : targets) {
            if (target.path() == null && !seen.add(target.number())) {
                throw new BindException(sqlState, "column \"" + target.name() + "\" specified more than once");
            }
        }
    }
}
