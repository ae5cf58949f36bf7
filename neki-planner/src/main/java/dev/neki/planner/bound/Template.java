package dev.neki.planner.bound;

import dev.neki.parser.ast.Quoting;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** SQL text with bound operands in it: one operand stands between each two fragments. */
public record Template(List<String> fragments, List<Scalar> operands) {
    public Template {
        if (fragments.size() != operands.size() + 1) {
            throw new IllegalArgumentException("a template has one more fragment than it has operands");
        }
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Returns {@code (row).name}. */
    public static Template fieldOf(Scalar row, String name) {
        return builder()
                .text("(")
                .operand(row)
                .text(")." + Quoting.identifier(name))
                .build();
    }

    public Template map(UnaryOperator<Scalar> rewrite) {
        return new Template(fragments, Lists.map(operands, rewrite));
    }

    /** Collects text and operands in the order that they are written. */
    public static final class Builder {
        private final List<String> fragments = new ArrayList<>();
        private final List<Scalar> operands = new ArrayList<>();
        private final StringBuilder pending = new StringBuilder();

        private Builder() {}

        /** Adds SQL, in which any text of the user's is already quoted. */
        public Builder text(String sql) {
            pending.append(sql);
            return this;
        }

        public Builder operand(Scalar operand) {
            fragments.add(pending.toString());
            pending.setLength(0);
            operands.add(operand);
            return this;
        }

        public Template build() {
            return new Template(Lists.concat(fragments, List.of(pending.toString())), List.copyOf(operands));
        }
    }
}
