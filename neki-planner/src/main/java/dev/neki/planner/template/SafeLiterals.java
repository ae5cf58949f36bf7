package dev.neki.planner.template;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds the literals that a parameter of the same type can replace: operands in conditions, and values to be stored.
 * Those in select lists, groupings and orderings stay, because Postgres matches such expressions by their form and takes
 * no two parameters for equal.
 */
final class SafeLiterals {
    private static final Set<String> PLAIN_OPERATORS = Set.of("=", "<>", "<", "<=", ">", ">=", "+", "-");

    private final Map<Integer, Scalar.Constant> found = new HashMap<>();

    private SafeLiterals() {}

    /** Returns the literals by their positions in the text. */
    static Map<Integer, Scalar.Constant> of(Rel root) {
        SafeLiterals literals = new SafeLiterals();
        literals.visit(root);
        Set<Integer> seen = new HashSet<>();
        Trees.rewrite(root, scalar -> {
            // Binding repeats some operands, as that of BETWEEN, and may give each copy a type of its own.
            if (scalar instanceof Scalar.Constant constant && !seen.add(constant.position())) {
                literals.found.remove(constant.position());
            }
            return scalar;
        });
        return literals.found;
    }

    private void visit(Rel rel) {
        rel.inputs().forEach(this::visit);
        List<Scalar> places = switch (rel) {
            case Rel.Filter filter -> filter.scalars();
            case Rel.Join join -> join.scalars();
            case Modification.Delete delete -> List.of(delete.condition());
            case Modification.Update update -> {
                update.writes().forEach(write -> operand(write.value()));
                yield List.of(update.condition());
            }
            case Modification.Insert insert
            when insert.source() instanceof Rel.Values values -> values.cells().toList();
            default -> List.of();
        };
        places.forEach(this::operand);
    }

    private void operand(Scalar scalar) {
        switch (scalar) {
            case Scalar.Constant constant -> {
                if (constant.position() >= 0
                        && constant.text() != null
                        && constant.type().modifier() < 0) {
                    found.put(constant.position(), constant);
                }
            }
            case Subquery subquery -> visit(subquery.query());
            default -> {
                if (takesParameters(scalar)) {
                    scalar.children().forEach(this::operand);
                }
            }
        }
    }

    /** Patterns and the operands of other operators stay, since Postgres may need their values to use an index. */
    private static boolean takesParameters(Scalar scalar) {
        return switch (scalar) {
            case Scalar.Operation operation ->
                operation.operator().oid() != 0
                        && operation.operator().function().isBuiltIn()
                        && PLAIN_OPERATORS.contains(operation.operator().symbol());
            case Scalar.ArrayComparison comparison -> comparison.operator().is("=");
            default ->
                scalar instanceof Scalar.And
                        || scalar instanceof Scalar.Or
                        || scalar instanceof Scalar.Not
                        || scalar instanceof Scalar.Cast
                        || scalar instanceof Scalar.ArrayOf;
        };
    }
}
