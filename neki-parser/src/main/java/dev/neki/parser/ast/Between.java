package dev.neki.parser.ast;

import org.jspecify.annotations.Nullable;

/** {@code operand [NOT] BETWEEN [SYMMETRIC] low AND high}. */
public record Between(
        Expression operand, Expression low, Expression high, boolean negated, boolean symmetric, Position position)
        implements Expression {
    public Between(Expression operand, Expression low, Expression high, boolean negated, boolean symmetric) {
        this(operand, low, high, negated, symmetric, Position.NONE);
    }

    public Between withOperand(Expression replacement) {
        return new Between(replacement, low, high, negated, symmetric, position);
    }

    public Between withLow(Expression replacement) {
        return new Between(operand, replacement, high, negated, symmetric, position);
    }

    public Between withHigh(Expression replacement) {
        return new Between(operand, low, replacement, negated, symmetric, position);
    }

    public Between withNegated(boolean replacement) {
        return new Between(operand, low, high, replacement, symmetric, position);
    }

    public Between withSymmetric(boolean replacement) {
        return new Between(operand, low, high, negated, replacement, position);
    }

    @Override
    public Precedence precedence() {
        return Precedence.PATTERN;
    }

    @Override
    public void print(SqlWriter out) {
        out.tighter(operand, Precedence.PATTERN)
                .keywordIf(negated, "NOT")
                .keyword("BETWEEN")
                .keywordIf(symmetric, "SYMMETRIC");
        out.restricted(low).keyword("AND").tighter(high, Precedence.PATTERN);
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
