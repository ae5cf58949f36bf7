package dev.neki.planner.code;

import dev.neki.eval.type.Oid;
import dev.neki.parser.plpgsql.Target;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Expressions;
import dev.neki.planner.typing.TypeRules;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Binds the assignment of values and rows to variables, with the casts that PL/pgSQL makes for it. */
record Assignments(Catalog catalog, VariableTable variables, List<Scalar> expressions) {
    /** Notes that the code evaluates a value as this type, and returns the converted value. */
    Scalar convert(Scalar value, SqlType type) {
        Scalar converted = cast(value, type);
        expressions.add(converted);
        return converted;
    }

    /** Binds {@code target := value}, for the value in any of these rows. */
    void assign(Target target, Rel rows, Scalar value) {
        Namespace.Found found = variables.names().find(target.name()).orElse(null);
        if (found == null) {
            convert(value, SqlType.UNINFERRED);
        } else if (!target.selectors().isEmpty() || found.rest().size() > 1) {
            // Which part gets the value is left open, and so the cast to its type.
            expressions.add(value);
            clobber(found);
        } else if (found.rest().isEmpty()) {
            assign(found.variable(), rows, value);
        } else {
            Column field = variables.place(found);
            variables.assign(field, rows, convert(value, field.type()));
        }
    }

    void assign(Variable variable, Rel rows, Scalar value) {
        variables.assign(variable.whole(), rows, convert(value, variable.whole().type()));
        if (variable.isRecord()) {
            variables.forgetShape(variable);
        }
        variable.fields()
                .values()
                .forEach(field -> variables.assign(field, Rel.Values.ONE_ROW, variables.unknown(field.type())));
    }

    /**
     * Binds an INTO, or the targets of a loop.
     *
     * @param query null if its columns are not known
     * @param mayBeEmpty whether the targets become NULL if there is no row
     */
    void assignRow(List<Target> targets, @Nullable BoundStatement query, boolean mayBeEmpty) {
        Variable row = targets.size() != 1
                ? null
                : variables
                        .names()
                        .find(targets.getFirst().name())
                        .filter(found ->
                                found.rest().isEmpty() && found.variable().mayBeRow())
                        .map(Namespace.Found::variable)
                        .orElse(null);
        if (row != null) {
            assignRow(row, query, mayBeEmpty);
            return;
        }
        for (int index = 0; index < targets.size(); index++) {
            boolean given = query != null && index < query.outputs().size();
            if (query != null && given) {
                assign(targets.get(index), query.root(), query.outputs().get(index));
            }
            if (!given || mayBeEmpty) {
                assign(
                        targets.get(index),
                        Rel.Values.ONE_ROW,
                        query == null
                                ? variables.unknown(SqlType.UNINFERRED)
                                : Scalar.Constant.of(null, SqlType.LITERAL));
            }
        }
    }

    void assignRow(Variable row, @Nullable BoundStatement query, boolean mayBeEmpty) {
        List<Column> declared = List.copyOf(row.fields().values());
        if (query == null
                || !(row.isRecord()
                        ? Set.copyOf(query.names()).size() == query.names().size()
                        : declared.size() == query.outputs().size())) {
            assign(row, Rel.Values.ONE_ROW, variables.unknown(SqlType.UNINFERRED));
            return;
        }
        variables.assign(
                row.whole(), Rel.Values.ONE_ROW, variables.unknown(row.whole().type()));
        for (int index = 0; index < query.outputs().size(); index++) {
            Column value = query.outputs().get(index);
            Column field = row.isRecord()
                    ? variables.recordField(row, query.names().get(index), value.type())
                    : declared.get(index);
            if (field != null) {
                variables.assign(field, query.root(), convert(value, field.type()));
                if (mayBeEmpty) {
                    variables.assign(field, Rel.Values.ONE_ROW, Scalar.Constant.of(null, field.type()));
                }
            }
        }
    }

    /** Notes that a variable, or one of its fields, gets a value of any type. */
    void clobber(Namespace.Found found) {
        Column anything = variables.unknown(SqlType.UNINFERRED);
        if (found.rest().isEmpty()) {
            assign(found.variable(), Rel.Values.ONE_ROW, anything);
        } else {
            Column field = variables.place(
                    new Namespace.Found(found.variable(), found.rest().subList(0, 1)));
            variables.assign(field, Rel.Values.ONE_ROW, convert(anything, field.type()));
        }
    }

    /** PL/pgSQL converts through text where there is no assignment cast, and a row field by field. */
    private Scalar cast(Scalar value, SqlType type) {
        TypeRules rules = new TypeRules(catalog);
        int source = value.type().oid();
        if (type.oid() == Oid.RECORD) {
            return value;
        }
        boolean byField = source != type.oid()
                && source != Oid.UNKNOWN
                && rules.isComposite(type.oid())
                && !(value instanceof Scalar.Row);
        if (source == 0 || !type.isInferred() || byField) {
            expressions.add(value);
            return new Scalar.Cast(variables.unknown(SqlType.UNINFERRED), type, Scalar.Cast.Method.OTHER, null, false);
        }
        try {
            return new Expressions(catalog).assign(value, type);
        } catch (BindException noCast) {
            return new Scalar.Cast(value, type, Scalar.Cast.Method.OTHER, null, false);
        }
    }
}
