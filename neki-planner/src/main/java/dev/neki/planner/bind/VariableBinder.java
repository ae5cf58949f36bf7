package dev.neki.planner.bind;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Decides between a variable of stored code and a column of the same name. */
record VariableBinder(Scope scope) {
    /** Returns the variable that a reference means, if it means one. */
    Optional<Scalar> variable(ColumnRef reference) {
        return find(reference, variables -> variables.find(reference.names()));
    }

    /** Returns the fields that {@code row.*} stands for, if it means a variable. */
    Optional<List<Source.Field>> fields(ColumnRef star) {
        return find(star, variables -> variables.fields(star.names()))
                .map(fields -> fields.stream()
                        .map(field -> new Source.Field(field.name(), field))
                        .toList());
    }

    private <T> Optional<T> find(ColumnRef reference, Function<Variables, Optional<T>> lookUp) {
        Variables variables = scope.binding().variables();
        if (variables == null || reference.names().isEmpty()) {
            return Optional.empty();
        }
        Optional<T> found = lookUp.apply(variables);
        if (found.isEmpty() || variables.conflict() == Variables.Conflict.USE_VARIABLE || !fitsColumn(reference)) {
            return found;
        }
        if (variables.conflict() == Variables.Conflict.USE_COLUMN) {
            return Optional.empty();
        }
        throw new BindException(
                BindException.AMBIGUOUS_COLUMN, "column reference \"" + reference.toSql() + "\" is ambiguous");
    }

    private boolean fitsColumn(ColumnRef reference) {
        List<String> names = reference.names();
        if (names.size() == 1 && !reference.star()) {
            return scope.column(names.getFirst()).isPresent()
                    || scope.source("", names.getFirst()).isPresent();
        }
        // After a table's name, any name may still turn out to be a function of its row.
        List<String> table = reference.star() ? names : names.subList(0, names.size() - 1);
        return scope.source(table.size() == 1 ? "" : table.get(table.size() - 2), table.getLast())
                .filter(source -> reference.star()
                        || source.column(names.getLast()).isPresent()
                        || !scope.binding().catalog().functions(names.getLast()).isEmpty())
                .isPresent();
    }
}
