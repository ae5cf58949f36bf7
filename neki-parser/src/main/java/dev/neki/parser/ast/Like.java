package dev.neki.parser.ast;

import org.jspecify.annotations.Nullable;

/** {@code operand [NOT] LIKE pattern [ESCAPE escape]} and its kin. */
public record Like(
        Kind kind,
        Expression operand,
        Expression pattern,
        @Nullable Expression escape,
        boolean negated,
        Position position)
        implements Expression {
    public Like(Kind kind, Expression operand, Expression pattern, @Nullable Expression escape, boolean negated) {
        this(kind, operand, pattern, escape, negated, Position.NONE);
    }

    /** The pattern language. */
    public enum Kind {
        LIKE,
        ILIKE,
        SIMILAR_TO
    }

    public Like withKind(Kind replacement) {
        return new Like(replacement, operand, pattern, escape, negated, position);
    }

    public Like withOperand(Expression replacement) {
        return new Like(kind, replacement, pattern, escape, negated, position);
    }

    public Like withPattern(Expression replacement) {
        return new Like(kind, operand, replacement, escape, negated, position);
    }

    public Like withEscape(@Nullable Expression replacement) {
        return new Like(kind, operand, pattern, replacement, negated, position);
    }

    public Like withNegated(boolean replacement) {
        return new Like(kind, operand, pattern, escape, replacement, position);
    }

    @Override
    public Precedence precedence() {
        return Precedence.PATTERN;
    }

    @Override
    public void print(SqlWriter out) {
        out.tighter(operand, Precedence.PATTERN)
                .keywordIf(negated, "NOT")
                .keyword(kind)
                .tighter(pattern, Precedence.PATTERN);
        if (escape != null) {
            out.keyword("ESCAPE").tighter(escape, Precedence.PATTERN);
        }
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
