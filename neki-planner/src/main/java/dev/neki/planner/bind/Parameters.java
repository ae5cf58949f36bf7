package dev.neki.planner.bind;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.TypeRules;
import java.util.ArrayList;
import java.util.List;

/** The types of a statement's parameters, as they are given and as their uses reveal them. */
final class Parameters {
    private static final int MAX_COUNT = 65_535;

    private final List<SqlType> types = new ArrayList<>();
    private List<Scalar> arguments = List.of();
    private boolean anyUntyped;

    Parameters(TypeRules rules, List<Integer> given) {
        for (int oid : given) {
            if (oid != 0 && rules.catalog().findType(oid).isEmpty()) {
                throw new BindException(
                        BindException.UNDEFINED_OBJECT,
                        "type with OID " + Integer.toUnsignedString(oid) + " does not exist");
            }
            types.add(oid == 0 ? SqlType.LITERAL : rules.plain(oid));
        }
    }

    /** Makes {@code $n} stand for a function's arguments. */
    void standFor(List<? extends Scalar> values) {
        arguments = List.copyOf(values);
    }

    Scalar reference(int number) {
        if (number >= 1 && number <= arguments.size()) {
            return arguments.get(number - 1);
        }
        if (number < 1 || number > MAX_COUNT) {
            throw new BindException("42P02", "there is no parameter $" + number);
        }
        while (types.size() < number) {
            types.add(SqlType.LITERAL);
        }
        anyUntyped |= types.get(number - 1).equals(SqlType.LITERAL);
        return new Scalar.Parameter(number, types.get(number - 1));
    }

    void infer(Scalar.Parameter typed) {
        SqlType known = types.set(typed.number() - 1, typed.type());
        if (!known.equals(SqlType.LITERAL) && known.oid() != typed.type().oid()) {
            throw new BindException("42P08", "inconsistent types deduced for parameter $" + typed.number());
        }
    }

    /** Types the uses that were bound before a later one revealed the parameter's type. */
    Rel complete(Rel root) {
        return anyUntyped
                ? Trees.rewrite(root, node -> node instanceof Scalar.Parameter use ? reference(use.number()) : node)
                : root;
    }

    List<SqlType> types() {
        return List.copyOf(types);
    }
}
