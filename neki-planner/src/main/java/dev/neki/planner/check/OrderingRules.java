package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.INVALID_COLUMN_REFERENCE;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.UNDEFINED_FUNCTION;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Window;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.bound.WindowFrame;
import dev.neki.planner.bound.WindowSpec;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.TypeRules;
import java.util.List;
import java.util.Set;

/** Checks that values can be compared where rows are sorted, grouped or framed by them. */
record OrderingRules(Catalog catalog) {
    /** The built-in types that have neither an order nor an equality by which rows could be grouped. */
    private static final Set<String> INCOMPARABLE =
            Set.of("json", "jsonpath", "xml", "point", "line", "lseg", "box", "path", "polygon", "circle");

    void requireEquality(List<? extends Scalar> keys) {
        keys.forEach(key -> requireComparable(key, "equality"));
    }

    void requireOrder(List<SortKey> keys) {
        keys.stream().filter(key -> key.using() == null).forEach(key -> requireComparable(key.value(), "ordering"));
    }

    /** An aggregate with DISTINCT can sort only by its arguments. */
    static void checkDistinct(Scalar.AggregateCall call) {
        rejectIf(
                call.distinct()
                        && call.order().stream()
                                .anyMatch(key -> call.arguments().stream()
                                        .noneMatch(argument -> mayEqual(argument, key.value()))),
                INVALID_COLUMN_REFERENCE,
                "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list");
    }

    /** Subqueries that are written alike are bound to different columns, so they are compared by what they use. */
    private static boolean mayEqual(Scalar one, Scalar other) {
        return Scalars.hasSubquery(one)
                ? Trees.freeColumns(one).equals(Trees.freeColumns(other))
                : withoutSpelling(one).equals(withoutSpelling(other));
    }

    /** Leaves out the texts of constants, the types of parameters, and whether a cast was written. */
    private static Scalar withoutSpelling(Scalar value) {
        return switch (value.map(OrderingRules::withoutSpelling)) {
            case Scalar.Constant constant -> Scalar.TRUE;
            case Scalar.Parameter parameter -> Scalar.TRUE;
            case Scalar.Cast cast
            when cast.value().equals(Scalar.TRUE)
                    || cast.value().type().oid() == cast.type().oid() -> cast.value();
            case Scalar.Cast cast -> new Scalar.Cast(cast.value(), cast.type(), cast.method(), cast.function(), false);
            case Scalar other -> other;
        };
    }

    void check(WindowSpec window) {
        requireOrder(window.order());
        requireEquality(window.partition());
        WindowFrame frame = window.frame();
        if (frame != null && frame.unit() == Window.Unit.RANGE) {
            frame.clause()
                    .operands()
                    .forEach(offset ->
                            checkOffset(window.order().getFirst().value().type(), offset.type()));
        }
    }

    private void checkOffset(SqlType key, SqlType offset) {
        TypeRules rules = new TypeRules(catalog);
        int ordered = rules.base(key.oid());
        if (!key.isInferred() || !offset.isInferred() || !catalog.type(ordered).isBuiltIn()) {
            return;
        }
        int wanted = switch (ordered) {
            case Oid.INT2, Oid.INT4, Oid.INT8 -> Oid.INT8;
            case Oid.NUMERIC -> Oid.NUMERIC;
            case Oid.FLOAT4, Oid.FLOAT8 -> Oid.FLOAT8;
            case Oid.DATE, Oid.TIME, Oid.TIMETZ, Oid.TIMESTAMP, Oid.TIMESTAMPTZ, Oid.INTERVAL -> Oid.INTERVAL;
            default -> 0;
        };
        rejectIf(
                wanted == 0 || !rules.converts(offset.oid(), wanted, PgCast.Context.IMPLICIT),
                NOT_SUPPORTED,
                "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s and offset type %s",
                rules.describe(ordered),
                rules.describe(offset.oid()));
    }

    private void requireComparable(Scalar value, String operator) {
        catalog.findType(value.type().oid())
                .map(type -> catalog.baseType(type.oid()))
                .map(type -> type.isArray() ? catalog.baseType(type.element()) : type)
                .filter(type -> type.isBuiltIn() && INCOMPARABLE.contains(type.name()))
                .filter(type -> catalog.userObjects().operators().stream().noneMatch(own -> own.left() == type.oid()))
                .ifPresent(type -> {
                    throw new BindException(
                            UNDEFINED_FUNCTION,
                            "could not identify an " + operator + " operator for type " + type.name());
                });
    }
}
