package dev.neki.planner.bind;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Indirection;
import dev.neki.parser.ast.Selector;
import dev.neki.planner.bind.Source.Field;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Binds references to columns, stars, fields and subscripts. */
record NameBinder(ExpressionBinder expressions) {
    Scalar parameter(int number) {
        return expressions.binding().parameters().reference(number);
    }

    Scalar column(ColumnRef reference) {
        List<String> names = reference.names();
        if (reference.star()) {
            return source(names).wholeRow();
        }
        String name = names.getLast();
        if (names.size() == 1) {
            return scope().column(name)
                    .or(() -> scope().source("", name).map(Scope.Found::wholeRow))
                    .orElseThrow(() -> undefined("\"" + name + "\""));
        }
        Optional<Scalar> parameter =
                names.size() == 2 && scope().source("", names.getFirst()).isEmpty()
                        ? scope().outermost().localColumn(names.getFirst())
                        : Optional.empty();
        if (parameter.isPresent()) {
            return select(parameter.get(), name);
        }
        Scope.Found source = source(names.subList(0, names.size() - 1));
        return source.column(name)
                .or(() -> new CallBinder(expressions).onRow(name, source.wholeRow()))
                .orElseThrow(() -> undefined(String.join(".", names)));
    }

    Scalar indirection(Indirection indirection) {
        List<Selector> selectors = indirection.selectors();
        Optional<Scalar> direct = selectors.getFirst() instanceof Selector.Field field
                ? wholeRowSource(indirection.base()).flatMap(source -> source.column(field.name()))
                : Optional.empty();
        Scalar value = direct.orElseGet(() -> expressions.bind(indirection.base()));
        int index = direct.isPresent() ? 1 : 0;
        while (index < selectors.size()) {
            Selector selector = selectors.get(index);
            if (selector instanceof Selector.Field field) {
                value = select(value, field.name());
                index++;
            } else if (selector instanceof Selector.AllFields) {
                throw new BindException(BindException.NOT_SUPPORTED, "row expansion via \"*\" is not supported here");
            } else {
                Template.Builder text =
                        Template.builder().text("(").operand(value).text(")");
                Subscripts.Applied applied = new Subscripts(expressions).append(text, value.type(), selectors, index);
                value = new Scalar.Opaque(text.build(), applied.type(), Volatility.IMMUTABLE);
                index = applied.end();
            }
        }
        return value;
    }

    /** Returns the columns that the expression stands for if it ends in a star. */
    Optional<List<Field>> star(Expression expression) {
        if (expression instanceof ColumnRef reference && reference.star()) {
            return new VariableBinder(scope())
                    .fields(reference)
                    .or(() -> Optional.of(
                            reference.names().isEmpty()
                                    ? all()
                                    : source(reference.names()).fields()));
        }
        if (!(expression instanceof Indirection path && path.selectors().getLast() instanceof Selector.AllFields)) {
            return Optional.empty();
        }
        List<Selector> steps = path.selectors().subList(0, path.selectors().size() - 1);
        Expression row = steps.isEmpty() ? path.base() : new Indirection(path.base(), steps);
        return wholeRowSource(row).map(Scope.Found::fields).or(() -> Optional.of(fieldsOf(row)));
    }

    /** Binds a list in which a star stands for several values. */
    List<Scalar> spread(List<Expression> items) {
        List<Scalar> values = new ArrayList<>();
        for (Expression item : items) {
            star(item)
                    .ifPresentOrElse(
                            fields -> values.addAll(Field.values(fields)), () -> values.add(expressions.bind(item)));
        }
        return List.copyOf(values);
    }

    /** Returns the named field of a row, if it has one. */
    Optional<Scalar> field(Scalar row, String name) {
        List<RowShapes.Field> shape =
                new RowShapes(expressions.binding()).of(row).orElse(List.of());
        for (int index = 0; index < shape.size(); index++) {
            if (shape.get(index).name().equals(name)) {
                return Optional.of(
                        row instanceof Scalar.Row known && !known.names().isEmpty()
                                ? known.fields().get(index)
                                : selection(row, shape, index));
            }
        }
        return Optional.empty();
    }

    private Scalar select(Scalar row, String name) {
        if (!row.type().isInferred()) {
            return selection(row, name, SqlType.UNINFERRED);
        }
        return field(row, name)
                .or(() -> new CallBinder(expressions).onRow(name, row))
                .orElseThrow(() -> undefined("\"" + name + "\""));
    }

    /** A column definition list tells Postgres the fields of a record that it cannot trace to its source. */
    private Scalar selection(Scalar row, List<RowShapes.Field> shape, int index) {
        RowShapes.Field field = shape.get(index);
        if (!field.ofWholeRow() || !shape.stream().allMatch(each -> each.type().isInferred())) {
            return selection(row, field.name(), field.type());
        }
        TypeNames types = new TypeNames(expressions.binding().catalog());
        String definitions = IntStream.range(0, shape.size())
                .mapToObj(place -> {
                    SqlType type = shape.get(place).type();
                    return "f" + (place + 1) + " " + types.name(type.oid())
                            + (type.collation() == 0 ? "" : " COLLATE " + types.collation(type.collation()));
                })
                .collect(Collectors.joining(", "));
        Template select = Template.builder()
                .text("(SELECT fields.f" + (index + 1) + " FROM pg_catalog.unnest(ARRAY[")
                .operand(row)
                .text("]) AS fields (" + definitions + "))")
                .build();
        return new Scalar.Opaque(select, field.type(), Volatility.IMMUTABLE);
    }

    private static Scalar selection(Scalar row, String name, SqlType type) {
        return new Scalar.Opaque(Template.fieldOf(row, name), type, Volatility.IMMUTABLE);
    }

    private List<Field> fieldsOf(Expression syntax) {
        Scalar row = expressions.bind(syntax);
        return new RowShapes(expressions.binding())
                        .of(row)
                        .orElseThrow(() -> new BindException(
                                BindException.WRONG_OBJECT_TYPE, "the value before .* has no known fields"))
                        .stream()
                        .map(field -> new Field(field.name(), select(expressions.again(row, syntax), field.name())))
                        .toList();
    }

    private List<Field> all() {
        List<Source> sources =
                scope().sources().stream().filter(Source::unqualified).toList();
        if (sources.isEmpty()) {
            throw new BindException(BindException.SYNTAX_ERROR, "SELECT * with no tables specified is not valid");
        }
        return sources.stream()
                .flatMap(source -> new Scope.Found(scope(), source).fields().stream())
                .toList();
    }

    private Optional<Scope.Found> wholeRowSource(Expression expression) {
        if (!(expression instanceof ColumnRef reference) || reference.names().size() != 1) {
            return Optional.empty();
        }
        String name = reference.names().getFirst();
        return reference.star() || scope().column(name).isEmpty() ? scope().source("", name) : Optional.empty();
    }

    private Scope.Found source(List<String> names) {
        if (names.isEmpty() || names.size() > 3) {
            throw new BindException(BindException.SYNTAX_ERROR, "improper column reference");
        }
        String schema = names.size() == 1 ? "" : names.get(names.size() - 2);
        return scope().source(schema, names.getLast())
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_TABLE,
                        "missing FROM-clause entry for table \"" + names.getLast() + "\""));
    }

    private Scope scope() {
        return expressions.scope();
    }

    private static BindException undefined(String column) {
        return new BindException(BindException.UNDEFINED_COLUMN, "column " + column + " does not exist");
    }
}
