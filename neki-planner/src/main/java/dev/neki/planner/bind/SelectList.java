package dev.neki.planner.bind;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.SelectItem;
import dev.neki.planner.bind.Source.Field;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.naming.ExpressionNames;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** The outputs of a query level, followed by the values that only ORDER BY or DISTINCT ON needs. */
final class SelectList {
    private final ExpressionBinder expressions;
    private final List<String> names = new ArrayList<>();
    private final List<Scalar> values = new ArrayList<>();
    private final Map<Expression, Integer> written = new HashMap<>();

    SelectList(ExpressionBinder expressions) {
        this.expressions = expressions;
    }

    void add(SelectItem item) {
        Expression expression = item.expression();
        new NameBinder(expressions).star(expression).ifPresentOrElse(fields -> fields.forEach(this::add), () -> {
            written.putIfAbsent(expression, values.size());
            add(new Field(
                    item.alias() == null ? ExpressionNames.of(expression) : item.alias(),
                    expressions.bind(expression)));
        });
    }

    void add(Field field) {
        names.add(field.name());
        values.add(field.value());
    }

    /** Returns the names of the outputs. */
    List<String> names() {
        return names;
    }

    List<Scalar> values() {
        return values;
    }

    /** Returns the place of what an ORDER BY or DISTINCT ON item means, which is added if it is not there. */
    int sortTarget(Expression item, String clause) {
        return settled(reference(item, clause).orElseGet(() -> place(item)));
    }

    /** Returns what a GROUP BY item means. Unlike in ORDER BY, a column of FROM hides an output of the same name. */
    Scalar groupKey(Expression item) {
        boolean isInput = isBareName(item)
                && expressions
                        .scope()
                        .localColumn(((ColumnRef) item).names().getFirst())
                        .isPresent();
        OptionalInt output = isInput ? OptionalInt.empty() : reference(item, "GROUP BY");
        return output.isPresent()
                ? values.get(settled(output.getAsInt()))
                : expressions.conversions().settle(expressions.bind(item));
    }

    int settled(int index) {
        values.set(index, expressions.conversions().settle(values.get(index)));
        return index;
    }

    private int place(Expression item) {
        Integer known = written.get(item);
        if (known != null) {
            return known;
        }
        Scalar value = expressions.bind(item);
        if (!values.contains(value)) {
            values.add(value);
        }
        written.put(item, values.indexOf(value));
        return values.indexOf(value);
    }

    private OptionalInt reference(Expression item, String clause) {
        if (item instanceof Literal literal) {
            if (literal.kind() != Literal.Kind.INTEGER) {
                throw new BindException(BindException.SYNTAX_ERROR, "non-integer constant in " + clause);
            }
            int position = Integer.parseInt(literal.value());
            if (position < 1 || position > names.size()) {
                throw new BindException(
                        BindException.INVALID_COLUMN_REFERENCE,
                        clause + " position " + position + " is not in select list");
            }
            return OptionalInt.of(position - 1);
        }
        if (!isBareName(item)) {
            return OptionalInt.empty();
        }
        String name = ((ColumnRef) item).names().getFirst();
        int[] named = IntStream.range(0, names.size())
                .filter(index -> names.get(index).equals(name))
                .toArray();
        if (IntStream.of(named).mapToObj(values::get).distinct().count() > 1) {
            throw new BindException(BindException.AMBIGUOUS_COLUMN, clause + " \"" + name + "\" is ambiguous");
        }
        return IntStream.of(named).findFirst();
    }

    private static boolean isBareName(Expression item) {
        return item instanceof ColumnRef column
                && !column.star()
                && column.names().size() == 1;
    }
}
