package dev.neki.parser.ast;

import org.jspecify.annotations.Nullable;

/** An item of ORDER BY. What is not written is null. */
public record SortKey(
        Expression expression,
        @Nullable Direction direction,
        @Nullable QualifiedName using,
        @Nullable Nulls nulls) implements Node {
    /** The order of values. */
    public enum Direction {
        ASC,
        DESC
    }

    /** The place of nulls. */
    public enum Nulls {
        NULLS_FIRST,
        NULLS_LAST
    }

    public SortKey withExpression(Expression replacement) {
        return new SortKey(replacement, direction, using, nulls);
    }

    public SortKey withDirection(@Nullable Direction replacement) {
        return new SortKey(expression, replacement, using, nulls);
    }

    public SortKey withUsing(@Nullable QualifiedName replacement) {
        return new SortKey(expression, direction, replacement, nulls);
    }

    public SortKey withNulls(@Nullable Nulls replacement) {
        return new SortKey(expression, direction, using, replacement);
    }

    @Override
    public void print(SqlWriter out) {
        out.node(expression).keyword(direction);
        if (using != null) {
            out.keyword("USING").operator(using);
        }
        out.keyword(nulls);
    }
}
