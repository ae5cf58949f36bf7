package dev.neki.parser.ast;

import org.jspecify.annotations.Nullable;

/** {@code left = ANY (query)}. LIKE and its kin are held as their operators, such as {@code ~~}. */
public record SubqueryComparison(
        Expression left, QualifiedName operator, Quantifier quantifier, Query query, Position position)
        implements Expression {
    public SubqueryComparison(Expression left, QualifiedName operator, Quantifier quantifier, Query query) {
        this(left, operator, quantifier, query, Position.NONE);
    }

    public SubqueryComparison withLeft(Expression replacement) {
        return new SubqueryComparison(replacement, operator, quantifier, query, position);
    }

    public SubqueryComparison withOperator(QualifiedName replacement) {
        return new SubqueryComparison(left, replacement, quantifier, query, position);
    }

    public SubqueryComparison withQuantifier(Quantifier replacement) {
        return new SubqueryComparison(left, operator, replacement, query, position);
    }

    public SubqueryComparison withQuery(Query replacement) {
        return new SubqueryComparison(left, operator, quantifier, replacement, position);
    }

    @Override
    public Precedence precedence() {
        return OperatorCall.symbolLevel(operator);
    }

    @Override
    public void print(SqlWriter out) {
        Precedence level = OperatorCall.symbolLevel(operator);
        out.tighter(left, level).operator(operator).keyword(quantifier).nested(query);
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
