package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.INVALID_OBJECT_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Expression;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Conversions;
import dev.neki.planner.typing.TypeRules;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Checks the expressions that DDL stores: their names, types and literals, and what may not occur in them.
 *
 * @param table the table whose columns they may use
 */
public record StoredExpressionRules(Binder binder, @Nullable Relation table) {
    void checkDefault(Expression syntax, Attribute column) {
        checkConstant(syntax, Binder.typeOf(column), "the default of column \"" + column.name() + "\"");
    }

    /** Checks a value of a type that uses no column. {@code place} names it for an error. */
    public void checkConstant(Expression syntax, SqlType type, String place) {
        forbidSubqueries(bind(syntax, null, type, place), place);
    }

    /** Checks what ALTER COLUMN TYPE converts to the column's new type. */
    void checkNewValue(Expression syntax, Attribute column) {
        if (binder.catalog().findType(column.type()).isPresent()) {
            Scalar value =
                    bind(syntax, table, Binder.typeOf(column), "the new value of column \"" + column.name() + "\"");
            forbidSubqueries(value, "USING");
        }
    }

    void checkCondition(Expression condition, String place) {
        forbidSubqueries(bind(condition, table, SqlType.BOOLEAN, place), place);
    }

    void checkPolicy(Expression condition) {
        bind(condition, table, SqlType.BOOLEAN, "a policy");
    }

    /** Postgres first inlines SQL functions, so calls of those do not count. */
    void checkImmutable(Expression syntax, String place) {
        Scalar value = bind(syntax, table, null, place);
        forbidSubqueries(value, place);
        rejectIf(
                Scalars.any(value, this::isMutable),
                INVALID_OBJECT_DEFINITION,
                "functions in %s must be marked IMMUTABLE",
                place);
    }

    private boolean isMutable(Scalar node) {
        if (node instanceof Scalar.Cast cast && cast.method() == Scalar.Cast.Method.THROUGH_TEXT) {
            return hasMutableText(cast.type()) || hasMutableText(cast.value().type());
        }
        return Scalars.functions(node).stream()
                .anyMatch(function -> function.oid() != 0
                        && function.volatility() != Volatility.IMMUTABLE
                        && !binder.catalog().function(function.oid()).language().equals("sql"));
    }

    /** Whether the input and the output function of a type are both only STABLE. */
    private boolean hasMutableText(SqlType type) {
        if (!type.isInferred()) {
            return false;
        }
        PgType base = binder.catalog().baseType(type.oid());
        return base.kind() == PgType.Kind.ENUM
                || (base.name().startsWith("_") && base.isArray())
                || Set.of(Oid.DATE, Oid.TIMESTAMP, Oid.TIMESTAMPTZ).contains(base.oid());
    }

    private Scalar bind(Expression syntax, @Nullable Relation over, @Nullable SqlType type, String place) {
        Scalar bound = binder.unconvertedDefinition(syntax, over, new Ids());
        Scalar value = type == null
                ? bound
                : new Conversions(new TypeRules(binder.catalog()), parameter -> {}).assign(bound, type, place);
        if (Scalars.any(value, node -> node instanceof Scalar.AggregateCall || node instanceof Scalar.WindowCall)) {
            throw new BindException(
                    BindException.GROUPING_ERROR, "aggregate and window functions are not allowed in " + place);
        }
        StatementRules.forbidSets(List.of(value), place);
        new StatementRules(binder).check(value);
        return value;
    }

    private static void forbidSubqueries(Scalar value, String place) {
        if (Scalars.hasSubquery(value)) {
            throw new BindException(BindException.NOT_SUPPORTED, "cannot use subquery in " + place);
        }
    }
}
