package dev.neki.planner.bind;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A name in FROM and the columns that it offers.
 *
 * @param name empty for an item that has none
 * @param fields what a star expands to
 * @param hidden more columns, which only their names find
 * @param table the table behind it, which has system columns and perhaps a primary key
 * @param unqualified whether its columns are found without its name, which those inside a join are not
 */
record Source(
        String name,
        List<Field> fields,
        List<Field> hidden,
        Supplier<Scalar> wholeRow,
        @Nullable ScannedTable table,
        List<Integer> lockable,
        boolean unqualified) {
    /** A column by the name that the query knows it under. */
    record Field(String name, Scalar value) {
        /** Pairs values with names, of which {@code aliases} replaces the first ones. */
        static List<Field> list(String owner, List<? extends Scalar> values, List<String> names, List<String> aliases) {
            if (aliases.size() > values.size()) {
                throw new BindException(
                        BindException.INVALID_COLUMN_REFERENCE,
                        "table \"" + owner + "\" has " + values.size() + " columns available but " + aliases.size()
                                + " columns specified");
            }
            return IntStream.range(0, values.size())
                    .mapToObj(index ->
                            new Field((index < aliases.size() ? aliases : names).get(index), values.get(index)))
                    .toList();
        }

        static List<Scalar> values(List<Field> fields) {
            return fields.stream().map(Field::value).toList();
        }

        static List<String> names(List<Field> fields) {
            return fields.stream().map(Field::name).toList();
        }
    }

    Source named(String other) {
        return new Source(other, fields, hidden, wholeRow, table, lockable, unqualified);
    }

    Source qualifiedOnly() {
        return new Source(name, fields, hidden, wholeRow, table, lockable, false);
    }

    /** Returns the columns of this name; a subquery may have several. */
    List<Scalar> find(String column) {
        List<Scalar> found = new ArrayList<>(1);
        for (Field field : fields) {
            if (field.name.equals(column)) {
                found.add(field.value);
            }
        }
        hidden.stream().filter(field -> field.name.equals(column)).forEach(field -> found.add(field.value));
        Column system = found.isEmpty() && table != null ? table.systemColumn(column) : null;
        return system == null ? found : List.of(system);
    }
}
