package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Two or more queries under one set operator, applied from left to right: {@code a UNION b UNION c} is one node, and means
 * {@code (a UNION b) UNION c}.
 */
public record SetOperation(@Nullable With with, Kind kind, boolean all, List<Query> operands, ResultClauses clauses)
        implements Query {
    public SetOperation {
        operands = List.copyOf(operands);
    }

    /** The operator. */
    public enum Kind {
        UNION,
        INTERSECT,
        EXCEPT
    }

    @Override
    public SetOperation withCommonTables(@Nullable With replacement) {
        return new SetOperation(replacement, kind, all, operands, clauses);
    }

    @Override
    public SetOperation withClauses(ResultClauses replacement) {
        return new SetOperation(with, kind, all, operands, replacement);
    }

    public SetOperation withKind(Kind replacement) {
        return new SetOperation(with, replacement, all, operands, clauses);
    }

    public SetOperation withAll(boolean replacement) {
        return new SetOperation(with, kind, replacement, operands, clauses);
    }

    public SetOperation withOperands(List<Query> replacement) {
        return new SetOperation(with, kind, all, replacement, clauses);
    }

    @Override
    public void print(SqlWriter out) {
        out.node(with);
        for (int index = 0; index < operands.size(); index++) {
            if (index > 0) {
                out.clause(kind.name()).keywordIf(all, "ALL").line();
            }
            Query operand = operands.get(index);
            boolean loose = operand instanceof SetOperation inner
                    && (index > 0 || (kind == Kind.INTERSECT && inner.kind != kind));
            if (loose || operand.with() != null || !operand.clauses().isEmpty()) {
                out.nested(operand);
            } else {
                out.node(operand);
            }
        }
        out.node(clauses);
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
