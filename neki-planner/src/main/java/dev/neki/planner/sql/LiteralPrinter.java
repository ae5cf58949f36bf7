package dev.neki.planner.sql;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgType;
import java.util.regex.Pattern;

/** Prints constants and parameters so that Postgres gives each its type and collation. */
record LiteralPrinter(Draft draft) {
    private static final Pattern INTEGER = Pattern.compile("-?\\d{1,9}");
    private static final Pattern BIGINT = Pattern.compile("-?[1-9]\\d{10,17}");
    private static final Pattern DECIMAL = Pattern.compile("-?\\d+\\.\\d+");
    private static final Pattern BOOLEAN = Pattern.compile("true|false");

    String constant(Scalar.Constant constant) {
        String text = constant.text();
        return text != null && showsItsType(text, constant.type()) ? text : typed(constant);
    }

    /** Prints a constant for a place where an untyped literal would get its type. */
    String untyped(Scalar.Constant constant) {
        String text = constant.text();
        return text != null && showsItsType(text, constant.type()) && !text.startsWith("-") ? text : quoted(constant);
    }

    String typed(Scalar.Constant constant) {
        String value = cast(quoted(constant), constant.type());
        boolean padsDomain = constant.text() == null
                && constant.type().isInferred()
                && draft.catalog().type(constant.type().oid()).kind() == PgType.Kind.DOMAIN;
        // Casting NULL would fail on a NOT NULL domain.
        return padsDomain ? "(SELECT " + value + " WHERE false)" : value;
    }

    String parameter(Scalar.Parameter parameter) {
        return draft.forDisplay()
                ? "$" + parameter.number()
                : cast(draft.placeholder(new Slot.Parameter(parameter.number(), parameter.type())), parameter.type());
    }

    String outer(Column column) {
        return draft.forDisplay() ? column.name() : cast(draft.placeholder(new Slot.Outer(column)), column.type());
    }

    private String cast(String value, SqlType type) {
        if (!type.isInferred() || type.oid() == Oid.UNKNOWN) {
            return value;
        }
        String cast = value + "::" + draft.typeName(type);
        boolean collates = type.collation() != 0
                && type.collation() != draft.catalog().type(type.oid()).collation();
        // The subquery makes the collation implicit, as that of a column is.
        return collates ? "(SELECT " + cast + " COLLATE " + draft.types().collation(type.collation()) + ")" : cast;
    }

    private static String quoted(Scalar.Constant constant) {
        return constant.text() == null ? "NULL" : Quoting.string(constant.text());
    }

    private static boolean showsItsType(String text, SqlType type) {
        return type.modifier() < 0
                && switch (type.oid()) {
                    case Oid.INT4 -> INTEGER.matcher(text).matches();
                    case Oid.INT8 -> BIGINT.matcher(text).matches();
                    case Oid.NUMERIC -> DECIMAL.matcher(text).matches();
                    case Oid.BOOL -> BOOLEAN.matcher(text).matches();
                    default -> false;
                };
    }
}
