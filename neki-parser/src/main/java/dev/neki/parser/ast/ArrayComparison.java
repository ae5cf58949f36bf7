package dev.neki.parser.ast;

import org.jspecify.annotations.Nullable;

/** {@code left = ANY (array)}. LIKE and its kin are held as their operators, such as {@code ~~}. */
public record ArrayComparison(
        Expression left, QualifiedName operator, Quantifier quantifier, Expression array, Position position)
        implements Expression {
    public ArrayComparison(Expression left, QualifiedName operator, Quantifier quantifier, Expression array) {
        this(left, operator, quantifier, array, Position.NONE);
    }

    public ArrayComparison withLeft(Expression replacement) {
        return new ArrayComparison(replacement, operator, quantifier, array, position);
    }

    public ArrayComparison withOperator(QualifiedName replacement) {
        return new ArrayComparison(left, replacement, quantifier, array, position);
    }

    public ArrayComparison withQuantifier(Quantifier replacement) {
        return new ArrayComparison(left, operator, replacement, array, position);
    }

    public ArrayComparison withArray(Expression replacement) {
        return new ArrayComparison(left, operator, quantifier, replacement, position);
    }

    @Override
    public Precedence precedence() {
        return OperatorCall.symbolLevel(operator);
    }

    @Override
    public void print(SqlWriter out) {
        Precedence level = OperatorCall.symbolLevel(operator);
        out.tighter(left, level).operator(operator).keyword(quantifier).open();
        Subquery.printAsValue(out, array);
        out.close();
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
