package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call of a function, aggregate or window function.
 *
 * @param orderBy the ORDER BY among the arguments, or that of WITHIN GROUP if {@code withinGroup}
 */
public record FunctionCall(
        QualifiedName name,
        List<Expression> arguments,
        Form form,
        List<SortKey> orderBy,
        boolean withinGroup,
        @Nullable Expression filter,
        @Nullable Window over,
        Position position)
        implements Expression {
    public FunctionCall {
        arguments = List.copyOf(arguments);
        orderBy = List.copyOf(orderBy);
    }

    public FunctionCall(
            QualifiedName name,
            List<Expression> arguments,
            Form form,
            List<SortKey> orderBy,
            boolean withinGroup,
            @Nullable Expression filter,
            @Nullable Window over) {
        this(name, arguments, form, orderBy, withinGroup, filter, over, Position.NONE);
    }

    /** How the arguments are written. */
    public enum Form {
        PLAIN,
        /** {@code count(*)}, with no arguments. */
        STAR,
        DISTINCT,
        /** The last argument is marked VARIADIC. */
        VARIADIC,
        /**
         * Special syntax that stands for a call of a {@code pg_catalog} function, with the arguments in that function's
         * order: EXTRACT, SUBSTRING, POSITION, OVERLAY, TRIM, NORMALIZE, IS NORMALIZED, AT TIME ZONE, AT LOCAL, OVERLAPS,
         * COLLATION FOR and XMLEXISTS.
         */
        SQL_SYNTAX
    }

    public FunctionCall(QualifiedName name, List<Expression> arguments, Form form, Position position) {
        this(name, arguments, form, List.of(), false, null, null, position);
    }

    public static FunctionCall of(QualifiedName name, List<Expression> arguments) {
        return new FunctionCall(name, arguments, Form.PLAIN, Position.NONE);
    }

    public FunctionCall withArguments(List<Expression> replacement) {
        return new FunctionCall(name, replacement, form, orderBy, withinGroup, filter, over, position);
    }

    public FunctionCall withName(QualifiedName replacement) {
        return new FunctionCall(replacement, arguments, form, orderBy, withinGroup, filter, over, position);
    }

    public FunctionCall withForm(Form replacement) {
        return new FunctionCall(name, arguments, replacement, orderBy, withinGroup, filter, over, position);
    }

    public FunctionCall withOrderBy(List<SortKey> replacement) {
        return new FunctionCall(name, arguments, form, replacement, withinGroup, filter, over, position);
    }

    public FunctionCall withWithinGroup(boolean replacement) {
        return new FunctionCall(name, arguments, form, orderBy, replacement, filter, over, position);
    }

    public FunctionCall withFilter(@Nullable Expression replacement) {
        return new FunctionCall(name, arguments, form, orderBy, withinGroup, replacement, over, position);
    }

    public FunctionCall withOver(@Nullable Window replacement) {
        return new FunctionCall(name, arguments, form, orderBy, withinGroup, filter, replacement, position);
    }

    @Override
    public Precedence precedence() {
        return form == Form.SQL_SYNTAX ? SqlSyntaxCalls.precedence(this) : Precedence.PRIMARY;
    }

    @Override
    public void print(SqlWriter out) {
        if (form == Form.SQL_SYNTAX && SqlSyntaxCalls.print(this, out)) {
            return;
        }
        out.name(name)
                .glue()
                .open()
                .keywordIf(form == Form.DISTINCT, "DISTINCT")
                .keywordIf(form == Form.STAR, "*");
        for (int index = 0; index < arguments.size(); index++) {
            if (index > 0) {
                out.comma();
            }
            out.keywordIf(form == Form.VARIADIC && index == arguments.size() - 1, "VARIADIC")
                    .node(arguments.get(index));
        }
        if (withinGroup) {
            out.close().keyword("WITHIN GROUP").open();
        }
        out.list("ORDER BY", orderBy).close();
        Window.printFilterAndOver(out, filter, over);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return Structure.equal(this, other);
    }

    @Override
    public int hashCode() {
        return Structure.hash(this);
    }

    @Override
    public String toString() {
        return Structure.describe(this);
    }
}
