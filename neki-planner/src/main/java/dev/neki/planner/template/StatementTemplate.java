package dev.neki.planner.template;

import dev.neki.parser.Parameterized;
import dev.neki.parser.QueryShape;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.translate.Literals;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A statement with typed parameters in place of some of its literals. It gives the same result as any text of the same
 * {@link QueryShape#key() shape} for which it finds {@link #arguments}.
 *
 * @param sql the statement to prepare
 * @param parameterTypes the types to declare for it
 * @param slots where each parameter's value stands among a text's literals
 * @param fixed the other literals by index, which a text must repeat
 */
public record StatementTemplate(
        String sql, List<Integer> parameterTypes, List<QueryShape.Slot> slots, Map<Integer, String> fixed) {
    /** Statements with more literals are seldom repeated in one shape. */
    private static final int MAX_LITERALS = 1000;

    public StatementTemplate {
        parameterTypes = List.copyOf(parameterTypes);
        slots = List.copyOf(slots);
        fixed = Map.copyOf(fixed);
    }

    /**
     * Makes the template of a statement, unless it has parameters already or no literal that may become one. Outside
     * the planner, call {@code Planner.template}, which binds the statement first.
     */
    public static Optional<StatementTemplate> of(Statement statement, BoundStatement bound, QueryShape shape) {
        if (!bound.parameters().isEmpty() || shape.literals().size() > MAX_LITERALS) {
            return Optional.empty();
        }
        Map<Integer, Scalar.Constant> safe = SafeLiterals.of(bound.root());
        Parameterized parameterized = Parameterized.of(statement, literal -> {
            Scalar.Constant constant = safe.get(literal.position().offset());
            return constant != null
                    && shape.slotOf(literal) != null
                    && Literals.parse(constant.type().oid(), literal.value()).isPresent();
        });
        Map<Integer, String> fixed = new HashMap<>();
        shape.literals().forEach(literal -> fixed.put(fixed.size(), literal.value()));
        List<Integer> types = new ArrayList<>();
        List<QueryShape.Slot> slots = new ArrayList<>();
        for (Literal literal : parameterized.values()) {
            types.add(Objects.requireNonNull(safe.get(literal.position().offset()))
                    .type()
                    .oid());
            slots.add(Objects.requireNonNull(shape.slotOf(literal)));
            fixed.remove(slots.getLast().index());
        }
        return slots.isEmpty()
                ? Optional.empty()
                : Optional.of(new StatementTemplate(parameterized.statement().toSql(), types, slots, fixed));
    }

    /**
     * Returns the parameters' values, in text format, for a text with the same key. It returns null if another literal
     * differs, or a value may be invalid: that text must run as it is, so that an error names its position.
     */
    public @Nullable List<String> arguments(QueryShape shape) {
        for (Map.Entry<Integer, String> literal : fixed.entrySet()) {
            if (!shape.literals().get(literal.getKey()).value().equals(literal.getValue())) {
                return null;
            }
        }
        List<String> values = new ArrayList<>(slots.size());
        for (int index = 0; index < slots.size(); index++) {
            String value = shape.literal(slots.get(index)).value();
            if (Literals.parse(parameterTypes.get(index), value).isEmpty()) {
                return null;
            }
            values.add(value);
        }
        return values;
    }
}
